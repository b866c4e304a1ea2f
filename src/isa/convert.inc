// Conversions between integers and floats (PTX ISA 9.7.9.21). WIDTH is that of the source.

#ifndef ISA_CONVERT_ONCE
#define ISA_CONVERT_ONCE
// Finishes a directed rounding of `bits`, a magnitude that was cut towards zero.
#define DIRECT(bits, inexact, negative)                                                                                \
  ((mode & MODE_ROUNDING) == ROUND_ODD    ? SELECT(inexact, (bits) | 1, bits)                                          \
   : (mode & MODE_ROUNDING) == ROUND_UP   ? SELECT((inexact) & ~(negative), (bits) + 1, bits)                          \
   : (mode & MODE_ROUNDING) == ROUND_DOWN ? SELECT((inexact) & (negative), (bits) + 1, bits)                           \
                                          : (bits))
#endif

#define TO_FLOAT(width, precision)                                                                                     \
  INLINE U##width ISA(JOIN(JOIN(integer, WIDTH), _to_float##width))(U a, MODE) {                                       \
    F##width value = mode & MODE_SIGNED ? CONVERT(F##width, BITS(S, a)) : CONVERT(F##width, a);                        \
    if ((mode & MODE_ROUNDING) != ROUND_NEAREST && (precision) < WIDTH) {                                              \
      Mask negative = mode & MODE_SIGNED ? MASK(BITS(S, a) < 0) : 0;                                                   \
      U size = SELECT(negative, -a, a);                                                                                \
      U lost = size & SIZED(shift_right)(~(U)0, SIZED(leading_zeros)(size, 0) + (precision), 0);                       \
      U##width cut = BITS(U##width, CONVERT(F##width, size - lost));                                                   \
      value = BITS(F##width, DIRECT(cut, MASK(lost != 0), negative));                                                  \
      value = SELECT(negative, -value, value);                                                                         \
    }                                                                                                                  \
    if (mode & MODE_SATURATE) value = value < 1 ? (F##width)0 : (F##width)1;                                           \
    return BITS(U##width, value);                                                                                      \
  }
TO_FLOAT(32, 24)
TO_FLOAT(64, 53)
#undef TO_FLOAT

// Out of range saturates. NaN gives 0 from a single to a 32-bit integer, and otherwise the top bit alone.
#define TO_INTEGER(width)                                                                                              \
  INLINE U##width ISA(JOIN(JOIN(float, WIDTH), _to_integer##width))(U a, MODE) {                                       \
    const uint##width##_t top = (uint##width##_t)1 << ((width) - 1);                                                   \
    F value = SIZED(integral)(SIZED(operand)(a, mode), mode), half = (F)0x1p##width##f / 2;                            \
    F low = mode & MODE_SIGNED ? -half : (F)0, high = mode & MODE_SIGNED ? half : 2 * half;                            \
    F safe = value > low ? value : low;                                                                                \
    safe = value >= high ? (F)0 : safe;                                                                                \
    U##width result = mode & MODE_SIGNED ? BITS(U##width, CONVERT(S##width, safe)) : CONVERT(U##width, safe);          \
    result = SELECT(MASK(value >= high), (U##width)(mode & MODE_SIGNED ? top - 1 : top + (top - 1)), result);          \
    return SELECT(MASK(IS_NAN(value)), (U##width)(WIDTH == 32 && (width) == 32 ? 0 : top), result);                    \
  }
TO_INTEGER(32)
TO_INTEGER(64)
#undef TO_INTEGER
