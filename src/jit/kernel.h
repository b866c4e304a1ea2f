// The prelude of every compiled kernel. The emitted file defines `run`, and this one the loop around it.
#pragma once
#include "isa/atomic.h"
#include "isa/collective.h"
#include "jit/frame.h"

#define AT(Type, base, offset) UNALIGNED(Type, (base) + (offset))

// `count` elements from memory, as a vector.
#define RUN(Type, count, pointer)                                                                                      \
  ({                                                                                                                   \
    typedef Type Run VECTOR(count);                                                                                    \
    UNALIGNED(Run, pointer);                                                                                           \
  })
#define STORE_RUN(pointer, ...) UNALIGNED(typeof(__VA_ARGS__), pointer) = (__VA_ARGS__)
// Stores a host vector's elements at the bits of `places`, of which the Nth goes with bit N of `lanes`.
#define STORE_SPACED(bits, pointer, lanes, places, ...)                                                                \
  STORE_MASKED_##bits((void *)(pointer), __VA_ARGS__, __builtin_ia32_pdep_di(lanes, places))
#define STORE_MASKED_8 __builtin_ia32_storedquqi512_mask
#define STORE_MASKED_16 __builtin_ia32_storedquhi512_mask
#define STORE_MASKED_32 __builtin_ia32_storedqusi512_mask
#define STORE_MASKED_64 __builtin_ia32_storedqudi512_mask
#define PICK __builtin_shufflevector

#ifdef __x86_64__
// A call that keeps every register, so that the slow paths cost the fast ones no spills. Clang's
// no_caller_saved_registers would say the same, but it loses the registers that hold arguments.
#ifdef __AVX512F__
#define EACH_VECTOR(text) ".irp n, " QUOTE(LANES_0_15, LANES_16_31) "\n" text "\n.endr\n"
#define SAVE_VECTORS                                                                                                   \
  EACH_VECTOR("vmovaps %zmm\\n, 64*\\n(%rsp)") ".irp n,0,1,2,3,4,5,6,7\nkmovq %k\\n, 2048+8*\\n(%rsp)\n.endr\n"
#define LOAD_VECTORS                                                                                                   \
  EACH_VECTOR("vmovaps 64*\\n(%rsp), %zmm\\n") ".irp n,0,1,2,3,4,5,6,7\nkmovq 2048+8*\\n(%rsp), %k\\n\n.endr\n"
#else
#define EACH_VECTOR(text) ".irp n, " QUOTE(LANES_0_15) "\n" text "\n.endr\n"
#ifdef __AVX__
#define SAVE_VECTORS EACH_VECTOR("vmovaps %ymm\\n, 32*\\n(%rsp)")
#define LOAD_VECTORS EACH_VECTOR("vmovaps 32*\\n(%rsp), %ymm\\n")
#else
#define SAVE_VECTORS EACH_VECTOR("movaps %xmm\\n, 16*\\n(%rsp)")
#define LOAD_VECTORS EACH_VECTOR("movaps 16*\\n(%rsp), %xmm\\n")
#endif
#endif
#define QUOTE_(...) #__VA_ARGS__
#define QUOTE(...) QUOTE_(__VA_ARGS__)
_Static_assert(offsetof(JitFrame, slowly) == 0, "the call goes through the frame's first word");
__asm__(".text\njit_keeping_call:\n"
        ".irp r, rbp, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\npush %\\r\n.endr\n"
        "mov %rsp, %rbp\nsub $2112, %rsp\nand $-64, %rsp\n" SAVE_VECTORS "call *(%rdi)\n" LOAD_VECTORS
        "mov %rbp, %rsp\n"
        ".irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp\npop %\\r\n.endr\nret\n");

INLINE void jit_slowly(JitFrame *frame, uint32_t warp, uint32_t pc, Mask lanes) {
  __asm__ volatile("lea -128(%%rsp), %%rsp\n\tcall jit_keeping_call\n\tlea 128(%%rsp), %%rsp" // over the red zone
                   :
                   : "D"(frame), "S"(warp), "d"(pc), "c"(lanes)
                   : "memory", "cc");
}
#else
OUTLINE __attribute__((cold)) void jit_slowly(JitFrame *frame, uint32_t warp, uint32_t pc, Mask lanes) {
  frame->slowly(frame, warp, pc, lanes);
}
#endif

