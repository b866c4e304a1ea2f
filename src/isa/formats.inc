// Conversions between floating-point formats (PTX ISA 9.7.9.21).

INLINE U64 ISA(float32_to_float64)(U32 a, MODE) {
  F64 value = CONVERT(F64, ISA(operand32)(a, mode));
  value = IS_NAN(value) ? BITS(F64, ISA(quiet64)(BITS(U64, value))) : value;
  return ISA(result64)(value, mode);
}

INLINE U32 ISA(float64_to_float32)(U64 a, MODE) {
  F64 exact = BITS(F64, a);
  U32 bits = BITS(U32, CONVERT(F32, exact));
  if ((mode & MODE_ROUNDING) != ROUND_NEAREST) {
    F64 size = __builtin_elementwise_abs(exact), rounded = CONVERT(F64, BITS(F32, ISA(magnitude32)(bits)));
    U32 cut = SELECT(MASK(rounded > size), bits - 1, bits);
    bits = DIRECT(cut, MASK(rounded > size) | MASK(rounded < size), MASK(exact < 0));
  }
  bits = SELECT(MASK(IS_NAN(exact)), ISA(quiet32)(bits), bits);
  return ISA(result32)(BITS(F32, bits), mode | MODE_RAW_NAN);
}

// The formats narrower than a single. tf32 keeps a single's layout, and the others sit in the low bits.
#define SMALL_FRACTION (mode_variant(mode) == FORMAT_BF16 ? 7U : 10U)
#define SMALL_EXPONENT (mode_variant(mode) == FORMAT_F16 ? 5U : 8U)

INLINE U32 ISA(float32_to_small)(U32 a, MODE) {
  const uint32_t fraction = SMALL_FRACTION, exponent = SMALL_EXPONENT, rebias = 128 - (1U << (exponent - 1));
  const uint32_t infinity = ((1U << exponent) - 1) << fraction, sign = 1U << (exponent + fraction);
  a = ISA(result32)(ISA(operand32)(a, mode), (mode & MODE_SATURATE) | MODE_RAW_NAN);
  U32 size = ISA(magnitude32)(a), field = ISA(maximum32)(size >> 23, 1, 0);
  // Below the format's smallest normal, the exponent stops falling and more bits are dropped instead.
  U32 kept_field = ISA(minimum32)(field, rebias + 1, 0);
  U32 drop = ISA(minimum32)(23 - fraction + rebias + 1 - kept_field, 25, 0), half = (U32)1 << (drop - 1);
  U32 scaled = size - ((kept_field - 1) << 23), bits = scaled >> drop;
  Mask negative = MASK(BITS(S32, a) < 0);
  switch (mode & MODE_ROUNDING) {
  case ROUND_NEAREST: bits = (scaled + half - 1 + (bits & 1)) >> drop; break;
  case ROUND_AWAY: bits = (scaled + half) >> drop; break;
  default: {
    U32 cut = ISA(minimum32)(bits, infinity - 1, 0);
    bits = DIRECT(cut, MASK(cut << drop != scaled), negative);
    bits = size == 0x7f800000 ? (U32)infinity : bits;
  }
  }
  bits = ISA(minimum32)(bits, mode & MODE_FINITE ? infinity - 1 : infinity, 0);
  bits = SELECT(negative, mode & MODE_RELU ? (U32)0 : bits | sign, bits);
  bits = size > 0x7f800000 ? (U32)(sign - 1) : bits;
  return mode_variant(mode) == FORMAT_TF32 ? bits << 13 : bits;
}

INLINE U32 ISA(small_to_float32)(U32 a, MODE) {
  if (mode_variant(mode) == FORMAT_BF16) return a << 16;
  // Moved into a single's fields, a half is 2^112 too small, whether it is normal or not.
  U32 size = (a & 0x7fff) << 13, bits = BITS(U32, BITS(F32, size) * 0x1p112F);
  bits = size >= 0x7c00 << 13 ? size | 0x7f800000 : bits;
  return ISA(canonical_nan)(bits | (a & 0x8000) << 16, 0);
}
#undef SMALL_FRACTION
#undef SMALL_EXPONENT
