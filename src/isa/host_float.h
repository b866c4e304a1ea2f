// The host's floating-point unit: its rounding mode, and the instructions that C cannot ask for.
#pragma once
#include "isa/mode.h"

typedef enum { HOST_ADD, HOST_SUBTRACT, HOST_MULTIPLY, HOST_FMA, HOST_DIVIDE, HOST_ROOT } HostArithmetic;

// Sets the whole environment: this rounding, subnormals kept, exceptions masked. Engines run under ROUND_NEAREST.
INLINE void host_float_set(Mode rounding) {
#ifdef __x86_64__
  uint32_t field = rounding == ROUND_DOWN ? 1 : rounding == ROUND_UP ? 2 : rounding == ROUND_ZERO ? 3 : 0;
  __builtin_ia32_ldmxcsr(0x1f80 | field << 13);
#else
  uint64_t field = rounding == ROUND_UP ? 1 : rounding == ROUND_DOWN ? 2 : rounding == ROUND_ZERO ? 3 : 0;
  __asm__ volatile("msr fpcr, %0" : : "r"(field << 22));
#endif
}

#if defined(__AVX__) && defined(__FMA__)
// Doubles keep NaN payloads on a GPU as on x86, and both make 0xfff8000000000000 from an invalid operation. But a C
// compiler commutes and folds as if payloads did not matter, so the two engines would differ. These pin the order.
#define HOST_PINNED_DOUBLES
#ifdef __AVX512F__
typedef double HostDoubles VECTOR(8);
#define ENCODING "%{evex%} "
#else
typedef double HostDoubles VECTOR(4);
#define ENCODING "%{vex3%} "
#endif

// Even the assembler swaps operands, to shorten an instruction, unless it is told the encoding.
#define PINNED(suffix)                                                                                                 \
  switch (kind) {                                                                                                      \
  case HOST_ADD: __asm__(ENCODING "vadd" suffix " %2, %1, %0" : "=v"(c) : "v"(a), "v"(b)); break;                      \
  case HOST_SUBTRACT: __asm__("vsub" suffix " %2, %1, %0" : "=v"(c) : "v"(a), "v"(b)); break;                          \
  case HOST_MULTIPLY: __asm__(ENCODING "vmul" suffix " %2, %1, %0" : "=v"(c) : "v"(a), "v"(b)); break;                 \
  case HOST_DIVIDE: __asm__("vdiv" suffix " %2, %1, %0" : "=v"(c) : "v"(a), "v"(b)); break;                            \
  default: __asm__("vfmadd231" suffix " %2, %1, %0" : "+v"(c) : "v"(a), "v"(b)); break;                                \
  }

INLINE double isa_uniform_pinned(HostArithmetic kind, double a, double b, double c) {
  if (kind == HOST_ROOT) __asm__("vsqrtsd %1, %1, %0" : "=v"(c) : "v"(a));
  else PINNED("sd")
  return c;
}

INLINE HostDoubles host_pinned_part(HostArithmetic kind, HostDoubles a, HostDoubles b, HostDoubles c) {
  if (kind == HOST_ROOT) __asm__("vsqrtpd %1, %0" : "=v"(c) : "v"(a));
  else PINNED("pd")
  return c;
}
#undef PINNED
#undef ENCODING

#ifdef __AVX512F__
#define PART(x, i) __builtin_shufflevector(x, x, i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7)
#define EIGHT(i) host_pinned_part(kind, PART(a, i), PART(b, i), PART(c, i))
#else
#define PART(x, i) __builtin_shufflevector(x, x, i, i + 1, i + 2, i + 3)
#define FOUR(i) host_pinned_part(kind, PART(a, i), PART(b, i), PART(c, i))
#define EIGHT(i) __builtin_shufflevector(FOUR(i), FOUR(i + 4), 0, 1, 2, 3, 4, 5, 6, 7)
#endif
INLINE f64x32 isa_pinned(HostArithmetic kind, f64x32 a, f64x32 b, f64x32 c) {
  return JOIN_HALVES(__builtin_shufflevector(EIGHT(0), EIGHT(8), LANES_0_15),
                     __builtin_shufflevector(EIGHT(16), EIGHT(24), LANES_0_15));
}
#undef PART
#undef FOUR
#undef EIGHT

// fma.rm.f32 is inside every expf, so it must not cost a call.
#define HOST_FMA_DOWN
INLINE f32x32 host_fma_down(f32x32 a, f32x32 b, f32x32 c) {
#ifdef __AVX512F__
  enum { DOWN_WITHOUT_EXCEPTIONS = 9 };
  return JOIN_HALVES(
      __builtin_ia32_vfmaddps512_mask(LOW_HALF(a), LOW_HALF(b), LOW_HALF(c), 0xffff, DOWN_WITHOUT_EXCEPTIONS),
      __builtin_ia32_vfmaddps512_mask(HIGH_HALF(a), HIGH_HALF(b), HIGH_HALF(c), 0xffff, DOWN_WITHOUT_EXCEPTIONS));
#else
  // One block, so that the compiler can schedule nothing else between the two changes of mode.
  static const uint32_t down = 0x3f80, nearest = 0x1f80;
  typedef float Part VECTOR(8);
  union {
    f32x32 whole;
    Part part[4];
  } x = {a}, y = {b}, z = {c};
  __asm__("vldmxcsr %12\n\tvfmadd231ps %4, %8, %0\n\tvfmadd231ps %5, %9, %1\n\t"
          "vfmadd231ps %6, %10, %2\n\tvfmadd231ps %7, %11, %3\n\tvldmxcsr %13"
          : "+&x"(z.part[0]), "+&x"(z.part[1]), "+&x"(z.part[2]), "+&x"(z.part[3])
          : "x"(x.part[0]), "x"(x.part[1]), "x"(x.part[2]), "x"(x.part[3]), "x"(y.part[0]), "x"(y.part[1]),
            "x"(y.part[2]), "x"(y.part[3]), "m"(down), "m"(nearest));
  return z.whole;
#endif
}
#endif
