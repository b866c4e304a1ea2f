// The .approx instructions (PTX ISA 9.7.3). Each is inside the manual's error bound, and is built from exactly rounded
// steps, so that every host gives the same bits. They are not the card's own bits, which are not documented.

// Horner's rule, highest power first.
#define POLYNOMIAL(sum, x, ...)                                                                                        \
  do {                                                                                                                 \
    const float terms[] = {__VA_ARGS__};                                                                               \
    (sum) = terms[0];                                                                                                  \
    _Pragma("unroll") for (size_t i = 1; i < sizeof terms / sizeof *terms; i++)(sum) =                                 \
        __builtin_elementwise_fma(sum, x, (F32)terms[i]);                                                              \
  } while (0)

// Adding this leaves a small number's nearest integer in the low bits.
#define SHIFTER 0x1.8p23F

INLINE U32 ISA(quick_divide)(U32 a, U32 b, MODE) {
  U32 vanishing = ISA(float_multiply32)(a, b & 0x80000000, mode), quotient = ISA(float_divide32)(a, b, mode);
  return ISA(magnitude32)(b) - 0x7e800001 < 0x7f800000 - 0x7e800001 ? vanishing : quotient;
}

INLINE U32 ISA(exponential)(U32 a, MODE) {
  F32 x = BITS(F32, a), power;
  x = -160.0F > x ? (F32)-160.0F : x;
  x = 160.0F < x ? (F32)160.0F : x;
  F32 shifted = x + SHIFTER, rest = x - (shifted - SHIFTER);
  POLYNOMIAL(power, rest, 1.5252734e-5F, 1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F,
             0.69314718F, 1.0F);
  // Scaled in two steps, so that the result can be subnormal or overflow.
  U32 whole = BITS(U32, shifted) - BITS(uint32_t, SHIFTER) + 2 * 127, half = whole >> 1;
  return ISA(result32)(power * BITS(F32, half << 23) * BITS(F32, (whole - half) << 23), mode);
}

INLINE U32 ISA(logarithm)(U32 a, MODE) {
  F32 x = ISA(operand32)(a, mode), series;
  U32 bits = BITS(U32, x < 0x1p-126F ? x * 0x1p23F : x);
  S32 exponent = BITS(S32, bits - 0x3f3504f3) >> 23; // leaves a factor between sqrt(1/2) and sqrt(2)
  F32 factor = BITS(F32, bits - (BITS(U32, exponent) << 23)), ratio = (factor - 1) / (factor + 1);
  POLYNOMIAL(series, ratio * ratio, 0.32059890F, 0.41219858F, 0.57707802F, 0.96179669F, 2.8853901F);
  F32 value = __builtin_elementwise_fma(series, ratio, CONVERT(F32, x < 0x1p-126F ? exponent - 23 : exponent));
  value = x < __builtin_inff() ? value : x;
  value = x > 0 ? value : x == 0 ? (F32)-__builtin_inff() : (F32)__builtin_nanf("");
  return ISA(result32)(value, mode & MODE_RAW_NAN);
}

// sin(x + phase * pi), by whole half turns.
INLINE U32 ISA(shifted_sine)(U32 a, float phase, MODE) {
  F32 x = ISA(operand32)(a, mode), series;
  F32 shifted = __builtin_elementwise_fma(x, (F32)0.31830989F, (F32)phase) + SHIFTER;
  F32 turns = phase - (shifted - SHIFTER);
  F32 rest = __builtin_elementwise_fma(turns, (F32)3.1415927F, x);
  rest = __builtin_elementwise_fma(turns, (F32)-8.7422777e-8F, rest);
  rest = -1.6F > rest ? (F32)-1.6F : rest; // a huge angle has lost its phase, but its sine stays in range
  rest = 1.6F < rest ? (F32)1.6F : rest;
  POLYNOMIAL(series, rest * rest, 1.6059044e-10F, -2.5052108e-8F, 2.7557319e-6F, -1.9841270e-4F, 8.3333333e-3F,
             -0.16666667F, 1.0F);
  F32 value = series * rest;
  value = 1 < value ? (F32)1 : -1 > value ? (F32)-1 : value;
  value = BITS(F32, BITS(U32, value) ^ BITS(U32, shifted) << 31);
  value = x == 0 ? (phase == 0 ? x : (F32)1) : value;
  return ISA(result32)(value, mode & MODE_RAW_NAN);
}
INLINE U32 ISA(sine)(U32 a, MODE) { return ISA(shifted_sine)(a, 0, mode); }
INLINE U32 ISA(cosine)(U32 a, MODE) { return ISA(shifted_sine)(a, 0.5F, mode); }

INLINE U32 ISA(hyperbolic_tangent)(U32 a, MODE) {
  F32 x = BITS(F32, ISA(magnitude32)(a)), series;
  POLYNOMIAL(series, x * x, -0.053968254F, 0.13333333F, -0.33333333F, 1.0F);
  F32 large = 1 - 2 / (BITS(F32, ISA(exponential)(BITS(U32, x * 2.8853901F), MODE_RAW_NAN)) + 1);
  return ISA(result32)(BITS(F32, ISA(copy_sign32)(a, BITS(U32, x < 0.25F ? x * series : large), 0)), mode);
}

// The .approx.ftz.f64 forms read and write only the upper word.
INLINE U64 ISA(coarse)(U64 a) {
  a = (a & 0x7ff0000000000000) == 0 ? a & 0x8000000000000000 : a & 0xffffffff00000000;
  return IS_NAN(BITS(F64, a)) ? (U64)0x7fffffff00000000 : a;
}
INLINE U64 ISA(coarse_reciprocal)(U64 a, MODE) { return ISA(coarse)(ISA(float_reciprocal64)(ISA(coarse)(a), 0)); }
INLINE U64 ISA(coarse_inverse_root)(U64 a, MODE) { return ISA(coarse)(ISA(float_inverse_root64)(ISA(coarse)(a), 0)); }

#undef POLYNOMIAL
#undef SHIFTER
