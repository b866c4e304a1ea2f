// Floating-point instructions against MPFR, in every rounding mode; approximations against the manual's error bounds.
#include <math.h>
#include <mpfr.h>

#include "isa/forms.h"

typedef struct {
  const char *name;
  int exponent_bits, fraction_bits;
} Format;
enum { F32, F64, F16, BF16, TF32 };
static const Format formats[] = {{"f32", 8, 23}, {"f64", 11, 52}, {"f16", 5, 10}, {"bf16", 8, 7}, {"tf32", 8, 10}};

static const char *const roundings[] = {"rn", "rz", "rm", "rp"};
static const mpfr_rnd_t mpfr_roundings[] = {MPFR_RNDN, MPFR_RNDZ, MPFR_RNDD, MPFR_RNDU};
enum { FLUSH = 4, SATURATE = 8, INTEGRAL = 16, RELU = 32, FINITE = 64 };

#define OPERATION (form->detail[0])
#define TO (&formats[form->detail[1]])
#define FLAGS (form->detail[2])
#define ROUNDING (mpfr_roundings[FLAGS & 3])

static int bias(const Format *f) { return (1 << (f->exponent_bits - 1)) - 1; }

static double decode(uint64_t bits, const Format *f, bool flush) {
  uint64_t one = 1ULL << f->fraction_bits, fraction = bits % one;
  int field = (int)(bits >> f->fraction_bits & ((1U << f->exponent_bits) - 1));
  double size = field == 2 * bias(f) + 1 ? (fraction ? NAN : INFINITY)
                : field                  ? ldexp((double)(one + fraction), field - bias(f) - f->fraction_bits)
                : flush && f == formats  ? 0
                                         : ldexp((double)fraction, 1 - bias(f) - f->fraction_bits);
  return bits >> (f->exponent_bits + f->fraction_bits) & 1 ? -size : size;
}

typedef enum { ADD, SUBTRACT, MULTIPLY, FMA, DIVIDE, ROOT, RECIPROCAL, COPY } Arithmetic;

// Rounds once to the format, subnormals included.
static double exactly(Arithmetic operation, const long double x[3], const Format *f, mpfr_rnd_t rounding) {
  MPFR_DECL_INIT(a, 64);
  MPFR_DECL_INIT(b, 64);
  MPFR_DECL_INIT(c, 64);
  mpfr_set_ld(a, x[0], MPFR_RNDN);
  mpfr_set_ld(b, x[1], MPFR_RNDN);
  mpfr_set_ld(c, x[2], MPFR_RNDN);
  mpfr_t r;
  mpfr_init2(r, f->fraction_bits + 1);
  int inexact = operation == ADD          ? mpfr_add(r, a, b, rounding)
                : operation == SUBTRACT   ? mpfr_sub(r, a, b, rounding)
                : operation == MULTIPLY   ? mpfr_mul(r, a, b, rounding)
                : operation == FMA        ? mpfr_fma(r, a, b, c, rounding)
                : operation == DIVIDE     ? mpfr_div(r, a, b, rounding)
                : operation == ROOT       ? mpfr_sqrt(r, a, rounding)
                : operation == RECIPROCAL ? mpfr_ui_div(r, 1, a, rounding)
                                          : mpfr_set(r, a, rounding);
  mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
  mpfr_set_emin(2 - bias(f) - f->fraction_bits);
  mpfr_set_emax(bias(f) + 1);
  mpfr_subnormalize(r, mpfr_check_range(r, inexact, rounding), rounding);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  double result = mpfr_get_d(r, MPFR_RNDN);
  mpfr_clear(r);
  return result;
}

static bool same(double a, double b) { return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b); }

