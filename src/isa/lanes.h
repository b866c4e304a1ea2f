// Whole-warp vectors and lane masks. Everything in isa/ is also compiled by the JIT, so it needs no C library.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline, unused))
#define OUTLINE static __attribute__((noinline, unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define BITS(Type, ...) __builtin_bit_cast(Type, __VA_ARGS__)
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

enum { WARP_SIZE = 32 };

// A bit a lane. A predicate register is one of these.
typedef uint32_t Mask;
#define ALL_LANES 0xffffffffU

#define VECTOR(count) __attribute__((ext_vector_type(count)))
typedef uint32_t u32x32 VECTOR(32) __attribute__((aligned(64), may_alias));
typedef uint64_t u64x32 VECTOR(32) __attribute__((aligned(64), may_alias));
typedef int32_t s32x32 VECTOR(32);
typedef int64_t s64x32 VECTOR(32);
typedef float f32x32 VECTOR(32);
typedef double f64x32 VECTOR(32);
typedef uint8_t u8x32 VECTOR(32);
typedef uint16_t u16x32 VECTOR(32);
typedef bool boolx32 VECTOR(32);
typedef int32_t s32x16 VECTOR(16);
typedef int32_t s32x8 VECTOR(8);

// One register of any class. Values of 8 and 16 bits sit in `b32`, with unspecified upper bits.
typedef union {
  Mask predicate;
  u32x32 b32;
  u64x32 b64;
} Lanes;

// Instructions run, by warps and by threads.
typedef struct {
  uint64_t warps, threads;
} Counts;

#define LANES_0_15 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define LANES_16_31 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define LANE_INDEX ((u32x32){LANES_0_15, LANES_16_31})
#define LOW_HALF(vector) __builtin_shufflevector(vector, vector, LANES_0_15)
#define HIGH_HALF(vector) __builtin_shufflevector(vector, vector, LANES_16_31)
#define JOIN_HALVES(low, high) __builtin_shufflevector(low, high, LANES_0_15, LANES_16_31)

#define LANES_MASK(comparison) BITS(Mask, __builtin_convertvector(comparison, boolx32))
#define LANES_SELECT(mask, a, b)                                                                                       \
  (__builtin_convertvector(BITS(boolx32, (Mask)(mask)), typeof((a) == (a))) != 0 ? (a) : (b))
#define LANES_WIDEN(vector) __builtin_convertvector(vector, u64x32)
#define LANES_NARROW(vector) __builtin_convertvector(vector, u32x32)

INLINE uint32_t first_lane(Mask mask) { return (uint32_t)__builtin_ctz(mask); }
INLINE uint32_t last_lane(Mask mask) { return 31 - (uint32_t)__builtin_clz(mask); }
INLINE uint32_t lane_count(Mask mask) { return (uint32_t)__builtin_popcount(mask); }
INLINE Mask lowest_lanes(uint32_t count) { return count >= WARP_SIZE ? ALL_LANES : (1U << count) - 1; }

// Visits the set bits of a mask, lowest first.
#define EACH_BIT(index, mask)                                                                                          \
  for (uint32_t index##_rest = (mask), index; index##_rest && ((index) = first_lane(index##_rest), true);              \
       index##_rest &= index##_rest - 1)

// source[index & 31] in each lane.
INLINE u32x32 lanes_permute(u32x32 source, u32x32 index) {
#ifdef __AVX512F__
  s32x32 from = BITS(s32x32, source), at = BITS(s32x32, index);
  return BITS(u32x32, JOIN_HALVES(__builtin_ia32_vpermi2vard512(LOW_HALF(from), LOW_HALF(at), HIGH_HALF(from)),
                                  __builtin_ia32_vpermi2vard512(LOW_HALF(from), HIGH_HALF(at), HIGH_HALF(from))));
#elif defined(__AVX2__)
  union {
    u32x32 whole;
    s32x8 part[4];
  } from = {source}, at = {index}, result;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    s32x8 a = at.part[i], odd = a << 28;
    s32x8 low = odd < 0 ? __builtin_ia32_permvarsi256(from.part[1], a) : __builtin_ia32_permvarsi256(from.part[0], a);
    s32x8 high = odd < 0 ? __builtin_ia32_permvarsi256(from.part[3], a) : __builtin_ia32_permvarsi256(from.part[2], a);
    result.part[i] = a << 27 < 0 ? high : low;
  }
  return result.whole;
#else
  return __builtin_shufflevector(source, index);
#endif
}
