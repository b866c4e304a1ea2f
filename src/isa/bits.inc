// Logic, shifts and bit fields at one width (PTX ISA 9.7.1.14-20, 9.7.8).

INLINE U SIZED (and)(U a, U b, MODE) { return a & b; }
INLINE U SIZED(or)(U a, U b, MODE) { return a | b; }
INLINE U SIZED (xor)(U a, U b, MODE) { return a ^ b; }
INLINE U SIZED(not)(U a, MODE) { return ~a; }
INLINE U SIZED(logical_not)(U a, MODE) { return a == 0 ? (U)1 : (U)0; }
INLINE U SIZED(reverse)(U a, MODE) { return __builtin_elementwise_bitreverse(a); }

// Amounts past the width act as the width.
INLINE U SIZED(shift_left)(U a, U32 amount, MODE) {
  U by = CONVERT(U, amount);
  return by < WIDTH ? a << (by & (WIDTH - 1)) : (U)0;
}

INLINE U SIZED(shift_right)(U a, U32 amount, MODE) {
  U by = CONVERT(U, amount);
  if (mode & MODE_SIGNED) return BITS(U, BITS(S, a) >> BITS(S, SIZED(minimum)(by, WIDTH - 1, 0)));
  return by < WIDTH ? a >> (by & (WIDTH - 1)) : (U)0;
}

INLINE U32 SIZED(population)(U a, MODE) {
  const WORD ones = ~(WORD)0;
  a -= a >> 1 & ones / 3;
  a = (a & ones / 5) + (a >> 2 & ones / 5);
  return CONVERT(U32, ((a + (a >> 4)) & ones / 17) * (ones / 255) >> (WIDTH - 8));
}

INLINE U32 SIZED(leading_zeros)(U a, MODE) {
#pragma unroll
  for (WORD by = 1; by < WIDTH; by *= 2) a |= a >> by;
  return SIZED(population)(~a, 0);
}

INLINE U32 SIZED(find_bit)(U a, MODE) {
  U32 zeros = SIZED(leading_zeros)(mode & MODE_SIGNED ? a ^ SIZED(sign_fill)(a) : a, 0);
  if (mode_variant(mode) == FIND_SHIFT) return zeros == WIDTH ? ~(U32)0 : zeros;
  return WIDTH - 1 - zeros;
}

INLINE U SIZED(low_bits)(U32 count) { return ~SIZED(shift_left)(~(U)0, count, 0); }

INLINE U SIZED(extract_field)(U a, U32 position, U32 length, MODE) {
  position &= 0xff;
  length &= 0xff;
  U kept = SIZED(low_bits)(length), field = SIZED(shift_right)(a, position, mode);
  if (!(mode & MODE_SIGNED)) return field & kept;
  U sign = kept ^ kept >> 1;
  return ((field & kept) ^ sign) - sign;
}

INLINE U SIZED(insert_field)(U field, U into, U32 position, U32 length, MODE) {
  U place = SIZED(shift_left)(SIZED(low_bits)(length & 0xff), position & 0xff, 0);
  return (into & ~place) | (SIZED(shift_left)(field, position & 0xff, 0) & place);
}