static bool is_result(const Form *form, double wanted, uint64_t bits) {
  double largest = ldexp(2 - ldexp(1, -TO->fraction_bits), bias(TO));
  if (FLAGS & FLUSH && TO == formats && fabs(wanted) < 0x1p-126) wanted = copysign(0, wanted);
  if (FLAGS & SATURATE) wanted = wanted > 0 ? fmin(wanted, 1) : 0;
  if (FLAGS & RELU && signbit(wanted) && !isnan(wanted)) wanted = 0;
  if (FLAGS & FINITE && isinf(wanted)) wanted = copysign(largest, wanted);
  if (TO == &formats[TF32]) return bits % (1 << 13) == 0 && same(wanted, decode(bits >> 13, TO, false));
  return same(wanted, decode(bits, TO, false));
}

// Single-precision arithmetic has one NaN.
static bool is_arithmetic(const Form *form, const uint64_t *s, uint64_t result) {
  long double x[] = {decode(s[0], TO, FLAGS & FLUSH), decode(s[1], TO, FLAGS & FLUSH), decode(s[2], TO, FLAGS & FLUSH)};
  if (TO == formats && isnan(decode(result, TO, false)) && result != 0x7fffffff) return false;
  return is_result(form, exactly((Arithmetic)OPERATION, x, TO, ROUNDING), result);
}

static void draw_of(const Format *f, uint64_t *random, uint64_t *sources) {
  for (int s = 0; s < FORM_SOURCES; s++) sources[s] = draw_float(random, f->exponent_bits, f->fraction_bits);
  if (random_next(random) % 8 == 0)
    sources[1] = sources[0] ^ (sources[3] & (1ULL << (f->exponent_bits + f->fraction_bits) | 1));
}
static void draw_singles(uint64_t *random, uint64_t *sources) { draw_of(&formats[F32], random, sources); }
static void draw_doubles(uint64_t *random, uint64_t *sources) { draw_of(&formats[F64], random, sources); }

static const char *modifiers(int flags) {
  return FORMAT("%s%s", flags & FLUSH ? ".ftz" : "", flags & SATURATE ? ".sat" : "");
}

static void check_arithmetic(int format) {
  static const char *const names[] = {"add", "sub", "mul", "fma", "div", "sqrt", "rcp"};
  Forms forms = {0};
  for (int operation = ADD; operation <= RECIPROCAL; operation++)
    for (int flags = 0; flags < (format == F64 ? FLUSH : operation <= FMA ? 2 * SATURATE : SATURATE); flags++)
      ADD_FORM(forms,
               FORMAT("%s.%s%s.%s %.*s", names[operation], roundings[flags & 3], modifiers(flags), formats[format].name,
                      operation == FMA   ? 10
                      : operation < ROOT ? 7
                                         : 4,
                      format == F64 ? "R, A, B, C" : "r, a, b, c"),
               NULL, is_arithmetic, {operation, format, flags});
  check_forms(forms, format == F64 ? draw_doubles : draw_singles);
}
TEST(single_arithmetic_is_exact_in_every_rounding_mode) { check_arithmetic(F32); }
TEST(double_arithmetic_is_exact_in_every_rounding_mode) { check_arithmetic(F64); }

static bool is_extreme(const Form *form, const uint64_t *s, uint64_t result) {
  double a = decode(s[0], TO, FLAGS & FLUSH), b = decode(s[1], TO, FLAGS & FLUSH);
  bool first = isnan(b) || (a == b ? (signbit(a) != 0) != (OPERATION & 1) : OPERATION & 1 ? a > b : a < b);
  return is_result(form, OPERATION & 2 && isunordered(a, b) ? NAN : first ? a : b, result);
}

