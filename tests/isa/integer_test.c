// Integer instructions against the manual's definitions, worked in 128 bits or a bit at a time.
#include "isa/forms.h"

typedef __int128 Big;

#define BITS_OF (form->detail[0])
#define IS_SIGNED (form->detail[1])
#define EXTRA (form->detail[2])

static Big extend(uint64_t value, int bits, bool is_signed) {
  Big low = value & (UINT64_MAX >> (64 - bits));
  return is_signed && low >> (bits - 1) ? low - ((Big)1 << bits) : low;
}

static Big clamp(Big value, int bits, bool is_signed) {
  Big low = is_signed ? -((Big)1 << (bits - 1)) : 0, high = ((Big)1 << (bits - is_signed)) - 1;
  return GREATER(low, LESSER(value, high));
}

#define REFERENCE(name, ...)                                                                                           \
  static uint64_t name([[maybe_unused]] const Form *form, const uint64_t *s) {                                         \
    [[maybe_unused]] Big a = extend(s[0], BITS_OF, IS_SIGNED), b = extend(s[1], BITS_OF, IS_SIGNED),                   \
                         c = extend(s[2], BITS_OF, IS_SIGNED);                                                         \
    [[maybe_unused]] unsigned __int128 product = (unsigned __int128)a * (unsigned __int128)b;                          \
    [[maybe_unused]] uint32_t amount = (uint32_t)s[1], third = (uint32_t)s[2];                                         \
    [[maybe_unused]] uint64_t r = 0;                                                                                   \
    __VA_ARGS__;                                                                                                       \
  }
#define GIVES(name, ...) REFERENCE(name, return (uint64_t)(__VA_ARGS__))
#define BIT(value, at) ((uint64_t)((value) >> (at)) & 1)

GIVES(sum, a + b)
GIVES(difference, a - b)
GIVES(saturated_sum, clamp(a + EXTRA * b, 32, true))
GIVES(low_product, product + (EXTRA ? s[2] : 0))
GIVES(high_product, (product >> BITS_OF) + (EXTRA ? s[2] : 0))
GIVES(saturated_high_product, clamp((a * b >> 32) + c, 32, true))
GIVES(product24, (extend(s[0], 24, IS_SIGNED) * extend(s[1], 24, IS_SIGNED) >> EXTRA) + c)
GIVES(distance, c + (a < b ? b - a : a - b))
GIVES(least, LESSER(a, b))
GIVES(greatest, GREATER(a, b))
GIVES(magnitude, a < 0 ? -a : a)
GIVES(negative, -a)
GIVES(left, amount < 64 ? s[0] << amount : 0)
GIVES(right, a >> LESSER(amount, 64U))
GIVES(logical_not, !a)
GIVES(logic, EXTRA == 0 ? a & b : EXTRA == 1 ? a | b : EXTRA == 2 ? a ^ b : ~a)
GIVES(relation, (EXTRA & 1 && a < b) || (EXTRA & 2 && a == b) || (EXTRA & 4 && a > b))
GIVES(by_sign, (int32_t)third >= 0 ? a : b)
GIVES(converted,
      extend((uint64_t)(form->detail[3] & 2 ? clamp(a, EXTRA, form->detail[3] & 1) : a), EXTRA, form->detail[3] & 1))
REFERENCE(population, for (int i = 0; i < BITS_OF; i++) r += BIT(a, i); return r)
REFERENCE(leading_zeros, while (r < (uint64_t)BITS_OF && !BIT(a, BITS_OF - 1 - (int)r)) r++; return r)
REFERENCE(reversed, for (int i = 0; i < BITS_OF; i++) r |= BIT(a, i) << (BITS_OF - 1 - i); return r)

static bool divides(const Form *form, const uint64_t *s, uint64_t result) {
  Big a = extend(s[0], BITS_OF, IS_SIGNED), b = extend(s[1], BITS_OF, IS_SIGNED);
  return !b ||
         result == (uint64_t)extend((uint64_t)(EXTRA ? a % b : a / b), BITS_OF, false); // the manual leaves zero open
}

static uint64_t found_bit(const Form *form, const uint64_t *s) {
  Big a = extend(s[0], BITS_OF, IS_SIGNED);
  for (int i = BITS_OF - 1; i >= 0; i--)
    if (BIT(a < 0 ? ~a : a, i)) return (uint64_t)(EXTRA ? BITS_OF - 1 - i : i);
  return UINT32_MAX;
}

