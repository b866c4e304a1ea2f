// IEEE arithmetic and comparison at one width, in every rounding mode (PTX ISA 9.7.3, 9.7.6).

INLINE U SIZED(magnitude)(U a) { return a & ~SIGN_BIT; }
INLINE U SIZED(quiet)(U a) { return a | SMALLEST_NORMAL >> 1; }
INLINE U SIZED(flush)(U a, MODE) {
  if (WIDTH != 32 || !(mode & MODE_FLUSH)) return a;
  return (a & INFINITY_BITS) == 0 ? a & SIGN_BIT : a;
}
INLINE F SIZED(operand)(U a, MODE) { return BITS(F, SIZED(flush)(a, mode)); }

#if WIDTH == 32
// Single-precision arithmetic has one NaN.
INLINE U32 ISA(canonical_nan)(U32 a, MODE) { return IS_NAN(BITS(F32, a)) ? (U32)0x7fffffff : a; }
#endif

INLINE U SIZED(result)(F value, MODE) {
  if (mode & MODE_SATURATE) {
    value = value > 0 ? value : (F)0;
    value = value < 1 ? value : (F)1;
  }
  U bits = SIZED(flush)(BITS(U, value), mode);
#if WIDTH == 32
  if (!(mode & (MODE_RAW_NAN | MODE_SATURATE))) return ISA(canonical_nan)(bits, 0);
#endif
  return bits;
}

INLINE F SIZED(host_arithmetic)(HostArithmetic kind, F a, F b, F c) {
#if WIDTH == 64 && defined(HOST_PINNED_DOUBLES)
  return ISA(pinned)(kind, a, b, c);
#else
  F value;
  switch (kind) {
  case HOST_ADD: value = a + b; break;
  case HOST_SUBTRACT: value = a - b; break;
  case HOST_MULTIPLY: value = a * b; break;
  case HOST_FMA: value = __builtin_elementwise_fma(a, b, c); break;
  case HOST_DIVIDE: value = a / b; break;
  default: value = __builtin_elementwise_sqrt(a); break;
  }
  if (WIDTH == 32) return value;
  U nan = IS_NAN(a) ? BITS(U, a) : IS_NAN(b) ? BITS(U, b) : IS_NAN(c) ? BITS(U, c) : (U)(SIGN_BIT | INFINITY_BITS);
  return IS_NAN(value) ? BITS(F, SIZED(quiet)(nan)) : value;
#endif
}

// A call, so that no other arithmetic can be scheduled while the host rounds this way.
OUTLINE F SIZED(directed_arithmetic)(HostArithmetic kind, F a, F b, F c, Mode rounding) {
  host_float_set(rounding);
  __asm__ volatile("" : "+m"(a), "+m"(b), "+m"(c));
  F value = SIZED(host_arithmetic)(kind, a, b, c);
  __asm__ volatile("" : "+m"(value));
  host_float_set(ROUND_NEAREST);
  return value;
}

INLINE U SIZED(arithmetic)(HostArithmetic kind, U a, U b, U c, MODE) {
  F x = SIZED(operand)(a, mode), y = SIZED(operand)(b, mode), z = SIZED(operand)(c, mode);
  Mode rounding = mode & MODE_ROUNDING;
  if (LIKELY(rounding == ROUND_NEAREST)) return SIZED(result)(SIZED(host_arithmetic)(kind, x, y, z), mode);
#if WIDTH == 32 && LANE_COUNT == 32 && defined(HOST_FMA_DOWN)
  if (kind == HOST_FMA && rounding == ROUND_DOWN) return SIZED(result)(host_fma_down(x, y, z), mode);
#endif
  return SIZED(result)(SIZED(directed_arithmetic)(kind, x, y, z, rounding), mode);
}

INLINE U SIZED(float_add)(U a, U b, MODE) { return SIZED(arithmetic)(HOST_ADD, a, b, 0, mode); }
INLINE U SIZED(float_subtract)(U a, U b, MODE) { return SIZED(arithmetic)(HOST_SUBTRACT, a, b, 0, mode); }
INLINE U SIZED(float_multiply)(U a, U b, MODE) { return SIZED(arithmetic)(HOST_MULTIPLY, a, b, 0, mode); }
INLINE U SIZED(float_divide)(U a, U b, MODE) { return SIZED(arithmetic)(HOST_DIVIDE, a, b, 0, mode); }
INLINE U SIZED(float_root)(U a, MODE) { return SIZED(arithmetic)(HOST_ROOT, a, 0, 0, mode); }
INLINE U SIZED(float_reciprocal)(U a, MODE) { return SIZED(float_divide)(BITS(U, (F)1), a, mode); }

// Two correct roundings stay inside rsqrt.approx's bound of 2^-22.9.
INLINE U SIZED(float_inverse_root)(U a, MODE) {
  return SIZED(float_reciprocal)(SIZED(float_root)(SIZED(flush)(a, mode), MODE_RAW_NAN), mode & MODE_RAW_NAN);
}

