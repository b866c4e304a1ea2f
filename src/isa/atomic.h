// atom and red (PTX ISA 9.7.13.5). The lanes of a warp take effect in order, lowest first.
#pragma once
#include "isa/memory.h"
#include "isa/semantics.h"

#define ISA_COMBINE(width)                                                                                             \
  INLINE uint##width##_t isa_combine##width(uint##width##_t old, uint##width##_t b, uint##width##_t c, Mode mode) {    \
    Mode flush = (mode & MODE_SPACE) == SPACE_SHARED ? 0 : MODE_FLUSH;                                                 \
    switch (mode_variant(mode)) {                                                                                      \
    case ATOMIC_ADD: return mode & MODE_FLOAT ? isa_uniform_float_add##width(old, b, flush) : old + b;                 \
    case ATOMIC_MINIMUM: return isa_uniform_minimum##width(old, b, mode);                                              \
    case ATOMIC_MAXIMUM: return isa_uniform_maximum##width(old, b, mode);                                              \
    case ATOMIC_AND: return old & b;                                                                                   \
    case ATOMIC_OR: return old | b;                                                                                    \
    case ATOMIC_XOR: return old ^ b;                                                                                   \
    case ATOMIC_INCREMENT: return old >= b ? 0 : old + 1;                                                              \
    case ATOMIC_DECREMENT: return old == 0 || old > b ? b : old - 1;                                                   \
    case ATOMIC_EXCHANGE: return b;                                                                                    \
    default: return (mode_size(mode) == 2 ? (uint16_t)(old ^ b) : old ^ b) ? old : c;                                  \
    }                                                                                                                  \
  }
ISA_COMBINE(32)
ISA_COMBINE(64)
#undef ISA_COMBINE

// Replaces `*expected` with `desired` in one step, or gives what was there instead.
INLINE bool isa_swap(void *host, uint64_t *expected, uint64_t desired, uint32_t size) {
  uint64_t old = *expected;
  if (size == 2) *expected = __sync_val_compare_and_swap((uint16_t *)host, (uint16_t)old, (uint16_t)desired);
  else if (size == 4) *expected = __sync_val_compare_and_swap((uint32_t *)host, (uint32_t)old, (uint32_t)desired);
  else *expected = __sync_val_compare_and_swap((uint64_t *)host, old, desired);
  return *expected == old;
}

// Returns what each lane found. `contended` says that another host thread may be updating the same memory.
#define ISA_ATOMIC(width)                                                                                              \
  INLINE u##width##x32 isa_atomic##width(char *host, u32x32 offsets, u##width##x32 b, u##width##x32 c, Mask active,    \
                                         bool contended, Mode mode) {                                                  \
    typedef uint##width##_t Word;                                                                                      \
    const uint32_t size = mode_size(mode);                                                                             \
    LANE_ARRAY(32) at = {offsets};                                                                                     \
    LANE_ARRAY(width) first = {b}, second = {c}, found = {0};                                                          \
    int32_t only;                                                                                                      \
    if (isa_strided(offsets, 0, active, &only)) {                                                                      \
      /* All lanes on one address are one update. */                                                                   \
      uint64_t old = isa_read(host + only, size);                                                                      \
      Word value;                                                                                                      \
      do {                                                                                                             \
        value = (Word)old;                                                                                             \
        EACH_BIT (lane, active) {                                                                                      \
          found.lane[lane] = value;                                                                                    \
          value = isa_combine##width(value, first.lane[lane], second.lane[lane], mode);                                \
          if (size == 2) value &= UINT16_MAX;                                                                          \
        }                                                                                                              \
      } while (contended && !isa_swap(host + only, &old, value, size));                                                \
      if (!contended) isa_write(host + only, value, size);                                                             \
    } else if (contended) {                                                                                            \
      EACH_BIT (lane, active) {                                                                                        \
        char *word = host + at.lane[lane];                                                                             \
        uint64_t old = isa_read(word, size);                                                                           \
        while (!isa_swap(word, &old, isa_combine##width((Word)old, first.lane[lane], second.lane[lane], mode), size))  \
          continue;                                                                                                    \
        found.lane[lane] = (Word)old;                                                                                  \
      }                                                                                                                \
    } else {                                                                                                           \
      EACH_BIT (lane, active) {                                                                                        \
        char *word = host + at.lane[lane];                                                                             \
        Word old = found.lane[lane] = (Word)isa_read(word, size);                                                      \
        isa_write(word, isa_combine##width(old, first.lane[lane], second.lane[lane], mode), size);                     \
      }                                                                                                                \
    }                                                                                                                  \
    return found.whole;                                                                                                \
  }
ISA_ATOMIC(32)
ISA_ATOMIC(64)
#undef ISA_ATOMIC

// `shares_memory` says that other host threads run blocks too.
INLINE bool isa_contended(Mode mode, bool shares_memory) {
  return (mode & MODE_SPACE) != SPACE_SHARED && (shares_memory || mode & MODE_SYSTEM);
}