static uint64_t relation(const Form *form, const uint64_t *s) {
  double a = decode(s[0], TO, FLAGS & FLUSH), b = decode(s[1], TO, FLAGS & FLUSH);
  return (OPERATION & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
}

static uint64_t property(const Form *form, const uint64_t *s) {
  double a = decode(s[0], TO, false);
  bool subnormal = a != 0 && fabs(a) < ldexp(1, 1 - bias(TO));
  return (bool[]){isfinite(a), isinf(a), !isnan(a), isnan(a), isfinite(a) && !subnormal, subnormal}[OPERATION];
}

static bool is_signed_copy(const Form *form, const uint64_t *s, uint64_t result) {
  double a = decode(s[0], TO, FLAGS & FLUSH);
  return is_result(form, OPERATION == 0 ? -a : OPERATION == 1 ? fabs(a) : copysign(decode(s[1], TO, false), a), result);
}

static void check_selection(int format) {
  static const char *const orders[] = {"",    "lt",  "eq",  "le",  "gt",  "ne",  "ge", "num",
                                       "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"};
  static const char *const tests[] = {"finite", "infinite", "number", "notanumber", "normal", "subnormal"};
  const char *type = formats[format].name, *r = format ? "R" : "r", *a = format ? "A" : "a", *b = format ? "B" : "b";
  Forms forms = {0};
  for (int flags = 0; flags <= (format == F32 ? FLUSH : 0); flags += FLUSH) {
    const char *suffix = FORMAT("%s.%s", modifiers(flags), type);
    for (int o = 1; o < (int)COUNT(orders); o++)
      ADD_FORM(forms, FORMAT("setp.%s%s p, %s, %s; selp.u32 r, 1, 0, p", orders[o], suffix, a, b), relation, NULL,
               {o, format, flags});
    for (int o = 0; o < (format == F32 ? 4 : 2); o++)
      ADD_FORM(forms, FORMAT("%s%s%s %s, %s, %s", o & 1 ? "max" : "min", o & 2 ? ".NaN" : "", suffix, r, a, b), NULL,
               is_extreme, {o, format, flags});
    for (int o = 0; o < 2; o++)
      ADD_FORM(forms, FORMAT("%s%s %s, %s", o ? "abs" : "neg", suffix, r, a), NULL, is_signed_copy, {o, format, flags});
  }
  ADD_FORM(forms, FORMAT("copysign.%s %s, %s, %s", type, r, a, b), NULL, is_signed_copy, {2, format});
  for (int o = 0; o < (int)COUNT(tests); o++)
    ADD_FORM(forms, FORMAT("testp.%s.%s p, %s; selp.u32 r, 1, 0, p", tests[o], type, a), property, NULL, {o, format});
  check_forms(forms, format == F64 ? draw_doubles : draw_singles);
}
TEST(singles_compare_as_the_manual_says) { check_selection(F32); }
TEST(doubles_compare_as_the_manual_says) { check_selection(F64); }

// In conversions, a is a single, B a double, hc either small format, and D an integer.
static void draw_mixed(uint64_t *random, uint64_t *sources) {
  sources[0] = draw_float(random, 8, 23);
  sources[1] = draw_float(random, 11, 52);
  sources[2] = random_next(random) % 2 ? draw_float(random, 5, 10) : draw_float(random, 8, 7);
  sources[3] = draw_integer(random);
}
static const char *const float_sources[] = {"a", "B", "hc", "hc"}, *const float_results[] = {"r", "R", "hr", "hr", "r"};

static double float_source(const Form *form, const uint64_t *s) {
  double value = decode(s[LESSER(OPERATION, 2)], &formats[OPERATION], FLAGS & FLUSH);
  return FLAGS & INTEGRAL ? (double (*[])(double)){nearbyint, trunc, floor, ceil}[FLAGS & 3](value) : value;
}

static bool is_float_from_float(const Form *form, const uint64_t *s, uint64_t result) {
  return is_result(form, exactly(COPY, (long double[3]){float_source(form, s)}, TO, ROUNDING), result);
}

static bool is_float_from_integer(const Form *form, const uint64_t *s, uint64_t result) {
  int spare = 64 - OPERATION;
  long double value =
      form->detail[3] ? (long double)((int64_t)(s[3] << spare) >> spare) : (long double)(s[3] << spare >> spare);
  return is_result(form, exactly(COPY, (long double[3]){value}, TO, ROUNDING), result);
}

static uint64_t integer_from_float(const Form *form, const uint64_t *s) {
  int bits = form->detail[1], is_signed = form->detail[3];
  long double value = float_source(form, s), high = ldexpl(1, bits - is_signed) - 1;
  if (isnan(value)) return OPERATION != F64 && bits < 64 ? 0 : (is_signed ? UINT64_MAX : 1) << (bits - 1);
  return (uint64_t)(__int128)fmaxl(is_signed ? -high - 1 : 0, fminl(value, high));
}

TEST(conversions_with_integers_are_exact) {
  Forms forms = {0};
  for (int format = F32; format <= BF16; format++)
    for (int bits = format <= F64 ? 8 : 32; bits <= 64; bits *= 2)
      for (int way = 0; way < 8; way++) {
        const char *integer = FORMAT("%c%d", "us"[way >> 2], bits), *rounding = roundings[way & 3],
                   *name = formats[format].name;
        ADD_FORM(forms, FORMAT("cvt.%s.%s.%s %s, D", rounding, name, integer, float_results[format]), NULL,
                 is_float_from_integer, {bits, format, way & 3, way >> 2});
        ADD_FORM(forms, FORMAT("cvt.%si.%s.%s R, %s", rounding, integer, name, float_sources[format]),
                 integer_from_float, NULL, {format, bits, (way & 3) | INTEGRAL, way >> 2});
      }
  ADD_FORM(forms, "cvt.rpi.ftz.s32.f32 R, a", integer_from_float, NULL, {F32, 32, 3 | INTEGRAL | FLUSH, true});
  ADD_FORM(forms, "cvt.rn.sat.f32.s32 r, D", NULL, is_float_from_integer, {32, F32, SATURATE, true});
  check_forms(forms, draw_mixed);
}

static void add_conversion(Forms *forms, int from, int to, int flags) {
  bool widens = from != to && formats[to].fraction_bits > formats[from].fraction_bits && to <= F64;
  const char *rounding = widens || (from == to && !(flags & INTEGRAL))
                             ? ""
                             : FORMAT(".%s%s", roundings[flags & 3], flags & INTEGRAL ? "i" : "");
  if (!*rounding && flags & 3) return;
  ADD_FORM(*forms,
           FORMAT("cvt%s%s%s%s.%s.%s %s, %s", rounding, modifiers(flags), flags & RELU ? ".relu" : "",
                  flags & FINITE ? ".satfinite" : "", formats[to].name, formats[from].name, float_results[to],
                  float_sources[from]),
           NULL, is_float_from_float, {from, to, flags});
}

TEST(conversions_between_floats_are_exact) {
  Forms forms = {0};
  for (int from = F32; from <= BF16; from++)
    for (int to = F32; to <= BF16; to++)
      for (int rounding = 0; rounding < 4; rounding++) {
        add_conversion(&forms, from, to, rounding);
        if (to != BF16 && rounding < 2) add_conversion(&forms, from, to, rounding | SATURATE);
        if (from == F32 || to == F32) add_conversion(&forms, from, to, rounding | FLUSH);
        if (from == to) add_conversion(&forms, from, to, rounding | INTEGRAL);
      }
  for (int to = F16; to <= TF32; to++)
    for (int way = 0; way < 8; way++)
      add_conversion(&forms, F32, to, (way & 1) | (way & 2 ? RELU : 0) | (way & 4 ? FINITE : 0));
  check_forms(forms, draw_mixed);
}

typedef enum { RSQRT, EX2, LG2, SIN, COS, TANH, QUICK_DIVIDE } Approximation;

static bool is_close(const Form *form, const uint64_t *s, uint64_t result) {
  double x = decode(s[0], formats, FLAGS & FLUSH), y = decode(s[1], formats, FLAGS & FLUSH),
         got = decode(result, formats, false);
  double wanted = (double[]){1 / sqrt(x), exp2(x), log2(x), sin(x), cos(x), tanh(x), x / y}[OPERATION];
  if (OPERATION == QUICK_DIVIDE && isfinite(y) && fabs(y) > 0x1p126) wanted = x * copysign(0, y);
  double rounded = (double)(float)wanted, ulp = exp2(fmax(logb(rounded) - 23, -149));
  if (!isfinite(rounded) || x == 0 || isinf(x)) return is_result(form, rounded, result);
  if (FLAGS & FLUSH && fabs(wanted) < 0x1.00001p-126) return fabs(got) <= 0x1.00002p-126;
  double error = fabs(got - wanted);
  switch ((Approximation)OPERATION) {
  case RSQRT: return error <= wanted * exp2(-22.9);
  case LG2: return error <= 0x1p-22 * (x > 0.5 && x < 2 ? 1 : fabs(wanted));
  case SIN:
  case COS:
    return fabs(got) <= 1 && error <= (fabs(x) <= 2 * M_PI ? exp2(-20.5) : fabs(x) <= 100 * M_PI ? exp2(-14.7) : 2);
  case TANH: return error <= 0x1p-11 * fabs(wanted);
  default: return fabs(got - rounded) <= 2 * ulp;
  }
}

TEST(approximations_are_within_the_manuals_bounds) {
  static const char *const names[] = {"rsqrt", "ex2", "lg2", "sin", "cos", "tanh", "div"};
  Forms forms = {0};
  for (int o = RSQRT; o <= QUICK_DIVIDE; o++)
    for (int flags = 0; flags <= (o == TANH ? 0 : FLUSH); flags += FLUSH)
      ADD_FORM(forms, FORMAT("%s.approx%s.f32 r, a%s", names[o], modifiers(flags), o == QUICK_DIVIDE ? ", b" : ""),
               NULL, is_close, {o, F32, flags});
  check_forms(forms, draw_singles);
}

static bool is_unfused(const Form *form, const uint64_t *s, uint64_t result) {
  double product = exactly(MULTIPLY, (long double[3]){decode(s[0], TO, false), decode(s[1], TO, false)}, TO, MPFR_RNDN);
  return is_result(form, exactly(ADD, (long double[3]){product, decode(s[2], TO, false)}, TO, MPFR_RNDN), result);
}

// A product with no rounding mode is fused into the sum that is its only use.
TEST(multiplies_are_contracted_as_ptxas_does) {
  Forms forms = {0};
  ADD_FORM(forms, "mul.f32 t, a, b; add.f32 r, t, c", NULL, is_arithmetic, {FMA, F32});
  ADD_FORM(forms, "mul.f32 t, a, b; add.f32 r, c, t", NULL, is_arithmetic, {FMA, F32});
  ADD_FORM(forms, "neg.f32 r, c; mul.f32 t, a, b; sub.f32 r, t, r", NULL, is_arithmetic, {FMA, F32});
  ADD_FORM(forms, "neg.f32 r, a; mul.f32 t, r, b; sub.f32 r, c, t", NULL, is_arithmetic, {FMA, F32});
  ADD_FORM(forms, "mul.rn.f32 t, a, b; add.f32 r, t, c", NULL, is_unfused);
  ADD_FORM(forms, "mul.f32 t, a, b; add.rn.f32 r, t, c", NULL, is_unfused);
  ADD_FORM(forms, "mov.b32 r, a; mul.f32 t, r, b; mov.b32 r, c; add.f32 r, t, r", NULL, is_unfused);
  check_forms(forms, draw_singles);
}

RUN_TESTS(CASE(single_arithmetic_is_exact_in_every_rounding_mode),
          CASE(double_arithmetic_is_exact_in_every_rounding_mode), CASE(singles_compare_as_the_manual_says),
          CASE(doubles_compare_as_the_manual_says), CASE(conversions_with_integers_are_exact),
          CASE(conversions_between_floats_are_exact), CASE(approximations_are_within_the_manuals_bounds),
          CASE(multiplies_are_contracted_as_ptxas_does))