INLINE U SIZED(opposite)(U a) { return BITS(U, -BITS(F, a)); }

INLINE U SIZED(float_fma)(U a, U b, U c, MODE) {
  if (mode & FMA_NEGATE_PRODUCT) a = SIZED(opposite)(a);
  if (mode & FMA_NEGATE_ADDEND) c = SIZED(opposite)(c);
  return SIZED(arithmetic)(HOST_FMA, a, b, c, mode);
}

INLINE U SIZED(float_negate)(U a, MODE) { return SIZED(result)(-BITS(F, a), mode); }
INLINE U SIZED(copy_sign)(U sign, U a, MODE) { return (sign & SIGN_BIT) | SIZED(magnitude)(a); }

INLINE U SIZED(float_absolute)(U a, MODE) {
  if (WIDTH == 64) return SIZED(magnitude)(a) > INFINITY_BITS ? a : SIZED(magnitude)(a);
  return SIZED(result)(__builtin_elementwise_abs(BITS(F, a)), mode);
}

// A NaN loses to a number, and -0 is less than +0.
INLINE U SIZED(float_extreme)(U a, U b, bool greatest, MODE) {
  U sign = (a ^ b) & SIGN_BIT;
  a = SIZED(flush)(mode & MODE_ABSOLUTE ? SIZED(magnitude)(a) : a, mode);
  b = SIZED(flush)(mode & MODE_ABSOLUTE ? SIZED(magnitude)(b) : b, mode);
  F x = BITS(F, a), y = BITS(F, b);
  U chosen = BITS(U, greatest ? (x > y ? x : y) : (x < y ? x : y));
  chosen = x == y ? (greatest ? a & b : a | b) : chosen;
  if (mode & MODE_KEEP_NAN) chosen = IS_NAN(x) ? a : chosen;
  else chosen = IS_NAN(y) ? a : chosen;
  if (mode & MODE_XOR_SIGN) chosen |= sign;
  return SIZED(result)(BITS(F, chosen), mode & MODE_RAW_NAN);
}
INLINE U SIZED(float_minimum)(U a, U b, MODE) { return SIZED(float_extreme)(a, b, false, mode); }
INLINE U SIZED(float_maximum)(U a, U b, MODE) { return SIZED(float_extreme)(a, b, true, mode); }

INLINE F SIZED(integral)(F value, MODE) {
  switch (mode & MODE_ROUNDING) {
  case ROUND_ZERO: return __builtin_elementwise_trunc(value);
  case ROUND_DOWN: return __builtin_elementwise_floor(value);
  case ROUND_UP: return __builtin_elementwise_ceil(value);
  default: return __builtin_elementwise_roundeven(value);
  }
}

// cvt from a type to itself.
INLINE U SIZED(float_round)(U a, MODE) {
  F value = SIZED(operand)(a, mode), rounded = mode & MODE_INTEGRAL ? SIZED(integral)(value, mode) : value;
  if (WIDTH == 64) rounded = IS_NAN(value) ? BITS(F, SIZED(quiet)(a)) : rounded;
  return SIZED(result)(rounded, mode);
}

// An unordered comparison is the complement of the ordered one with the other relations.
INLINE Mask SIZED(float_compare)(U a, U b, MODE) {
  F x = SIZED(operand)(a, mode), y = SIZED(operand)(b, mode);
  Mask invert = mode & COMPARE_UNORDERED ? ALL_LANES : 0;
  switch ((mode ^ invert) & (COMPARE_UNEQUAL | COMPARE_EQUAL)) {
  case COMPARE_LESS: return invert ^ MASK(x < y);
  case COMPARE_LESS | COMPARE_EQUAL: return invert ^ MASK(x <= y);
  case COMPARE_GREATER: return invert ^ MASK(x > y);
  case COMPARE_GREATER | COMPARE_EQUAL: return invert ^ MASK(x >= y);
  case COMPARE_EQUAL: return invert ^ MASK(x == y);
  case COMPARE_UNEQUAL: return invert ^ (MASK(x < y) | MASK(x > y));
  default: return invert ^ ~(MASK(IS_NAN(x)) | MASK(IS_NAN(y)));
  }
}

INLINE Mask SIZED(float_test)(U a, MODE) {
  U size = SIZED(magnitude)(a);
  switch (mode_variant(mode)) {
  case TEST_FINITE: return MASK(size < INFINITY_BITS);
  case TEST_INFINITE: return MASK(size == INFINITY_BITS);
  case TEST_NUMBER: return MASK(size <= INFINITY_BITS);
  case TEST_NAN: return MASK(size > INFINITY_BITS);
  case TEST_NORMAL: return MASK(size < INFINITY_BITS) & MASK(size - 1 >= SMALLEST_NORMAL - 1); // zero counts
  default: return MASK(size - 1 < SMALLEST_NORMAL - 1);
  }
}
