// Instructions in which the lanes of a warp meet (PTX ISA 9.7.9.6, 9.7.13.9). `present` is the lanes that take part.
#pragma once
#include "isa/mode.h"

// The lane that each lane of a shuffle reads, and whether that was in range.
INLINE u32x32 isa_shuffle_source(u32x32 lane_operand, u32x32 control, Mask *in_range, Mode mode) {
  s32x32 lane = BITS(s32x32, LANE_INDEX), by = BITS(s32x32, lane_operand & 31), source;
  s32x32 segment = BITS(s32x32, control >> 8 & 31), bound = (lane & segment) | (BITS(s32x32, control & 31) & ~segment);
  switch (mode_variant(mode)) {
  case SHUFFLE_UP: source = lane - by; break;
  case SHUFFLE_DOWN: source = lane + by; break;
  case SHUFFLE_BUTTERFLY: source = lane ^ by; break;
  default: source = (lane & segment) | (by & ~segment); break;
  }
  s32x32 valid = mode_variant(mode) == SHUFFLE_UP ? source >= bound : source <= bound;
  *in_range = LANES_MASK(valid);
  return BITS(u32x32, valid ? source : lane);
}

// Reading an absent lane is undefined, and gives 0 here.
INLINE u32x32 isa_shuffle(u32x32 value, u32x32 lane_operand, u32x32 control, Mask present, Mask *in_range, Mode mode) {
  return lanes_permute(LANES_SELECT(present, value, (u32x32)0),
                       isa_shuffle_source(lane_operand, control, in_range, mode));
}

INLINE u32x32 isa_ballot(Mask votes, u32x32 members, Mask present) { return members & (votes & present); }

INLINE Mask isa_vote(Mask votes, u32x32 members, Mask present, Mode mode) {
  Mask all = LANES_MASK(isa_ballot(~votes, members, present) == 0);
  Mask any = LANES_MASK(isa_ballot(votes, members, present) != 0);
  return mode_variant(mode) == VOTE_ALL ? all : mode_variant(mode) == VOTE_ANY ? any : all | ~any;
}

// The lanes that must still wait, because their member mask names one of `absent`.
INLINE Mask isa_missing_members(u32x32 members, Mask present, Mask absent) {
  return present & LANES_MASK((members & absent) != 0);
}

// What a reducing barrier gives, from how many threads came to it and how many of those voted true.
INLINE uint32_t isa_barrier_result(uint32_t votes, uint32_t voters, Mode mode) {
  return mode_variant(mode) == BARRIER_COUNT ? votes : mode_variant(mode) == BARRIER_AND ? votes == voters : votes != 0;
}