// `extra` has the first byte of b to use, plus 4 if b is signed and 8 if a has halves.
static uint64_t dotted(const Form *form, const uint64_t *s) {
  int64_t sum = (uint32_t)s[2];
  for (int i = 0; i < (EXTRA & 8 ? 2 : 4); i++) {
    uint64_t a = s[0] >> (EXTRA & 8 ? 16 : 8) * i, b = s[1] >> 8 * (i + (EXTRA & 3));
    int64_t x = EXTRA & 8 ? (IS_SIGNED ? (int16_t)a : (uint16_t)a) : (IS_SIGNED ? (int8_t)a : (uint8_t)a);
    sum += x * (EXTRA & 4 ? (int8_t)b : (uint8_t)b);
  }
  return (uint64_t)sum;
}

static uint64_t extracted(const Form *form, const uint64_t *s) {
  int position = (uint8_t)s[1], length = (uint8_t)s[2], top = BITS_OF - 1;
  uint64_t r = 0, sign = IS_SIGNED && length ? BIT(s[0], LESSER(position + length - 1, top)) : 0;
  for (int i = 0; i <= top; i++) r |= (i < length && position + i <= top ? BIT(s[0], position + i) : sign) << i;
  return r;
}

static uint64_t inserted(const Form *form, const uint64_t *s) {
  int position = (uint8_t)s[2], length = (uint8_t)s[3];
  uint64_t r = s[1];
  for (int i = 0; i < length && position + i < BITS_OF; i++)
    r = (r & ~(1ULL << (position + i))) | BIT(s[0], i) << (position + i);
  return r;
}

static uint32_t limited(const Form *form, uint64_t amount) {
  return EXTRA & 1 ? LESSER((uint32_t)amount, 32U) : amount & 31;
}

static uint64_t funnelled(const Form *form, const uint64_t *s) {
  uint64_t both = s[1] << 32 | (uint32_t)s[0];
  return EXTRA & 2 ? both >> limited(form, s[2]) : both << limited(form, s[2]) >> 32;
}

static uint64_t field_extended(const Form *form, const uint64_t *s) {
  return limited(form, s[1]) ? (uint64_t)extend(s[0], (int)limited(form, s[1]), IS_SIGNED) : 0;
}

static uint64_t masked(const Form *form, const uint64_t *s) {
  return ((1ULL << limited(form, s[1])) - 1) << limited(form, s[0]);
}

static uint64_t nth_bit([[maybe_unused]] const Form *form, const uint64_t *s) {
  int offset = (int)(s[2] & 15) - 8, at = (int)(s[1] & 31), count = abs(offset);
  if (!offset) return BIT(s[0], at) ? (uint64_t)at : UINT32_MAX;
  for (; at >= 0 && at < 32; at += offset > 0 ? 1 : -1)
    if (BIT(s[0], at) && !--count) return (uint64_t)at;
  return UINT32_MAX;
}

