// One instantiation of every family; see semantics.h. The sized families come once for each WIDTH, with U, S and F
// as its unsigned, signed and floating types, and SIZED(name) as the name with the width appended.
#define SIZED(name) ISA(JOIN(name, WIDTH))
#define U JOIN(U, WIDTH)
#define S JOIN(S, WIDTH)
#define F JOIN(F, WIDTH)
#define WORD JOIN(JOIN(uint, WIDTH), _t)
#define SIGN_BIT ((WORD)1 << (WIDTH - 1))
#define FRACTION_BITS (WIDTH == 32 ? 23 : 52)
#define SMALLEST_NORMAL ((WORD)1 << FRACTION_BITS)
#define INFINITY_BITS (SIGN_BIT - SMALLEST_NORMAL)

// clang-format off
#define WIDTH 32
#include "isa/integer.inc"
#include "isa/bits.inc"
#include "isa/float.inc"
#include "isa/convert.inc"
#undef WIDTH
#define WIDTH 64
#include "isa/integer.inc"
#include "isa/bits.inc"
#include "isa/float.inc"
#include "isa/convert.inc"
#undef WIDTH
#include "isa/words.inc"
#include "isa/formats.inc"
#include "isa/approximate.inc"
// clang-format on

#undef SIZED
#undef U
#undef S
#undef F
#undef WORD
#undef SIGN_BIT
#undef FRACTION_BITS
#undef SMALLEST_NORMAL
#undef INFINITY_BITS
#undef ISA
#undef LANE_COUNT
#undef U32
#undef S32
#undef F32
#undef U64
#undef S64
#undef F64
#undef CONVERT
#undef MASK
#undef SELECT
#undef LANE
