// Integer and predicate operations that exist at one width only (PTX ISA 9.7.1, 9.7.8, 9.7.9.7).

INLINE Mask ISA(move_predicate)(Mask a, MODE) { return a; }
INLINE Mask ISA(not_predicate)(Mask a, MODE) { return ~a; }
INLINE Mask ISA(and_predicate)(Mask a, Mask b, MODE) { return a & b; }
INLINE Mask ISA(or_predicate)(Mask a, Mask b, MODE) { return a | b; }
INLINE Mask ISA(xor_predicate)(Mask a, Mask b, MODE) { return a ^ b; }

INLINE U32 ISA(narrow)(U64 a, MODE) { return CONVERT(U32, a); }
INLINE U32 ISA(high_word)(U64 a, MODE) { return CONVERT(U32, a >> 32); }
INLINE U64 ISA(join_words)(U32 low, U32 high, MODE) { return CONVERT(U64, high) << 32 | CONVERT(U64, low); }

INLINE U32 ISA(add_saturate)(U32 a, U32 b, MODE) {
  return BITS(U32, __builtin_elementwise_add_sat(BITS(S32, a), BITS(S32, b)));
}

INLINE U32 ISA(subtract_saturate)(U32 a, U32 b, MODE) {
  return BITS(U32, __builtin_elementwise_sub_sat(BITS(S32, a), BITS(S32, b)));
}

INLINE U32 ISA(limit_amount)(U32 amount, MODE) {
  return mode & MODE_CLAMP ? ISA(minimum32)(amount, 32, 0) : amount & 31;
}

INLINE U32 ISA(extend_field)(U32 a, U32 length, MODE) {
  U32 spare = 32 - ISA(limit_amount)(length, mode);
  return ISA(shift_right32)(ISA(shift_left32)(a, spare, 0), spare, mode);
}

INLINE U32 ISA(multiply24)(U32 a, U32 b, MODE) {
  a = ISA(extend_field)(a, 24, mode);
  b = ISA(extend_field)(b, 24, mode);
  return mode_variant(mode) == PART_HIGH ? CONVERT(U32, ISA(multiply_wide)(a, b, mode) >> 16) : a * b;
}

INLINE U32 ISA(dot_product)(U32 a, U32 b, U32 sum, MODE) {
  uint32_t width = mode & DOT_PAIR ? 16 : 8;
  if (mode & DOT_HIGH) b >>= 16;
  Mode sign = mode & DOT_SIGNED_BYTES ? MODE_SIGNED : 0;
#pragma unroll
  for (uint32_t part = 0; part < 4; part++, a >>= width, b >>= 8)
    if (part * width < 32) sum += ISA(extend_field)(a, width, mode) * ISA(extend_field)(b, 8, sign);
  return sum;
}

INLINE U32 ISA(bit_mask)(U32 position, U32 length, MODE) {
  return ISA(shift_left32)(ISA(low_bits32)(ISA(limit_amount)(length, mode)), ISA(limit_amount)(position, mode), 0);
}

INLINE U32 ISA(funnel_shift)(U32 low, U32 high, U32 amount, MODE) {
  U32 by = ISA(limit_amount)(amount, mode);
  if (mode_variant(mode) == DIRECTION_RIGHT) by = 32 - by;
  return ISA(shift_left32)(high, by, 0) | ISA(shift_right32)(low, 32 - by, 0);
}

OUTLINE U32 ISA(find_nth)(U32 bits, U32 base, U32 offset, MODE) {
  U32 found = ~(U32)0;
  EACH_LANE (lane) {
    int64_t wanted = (int32_t)LANE(offset, lane), step = wanted < 0 ? -1 : 1, seen = 0;
    for (int64_t at = LANE(base, lane) & 31; at >= 0 && at < 32; at += step) {
      bool set = LANE(bits, lane) >> at & 1;
      seen += set ? step : 0;
      if (set && (!wanted || seen == wanted)) LANE(found, lane) = (uint32_t)at;
      if (!wanted || seen == wanted) break;
    }
  }
  return found;
}

INLINE U32 ISA(permute)(U32 a, U32 b, U32 control, MODE) {
  // Each fixed mode is four free-form controls, chosen by the low two bits.
  static const uint64_t controls[] = {
      [PERMUTE_F4E] = 0x6543543243213210, [PERMUTE_B4E] = 0x0123701267015670, [PERMUTE_RC8] = 0x3333222211110000,
      [PERMUTE_ECL] = 0x3333322232113210, [PERMUTE_ECR] = 0x3210221011100000, [PERMUTE_RC16] = 0x3232101032321010};
  if (mode_variant(mode) != PERMUTE_FREE)
    control = CONVERT(U32, (U64)controls[mode_variant(mode)] >> CONVERT(U64, (control & 3) * 16));
  U32 result = 0;
#pragma unroll
  for (uint32_t byte = 0; byte < 4; byte++, control >>= 4) {
    U32 chosen = ((control & 4) != 0 ? b : a) >> (control & 3) * 8;
    result |= (((control & 8) != 0 ? ISA(sign_fill32)(chosen << 24) : chosen) & 0xff) << byte * 8;
  }
  return result;
}

INLINE U32 ISA(truth_table)(U32 a, U32 b, U32 c, U32 table, MODE) {
  U32 result = 0;
#pragma unroll
  for (uint32_t row = 0; row < 8; row++)
    result |= -(table >> row & 1) & (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}