static uint64_t permuted(const Form *form, const uint64_t *s) {
  uint64_t both = s[1] << 32 | (uint32_t)s[0], r = 0, c = s[2] & 3;
  for (uint64_t i = 0; i < 4; i++) {
    uint64_t choices[] = {s[2] >> 4 * i & 15, c + i, (c - i) & 7, c, GREATER(c, i), LESSER(c, i), c % 2 * 2 + i % 2};
    uint64_t byte = both >> 8 * (choices[EXTRA] & 7) & 0xff;
    r |= (choices[EXTRA] & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return r;
}

static uint64_t looked_up(const Form *form, const uint64_t *s) {
  uint64_t r = 0;
  for (int i = 0; i < 32; i++) r |= BIT((uint64_t)EXTRA, BIT(s[0], i) * 4 + BIT(s[1], i) * 2 + BIT(s[2], i)) << i;
  return r;
}

// The upper word of two-word arithmetic on {a, c} and {b, d}, or of a * b + {c, d}.
static uint64_t carried(const Form *form, const uint64_t *s) {
  unsigned __int128 low[FORM_SOURCES];
  for (int i = 0; i < FORM_SOURCES; i++) low[i] = (unsigned __int128)extend(s[i], BITS_OF, false);
  unsigned __int128 x = low[2] << BITS_OF | low[0], y = low[3] << BITS_OF | low[1];
  return (uint64_t)((EXTRA == 0   ? x + y
                     : EXTRA == 1 ? x - y
                                  : low[0] * low[1] + (low[3] << BITS_OF | low[2])) >>
                    BITS_OF);
}

// Spells a form at a width: $ is the type, and each of W, X, Y, Z and @ the register a, b, c, d or r of that width.
static const char *spell(const char *pattern, int bits, char kind) {
  const char *text = "";
  for (; *pattern; pattern++) {
    const char *marks = "WXYZ@", *mark = strchr(marks, *pattern);
    if (mark) text = FORMAT("%s%s%c", text, bits == 16 ? "h" : "", (bits == 64 ? "ABCDR" : "abcdr")[mark - marks]);
    else text = *pattern == '$' ? FORMAT("%s.%c%d", text, kind, bits) : FORMAT("%s%c", text, *pattern);
  }
  return text;
}

typedef struct {
  const char *pattern, *kinds;
  int widths; // added up
  uint64_t (*expect)(const Form *, const uint64_t *);
  int extra;
} Row;
enum { EVERY = 16 + 32 + 64, WORDS = 32 + 64 };

static void draw(uint64_t *random, uint64_t *sources) {
  for (int s = 0; s < FORM_SOURCES; s++) sources[s] = draw_integer(random);
  if (random_next(random) % 16 == 0) sources[1] = sources[0];
  // Next to a multiple is where a quotient's estimate goes wrong.
  if (sources[1] && random_next(random) % 4 == 0) sources[0] += random_next(random) % 3 - 1 - sources[0] % sources[1];
}

static void check_rows(const Row *rows, size_t count) {
  Forms forms = {0};
  for (const Row *row = rows; row < rows + count; row++)
    for (const char *kind = row->kinds; *kind; kind++)
      for (int bits = 16; bits <= 64; bits *= 2)
        if (row->widths & bits)
          ADD_FORM(forms, spell(row->pattern, bits, *kind), row->expect, row->expect ? NULL : divides,
                   {bits, *kind == 's', row->extra});
  check_forms(forms, draw);
}

TEST(arithmetic_follows_the_manual) {
  static const Row rows[] = {
      {"add$ @, W, X", "us", EVERY, sum},
      {"sub$ @, W, X", "us", EVERY, difference},
      {"add.sat$ @, W, X", "s", 32, saturated_sum, 1},
      {"sub.sat$ @, W, X", "s", 32, saturated_sum, -1},
      {"mul.lo$ @, W, X", "us", EVERY, low_product},
      {"mul.hi$ @, W, X", "us", EVERY, high_product},
      {"mul.wide$ r, W, X", "us", 16, low_product},
      {"mul.wide$ R, W, X", "us", 32, low_product},
      {"mad.lo$ @, W, X, Y", "us", EVERY, low_product, true},
      {"mad.hi$ @, W, X, Y", "us", EVERY, high_product, true},
      {"mad.wide$ r, W, X, c", "us", 16, low_product, true},
      {"mad.wide$ R, W, X, C", "us", 32, low_product, true},
      {"mad.hi.sat$ @, W, X, Y", "s", 32, saturated_high_product},
      {"mad24.lo$ @, W, X, Y", "us", 32, product24, 0},
      {"mad24.hi$ @, W, X, Y", "us", 32, product24, 16},
      {"dp4a$.u32 r, a, b, c", "us", 32, dotted, 0},
      {"dp4a$.s32 r, a, b, c", "us", 32, dotted, 4},
      {"dp2a.lo$.s32 r, a, b, c", "us", 32, dotted, 12},
      {"dp2a.hi$.u32 r, a, b, c", "us", 32, dotted, 10},
      {"sad$ @, W, X, Y", "us", EVERY, distance},
      {"div$ @, W, X", "us", EVERY},
      {"rem$ @, W, X", "us", EVERY, NULL, true},
      {"min$ @, W, X", "us", EVERY, least},
      {"max$ @, W, X", "us", EVERY, greatest},
      {"abs$ @, W", "s", EVERY, magnitude},
      {"neg$ @, W", "s", EVERY, negative},
      {"add.cc$ @, W, X; addc$ @, Y, Z", "u", WORDS, carried, 0},
      {"sub.cc$ @, W, X; subc$ @, Y, Z", "u", WORDS, carried, 1},
      {"mad.lo.cc$ @, W, X, Y; madc.hi$ @, W, X, Z", "u", WORDS, carried, 2},
  };
  check_rows(rows, COUNT(rows));
}

TEST(bit_operations_follow_the_manual) {
  static const Row rows[] = {
      {"and$ @, W, X", "b", EVERY, logic, 0},
      {"or$ @, W, X", "b", EVERY, logic, 1},
      {"xor$ @, W, X", "b", EVERY, logic, 2},
      {"not$ @, W", "b", EVERY, logic, 3},
      {"cnot$ @, W", "b", EVERY, logical_not},
      {"shl$ @, W, b", "b", EVERY, left},
      {"shr$ @, W, b", "us", EVERY, right},
      {"popc$ r, W", "b", WORDS, population},
      {"clz$ r, W", "b", WORDS, leading_zeros},
      {"brev$ @, W", "b", WORDS, reversed},
      {"bfind$ r, W", "us", WORDS, found_bit},
      {"bfind.shiftamt$ r, W", "us", WORDS, found_bit, true},
      {"bfe$ @, W, b, c", "us", WORDS, extracted},
      {"bfi$ @, W, X, c, d", "b", WORDS, inserted},
      {"shf.l.wrap$ r, a, b, c", "b", 32, funnelled, 0},
      {"shf.l.clamp$ r, a, b, c", "b", 32, funnelled, 1},
      {"shf.r.wrap$ r, a, b, c", "b", 32, funnelled, 2},
      {"shf.r.clamp$ r, a, b, c", "b", 32, funnelled, 3},
      {"szext.wrap$ r, a, b", "us", 32, field_extended, 0},
      {"szext.clamp$ r, a, b", "us", 32, field_extended, 1},
      {"bmsk.wrap$ r, a, b", "b", 32, masked, 0},
      {"bmsk.clamp$ r, a, b", "b", 32, masked, 1},
      {"and$ t, c, 15; sub.s32 t, t, 8; and$ r, b, 31; fns$ r, a, r, t", "b", 32, nth_bit},
      {"prmt$ r, a, b, c", "b", 32, permuted, 0},
      {"prmt$.f4e r, a, b, c", "b", 32, permuted, 1},
      {"prmt$.b4e r, a, b, c", "b", 32, permuted, 2},
      {"prmt$.rc8 r, a, b, c", "b", 32, permuted, 3},
      {"prmt$.ecl r, a, b, c", "b", 32, permuted, 4},
      {"prmt$.ecr r, a, b, c", "b", 32, permuted, 5},
      {"prmt$.rc16 r, a, b, c", "b", 32, permuted, 6},
      {"lop3$ r, a, b, c, 0x1a", "b", 32, looked_up, 0x1a},
      {"lop3$ r, a, b, c, (0xf0 & 0xcc) ^ 0xaa", "b", 32, looked_up, (0xf0 & 0xcc) ^ 0xaa},
  };
  check_rows(rows, COUNT(rows));
}

TEST(comparisons_follow_the_manual) {
  static const Row rows[] = {
      {"setp.lt$ p, W, X; selp.u32 r, 1, 0, p", "us", EVERY, relation, 1},
      {"setp.eq$ p, W, X; selp.u32 r, 1, 0, p", "bs", EVERY, relation, 2},
      {"setp.le$ p, W, X; selp.u32 r, 0, 1, !p", "us", EVERY, relation, 3},
      {"setp.le$ p|q, W, X; selp.u32 r, 1, 0, q", "us", EVERY, relation, 4},
      {"setp.hs$ p, W, X; selp.u32 r, 1, 0, p", "u", EVERY, relation, 6},
      {"setp.eq$ q, W, X; setp.ge.and$ p, W, X, !q; selp.u32 r, 1, 0, p", "us", 32, relation, 4},
      {"setp.lt$ q, W, X; setp.gt.or$ p, W, X, q; selp.u32 r, 1, 0, p", "us", 32, relation, 5},
      {"set.ne.u32$ t, W, X; neg.s32 r, t", "us", EVERY, relation, 5},
      {"slct$.s32 @, W, X, c", "b", EVERY, by_sign},
  };
  check_rows(rows, COUNT(rows));
}

// A register that is wider than the type is cut on the way in, and extended on the way out.
TEST(conversions_between_integers_follow_the_manual) {
  Forms forms = {0};
  for (int from = 8; from <= 64; from *= 2)
    for (int to = 8; to <= 64; to *= 2)
      for (int way = 0; way < 8; way++)
        ADD_FORM(forms, FORMAT("cvt%s.%c%d.%c%d R, A", way & 2 ? ".sat" : "", "us"[way & 1], to, "us"[way >> 2], from),
                 converted, NULL, {from, way >> 2, to, way & 3});
  check_forms(forms, draw);
}

RUN_TESTS(CASE(arithmetic_follows_the_manual), CASE(bit_operations_follow_the_manual),
          CASE(comparisons_follow_the_manual), CASE(conversions_between_integers_follow_the_manual))