// For an access that is known to fault.
OUTLINE __attribute__((cold, noreturn)) void jit_fault(JitFrame *frame, uint32_t warp, uint32_t pc, Mask lanes) {
  frame->slowly(frame, warp, pc, lanes);
  __builtin_trap();
}

INLINE JitExit jit_leave(JitFrame *frame, JitExit exit, uint32_t pc, Mask lanes) {
  frame->pc = pc;
  frame->lanes = lanes;
  return exit;
}

// isa_locate for addresses that are base + scale * index, without ever forming them. The scale is at most 4096.
INLINE bool jit_locate_indexed(const Window *window, uint64_t base, uint64_t scale, u32x32 index, bool is_signed,
                               uint32_t bytes, Mask active, u32x32 *offsets) {
  const uint64_t bias = 1ULL << 50, distance = window->low - base; // the bias makes the divisions round down
  int64_t first = (int64_t)((distance + scale - 1 + bias * scale) / scale - bias);
  int64_t last = (int64_t)((distance + window->span - 1 + bias * scale) / scale - bias);
  first = __builtin_elementwise_max(first, is_signed ? (int64_t)INT32_MIN : (int64_t)0);
  last = __builtin_elementwise_min(last, is_signed ? (int64_t)INT32_MAX : (int64_t)UINT32_MAX);
  *offsets = index * (uint32_t)scale - (uint32_t)distance;
  return distance + bias / 2 < bias && first <= last && base % bytes == 0 &&
         !(LANES_MASK(index - (uint32_t)first > (uint32_t)(last - first)) & active);
}

// isa_inside for one thread's accesses, which start from `offset` to `extent` further on.
INLINE bool jit_holds(Window window, uint64_t offset, uint32_t bytes, uint64_t extent) {
  uint32_t by = (uint32_t)__builtin_ctz(bytes);
  return __builtin_rotateright64(offset, by) < __builtin_elementwise_sub_sat(window.span, extent) >> by;
}

// Whether the active lanes make contiguous runs of `width`, each from its first lane.
INLINE bool jit_has_runs(u32x32 offsets, uint32_t width, uint32_t stride, Mask active) {
  u32x32 starts = offsets - LANE_INDEX % width * stride;
  return !((LANES_MASK(starts != lanes_permute(starts, LANE_INDEX & -width)) & active) |
           (LANES_MASK(LANE_INDEX % width == 0) & ~active));
}

// The words at `offsets`, which are all within `rows` of 128 bytes.
INLINE u32x32 jit_load_near(const char *host, u32x32 offsets, uint32_t rows) {
  u32x32 words = lanes_permute(isa_load_row32(host, 4), offsets >> 2);
#pragma unroll
  for (uint32_t row = 1; row < rows; row++)
    words = offsets >= row * 128 ? lanes_permute(isa_load_row32(host + row * 128, 4), offsets >> 2) : words;
  return words;
}

#define RUN_KERNEL                                                                                                     \
  INLINE JitExit run(JitFrame *frame, uint32_t warp, const char *restrict parameters,                                  \
                     const uint32_t *restrict specials, const char *restrict tables, char *restrict kept,              \
                     char *shared, char *local)
RUN_KERNEL;

JitSweep heddle_sweep;
Mask heddle_sweep(JitFrame *frame, Mask turn) {
  Mask arrived = 0, exited = 0, spinning = 0;
  const char *parameters = frame->parameters, *tables = frame->tables;
  const uint32_t *specials = frame->specials;
  char *kept = frame->kept, *shared = frame->shared, *local = frame->local;
  frame->exit = JIT_EXITED;
  while (turn) {
    uint32_t warp = first_lane(turn);
    Mask bit = turn & -turn;
    turn ^= bit;
    JitExit exit = run(frame, warp, parameters, specials, tables, kept, shared, local);
    if (exit == JIT_EXITED) exited |= bit;
    else if (exit == JIT_ARRIVED) arrived |= bit;
    else if (exit == JIT_SPINNING) spinning |= bit;
    else {
      frame->exit = exit;
      frame->warp = warp;
      break;
    }
  }
  frame->arrived = arrived;
  frame->exited = exited;
  frame->spinning = spinning;
  return turn;
}
