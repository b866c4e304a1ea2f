// Loads and stores (PTX ISA 9.7.9), in two steps: find where the lanes' addresses lie on the host, then access them.
#pragma once
#include "isa/mode.h"

// Where the per-block and per-thread spaces appear among generic addresses. The low 32 bits are the offset.
#define SHARED_APERTURE 0x2ffd00000000ULL
#define LOCAL_APERTURE 0x2ffe00000000ULL
#define PARAMETER_APERTURE 0x2fff00000000ULL

enum {
  // This much can be read on either side of any window, so a load may fetch whole vectors whatever its mask.
  MEMORY_SLACK = 1024,
  MEMORY_LARGEST_ACCESS = 32,
  MEMORY_MOST_ELEMENTS = 8,
};

// What an instruction last reached: addresses from `low` to just under `low + span` are at `host`. Both are multiples
// of the largest access, and the span is at most 2^31. An empty window sends the access to the slow path.
typedef struct {
  uint64_t low, span;
  char *host;
} Window;

// The operands and results of an instruction that an engine hands to the slow path.
typedef struct {
  u64x32 address;
  Lanes value[MEMORY_MOST_ELEMENTS];
} Transfer;

#define UNALIGNED(Type, pointer) (((struct __attribute__((packed, may_alias)) { Type value; } *)(pointer))->value)

INLINE bool isa_inside(u32x32 offsets, uint32_t span, uint32_t bytes, Mask active) {
  // Rotating moves any misalignment to the top, where it fails the same comparison.
  uint32_t by = (uint32_t)__builtin_ctz(bytes);
  return !(LANES_MASK((offsets >> by | offsets << (-by & 31)) >= span >> by) & active);
}

// Whether every active lane's access of `bytes` is aligned and in the window. If so, gives the offsets from `host`.
INLINE bool isa_locate(const Window *window, u64x32 addresses, uint32_t bytes, Mask active, u32x32 *offsets) {
  *offsets = LANES_NARROW(__builtin_elementwise_min(addresses - window->low, (u64x32)UINT32_MAX));
  return isa_inside(*offsets, (uint32_t)window->span, bytes, active);
}

INLINE uint64_t isa_read(const char *host, uint32_t size) {
  switch (size) {
  case 1: return UNALIGNED(uint8_t, host);
  case 2: return UNALIGNED(uint16_t, host);
  case 4: return UNALIGNED(uint32_t, host);
  default: return UNALIGNED(uint64_t, host);
  }
}

INLINE void isa_write(char *host, uint64_t value, uint32_t size) {
  switch (size) {
  case 1: UNALIGNED(uint8_t, host) = (uint8_t)value; break;
  case 2: UNALIGNED(uint16_t, host) = (uint16_t)value; break;
  case 4: UNALIGNED(uint32_t, host) = (uint32_t)value; break;
  default: UNALIGNED(uint64_t, host) = value; break;
  }
}

// A lane of a vector, chosen at run time.
INLINE uint32_t isa_lane(u32x32 vector, uint32_t lane) { return vector[lane]; }

// Gives the first active lane's offset, and whether the other active lanes follow it at `stride`.
INLINE bool isa_strided(u32x32 offsets, uint32_t stride, Mask active, int32_t *lane0) {
  u32x32 starts = offsets - LANE_INDEX * stride;
  uint32_t start = LIKELY(active & 1) ? starts[0] : isa_lane(starts, first_lane(active));
  *lane0 = (int32_t)start;
  return !(LANES_MASK(starts != start) & active);
}

INLINE u32x32 isa_load_row32(const char *host, uint32_t size) {
  if (size == 1) return __builtin_convertvector(UNALIGNED(u8x32, host), u32x32);
  if (size == 2) return __builtin_convertvector(UNALIGNED(u16x32, host), u32x32);
  return UNALIGNED(u32x32, host);
}
INLINE u64x32 isa_load_row64(const char *host, [[maybe_unused]] uint32_t size) { return UNALIGNED(u64x32, host); }

