// Integer arithmetic and comparison at one width (PTX ISA 9.7.1, 9.7.6).

INLINE U SIZED(move)(U a, MODE) { return a; }
INLINE U SIZED(select)(U a, U b, Mask choice, MODE) { return SELECT(choice, a, b); }
INLINE U SIZED(add)(U a, U b, MODE) { return a + b; }
INLINE U SIZED(subtract)(U a, U b, MODE) { return a - b; }
INLINE U SIZED(negate)(U a, MODE) { return -a; }
INLINE U SIZED(multiply)(U a, U b, MODE) { return a * b; }
INLINE U SIZED(multiply_add)(U a, U b, U c, MODE) { return a * b + c; }
INLINE U SIZED(absolute)(U a, MODE) { return BITS(S, a) < 0 ? -a : a; }

// All ones where `a` is negative.
INLINE U SIZED(sign_fill)(U a) { return BITS(U, BITS(S, a) >> (WIDTH - 1)); }

INLINE U SIZED(minimum)(U a, U b, MODE) {
  if (mode & MODE_SIGNED) return BITS(U, __builtin_elementwise_min(BITS(S, a), BITS(S, b)));
  return __builtin_elementwise_min(a, b);
}

INLINE U SIZED(maximum)(U a, U b, MODE) {
  if (mode & MODE_SIGNED) return BITS(U, __builtin_elementwise_max(BITS(S, a), BITS(S, b)));
  return __builtin_elementwise_max(a, b);
}

INLINE U SIZED(distance_add)(U a, U b, U c, MODE) {
  return SIZED(maximum)(a, b, mode) - SIZED(minimum)(a, b, mode) + c;
}

#define ORDER(a, b)                                                                                                    \
  switch (mode_variant(mode)) {                                                                                        \
  case COMPARE_LESS: return MASK((a) < (b));                                                                           \
  case COMPARE_LESS | COMPARE_EQUAL: return MASK((a) <= (b));                                                          \
  case COMPARE_GREATER: return MASK((a) > (b));                                                                        \
  case COMPARE_GREATER | COMPARE_EQUAL: return MASK((a) >= (b));                                                       \
  case COMPARE_EQUAL: return MASK((a) == (b));                                                                         \
  default: return MASK((a) != (b));                                                                                    \
  }
INLINE Mask SIZED(compare)(U a, U b, MODE) {
  if (mode & MODE_SIGNED) ORDER(BITS(S, a), BITS(S, b))
  ORDER(a, b)
}
#undef ORDER

#if WIDTH == 32
INLINE U64 ISA(widen)(U32 a, MODE) {
  return mode & MODE_SIGNED ? BITS(U64, CONVERT(S64, BITS(S32, a))) : CONVERT(U64, a);
}
INLINE U64 ISA(multiply_wide)(U32 a, U32 b, MODE) { return ISA(widen)(a, mode) * ISA(widen)(b, mode); }
INLINE U SIZED(multiply_high)(U a, U b, MODE) { return CONVERT(U32, ISA(multiply_wide)(a, b, mode) >> 32); }

// A double holds the quotient of two 32-bit numbers closely enough that truncating it is exact.
INLINE U SIZED(quotient)(U a, U b) {
#if LANE_COUNT == 1
  return a / b;
#else
  return CONVERT(U32, CONVERT(F64, a) / CONVERT(F64, b));
#endif
}
#else
INLINE U SIZED(multiply_high)(U a, U b, MODE) {
  U a_low = a & UINT32_MAX, a_high = a >> 32, b_low = b & UINT32_MAX, b_high = b >> 32;
  U middle = a_high * b_low + (a_low * b_low >> 32);
  U high = a_high * b_high + (middle >> 32) + ((a_low * b_high + (middle & UINT32_MAX)) >> 32);
  return mode & MODE_SIGNED ? high - (SIZED(sign_fill)(a) & b) - (SIZED(sign_fill)(b) & a) : high;
}

// The inverse is too small by more than the four roundings can add, so no estimate is too large. The first leaves a
// quotient under 2^16, and the second at most 1.
INLINE U SIZED(quotient)(U a, U b) {
#if LANE_COUNT == 1
  return a / b;
#else
  F64 inverse = (1 - 0x1p-50) / CONVERT(F64, b);
  U first = CONVERT(U, CONVERT(F64, a) * inverse), rest = a - first * b;
  U second = CONVERT(U, CONVERT(F64, rest) * inverse);
  return first + second + (rest - second * b >= b ? (U)1 : (U)0);
#endif
}
#endif

// The manual leaves division by zero to the machine. Here the quotient and the remainder are all ones.
INLINE U SIZED(divide)(U a, U b, MODE) {
  U divisor = b == 0 ? (U)1 : b, quotient;
  if (mode & MODE_SIGNED) {
    U sign = SIZED(sign_fill)(a ^ b);
    quotient = (SIZED(quotient)(SIZED(absolute)(a, 0), SIZED(absolute)(divisor, 0)) ^ sign) - sign;
  } else {
    quotient = SIZED(quotient)(a, divisor);
  }
  return b == 0 ? ~(U)0 : quotient;
}

INLINE U SIZED(remainder)(U a, U b, MODE) { return b == 0 ? ~(U)0 : a - SIZED(divide)(a, b, mode) * b; }
