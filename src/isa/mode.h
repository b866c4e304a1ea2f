// An instruction's modifiers, packed into one word. The JIT passes it as a constant, so tests of it fold away.
#pragma once
#include "isa/lanes.h"

typedef uint32_t Mode;

enum {
  MODE_VARIANT = 0xf, // which member of a family: one of the enumerations below
  MODE_ROUNDING = 7 << 4,
  ROUND_NEAREST = 0 << 4,
  ROUND_ZERO = 1 << 4,
  ROUND_DOWN = 2 << 4,
  ROUND_UP = 3 << 4,
  ROUND_AWAY = 4 << 4, // to nearest, ties away from zero
  ROUND_ODD = 5 << 4,  // keeps a later, narrower rounding exact
  MODE_INTEGRAL = 1 << 7,
  MODE_SIGNED = 1 << 8,
  MODE_FLUSH = 1 << 9, // .ftz
  MODE_SATURATE = 1 << 10,
  MODE_FINITE = 1 << 11, // .satfinite
  MODE_RELU = 1 << 12,
  MODE_KEEP_NAN = 1 << 13, // .NaN
  MODE_ABSOLUTE = 1 << 14,
  MODE_XOR_SIGN = 1 << 15,
  MODE_CLAMP = 1 << 16,
  MODE_FUSABLE = 1 << 17, // names no rounding mode, so it may be contracted
  MODE_RAW_NAN = 1 << 18, // may return any NaN: whoever looks at the bits makes it canonical
  MODE_ORDERED = 1 << 19, // volatile, relaxed, acquire or release
  MODE_SYSTEM = 1 << 20,  // .sys scope
  MODE_SPACE = 3 << 21,
  SPACE_GENERIC = 0 << 21,
  SPACE_GLOBAL = 1 << 21,
  SPACE_SHARED = 2 << 21,
  SPACE_LOCAL = 3 << 21,
  MODE_SIZE_SHIFT = 23, // log2 of the bytes in one element of a memory access
  MODE_SIZE = 3 << MODE_SIZE_SHIFT,
  MODE_FLOAT = 1 << 25, // an atomic on floating-point data
};

INLINE uint32_t mode_variant(Mode mode) { return mode & MODE_VARIANT; }
INLINE uint32_t mode_size(Mode mode) { return 1U << ((mode & MODE_SIZE) >> MODE_SIZE_SHIFT); }
INLINE Mode mode_of_size(uint32_t bytes) { return (Mode)__builtin_ctz(bytes) << MODE_SIZE_SHIFT; }

// A comparison is the set of relations for which it holds.
enum { COMPARE_LESS = 1, COMPARE_EQUAL = 2, COMPARE_GREATER = 4, COMPARE_UNORDERED = 8 };
enum { COMPARE_UNEQUAL = COMPARE_LESS | COMPARE_GREATER };
enum { TEST_FINITE, TEST_INFINITE, TEST_NUMBER, TEST_NAN, TEST_NORMAL, TEST_SUBNORMAL };
enum { FMA_NEGATE_PRODUCT = 1, FMA_NEGATE_ADDEND = 2 };
enum { FORMAT_F16, FORMAT_BF16, FORMAT_TF32 };
enum { PART_LOW, PART_HIGH };
enum { DOT_PAIR = 1, DOT_HIGH = 2, DOT_SIGNED_BYTES = 4 }; // MODE_SIGNED is for the first operand
enum { DIRECTION_LEFT, DIRECTION_RIGHT };
enum { FIND_POSITION, FIND_SHIFT };
enum { PERMUTE_FREE, PERMUTE_F4E, PERMUTE_B4E, PERMUTE_RC8, PERMUTE_ECL, PERMUTE_ECR, PERMUTE_RC16 };
enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };
enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT };
enum { BARRIER_SYNC, BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_AND, BARRIER_OR };
enum { FENCE_BLOCK, FENCE_DEVICE };
enum {
  ATOMIC_ADD,
  ATOMIC_MINIMUM,
  ATOMIC_MAXIMUM,
  ATOMIC_AND,
  ATOMIC_OR,
  ATOMIC_XOR,
  ATOMIC_INCREMENT,
  ATOMIC_DECREMENT,
  ATOMIC_EXCHANGE,
  ATOMIC_COMPARE_SWAP
};