// A vector whose lanes are read or written one at a time. IN_MEMORY stops the compiler from shuffling them out instead.
#define LANE_ARRAY(width)                                                                                              \
  union {                                                                                                              \
    u##width##x32 whole;                                                                                               \
    uint##width##_t lane[WARP_SIZE];                                                                                   \
  }
#define IN_MEMORY(array) __asm__("" : "+m"(array))

// These functions are inlined thousands of times in a large kernel, where rotating or unrolling a loop in each would
// take most of the compiler's time.
#define FOR_4_LANES(f, a, n) f(a, n), f(a, (n) + 1), f(a, (n) + 2), f(a, (n) + 3)
#define FOR_16_LANES(f, a, n)                                                                                          \
  FOR_4_LANES(f, a, n), FOR_4_LANES(f, a, (n) + 4), FOR_4_LANES(f, a, (n) + 8), FOR_4_LANES(f, a, (n) + 12)
#define FOR_32_LANES(f, a) FOR_16_LANES(f, a, 0), FOR_16_LANES(f, a, 16)
#define GATHERED(Type, n) UNALIGNED(Type, host + at.lane[n])

// A load leaves inactive lanes unspecified. Where lanes store to one address, the highest lane's value stays.
// A gather is plain loads: the host's own instruction is no faster, and does not train its prefetcher.
#define ISA_ACCESSES(width)                                                                                            \
  INLINE u##width##x32 isa_gather##width(const char *host, u32x32 offsets, Mask active, uint32_t size) {               \
    LANE_ARRAY(32) at = {LANES_SELECT(active, offsets, (u32x32)0)};                                                    \
    IN_MEMORY(at);                                                                                                     \
    u##width##x32 words = {FOR_32_LANES(GATHERED, uint##width##_t)};                                                   \
    return size < 4 ? words & ((1U << 8 * size) - 1) : words;                                                          \
  }                                                                                                                    \
  INLINE void isa_scatter##width(char *host, u32x32 offsets, u##width##x32 values, Mask active, uint32_t size) {       \
    LANE_ARRAY(32) at = {offsets};                                                                                     \
    LANE_ARRAY(width) value = {values};                                                                                \
    IN_MEMORY(at);                                                                                                     \
    IN_MEMORY(value);                                                                                                  \
    if (!active) return;                                                                                               \
    do isa_write(host + at.lane[first_lane(active)], value.lane[first_lane(active)], size);                            \
    while (active &= active - 1);                                                                                      \
  }                                                                                                                    \
  INLINE u##width##x32 isa_load##width(const char *host, u32x32 offsets, Mask active, uint32_t size) {                 \
    int32_t start;                                                                                                     \
    if (isa_strided(offsets, size, active, &start)) return isa_load_row##width(host + start, size);                    \
    if (isa_strided(offsets, 0, active, &start)) return (uint##width##_t)isa_read(host + start, size);                 \
    return isa_gather##width(host, offsets, active, size);                                                             \
  }
ISA_ACCESSES(32)
ISA_ACCESSES(64)
#undef ISA_ACCESSES

#ifdef __AVX512F__
INLINE void isa_store_half(void *host, s32x16 values, uint16_t active, uint32_t size) {
  if (size == 1) __builtin_ia32_pmovdb512mem_mask(host, values, active);
  else if (size == 2) __builtin_ia32_pmovdw512mem_mask(host, values, active);
  else __builtin_ia32_storedqusi512_mask(host, values, active);
}
#endif

INLINE void isa_store_row32(char *host, u32x32 values, Mask active, uint32_t size) {
  if (LIKELY(active == ALL_LANES)) {
    if (size == 1) UNALIGNED(u8x32, host) = __builtin_convertvector(values, u8x32);
    else if (size == 2) UNALIGNED(u16x32, host) = __builtin_convertvector(values, u16x32);
    else UNALIGNED(u32x32, host) = values;
    return;
  }
#ifdef __AVX512F__
  isa_store_half(host, BITS(s32x16, LOW_HALF(values)), (uint16_t)active, size);
  isa_store_half(host + (size_t)16 * size, BITS(s32x16, HIGH_HALF(values)), (uint16_t)(active >> 16), size);
#else
  isa_scatter32(host, LANE_INDEX * size, values, active, size);
#endif
}

INLINE void isa_store_row64(char *host, u64x32 values, Mask active, [[maybe_unused]] uint32_t size) {
  if (LIKELY(active == ALL_LANES)) {
    UNALIGNED(u64x32, host) = values;
    return;
  }
#ifdef __AVX512F__
  typedef long long Part VECTOR(8);
#define PART(i)                                                                                                        \
  __builtin_ia32_storedqudi512_mask(                                                                                   \
      (long long *)host + (i),                                                                                         \
      BITS(Part, __builtin_shufflevector(values, values, i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7)),         \
      (uint8_t)(active >> (i)))
  PART(0), PART(8), PART(16), PART(24);
#undef PART
#else
  isa_scatter64(host, LANE_INDEX * size, values, active, size);
#endif
}

#define ISA_STORE(width)                                                                                               \
  INLINE void isa_store##width(char *host, u32x32 offsets, u##width##x32 values, Mask active, uint32_t size) {         \
    int32_t start;                                                                                                     \
    if (isa_strided(offsets, size, active, &start)) isa_store_row##width(host + start, values, active, size);          \
    else isa_scatter##width(host, offsets, values, active, size);                                                      \
  }
ISA_STORE(32)
ISA_STORE(64)
#undef ISA_STORE

// Local memory interleaves the lanes word by word, as a GPU does, so one address in all lanes is a contiguous row.
INLINE u32x32 isa_local_offsets(u32x32 addresses) {
  return (addresses & ~3U) * WARP_SIZE + LANE_INDEX * 4 + (addresses & 3);
}

INLINE u32x32 isa_local_load32(const char *local, u32x32 addresses, Mask active, uint32_t size) {
  int32_t address;
  if (!isa_strided(addresses, 0, active, &address))
    return isa_gather32(local, isa_local_offsets(addresses), active, size);
  u32x32 words = isa_load_row32(local + (size_t)(address & ~3) * WARP_SIZE, 4);
  return size == 4 ? words : words >> (uint32_t)(address & 3) * 8 & ((1U << 8 * size) - 1);
}

INLINE u64x32 isa_local_load64(const char *local, u32x32 addresses, Mask active, [[maybe_unused]] uint32_t size) {
  return LANES_WIDEN(isa_local_load32(local, addresses + 4, active, 4)) << 32 |
         LANES_WIDEN(isa_local_load32(local, addresses, active, 4));
}

INLINE void isa_local_store32(char *local, u32x32 addresses, u32x32 values, Mask active, uint32_t size) {
  int32_t address;
  if (!isa_strided(addresses, 0, active, &address)) {
    isa_scatter32(local, isa_local_offsets(addresses), values, active, size);
    return;
  }
  u32x32 *row = (u32x32 *)local + address / 4;
  uint32_t shift = (uint32_t)(address & 3) * 8, place = (size == 4 ? ~0U : (1U << 8 * size) - 1) << shift;
  *row = LANES_SELECT(active, size == 4 ? values : (*row & ~place) | (values << shift & place), *row);
}

INLINE void isa_local_store64(char *local, u32x32 addresses, u64x32 values, Mask active,
                              [[maybe_unused]] uint32_t size) {
  isa_local_store32(local, addresses, LANES_NARROW(values), active, 4);
  isa_local_store32(local, addresses + 4, LANES_NARROW(values >> 32), active, 4);
}

// Every volatile, acquire or release access stands between two of these.
INLINE void isa_order(void) {
  __asm__ volatile("" ::: "memory");
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

// A block never leaves its host thread, so only wider scopes need the host's fence.
INLINE void isa_fence(Mode mode) {
  isa_order();
  if (mode_variant(mode) != FENCE_BLOCK) __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
