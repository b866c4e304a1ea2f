// What each pure operation computes. Every family is written once and instantiated twice: isa_NAME works on a whole
// warp, and isa_uniform_NAME on the one value that all lanes share. Operands and results are raw bits.
//
// The families see these names:
//   U32, S32, F32, U64, S64, F64   the value types
//   CONVERT(Type, x)               a numeric conversion
//   MASK(comparison)               a comparison as a predicate
//   SELECT(mask, a, b)             a where the predicate holds, else b
//   LANE(x, lane), LANE_COUNT      one lane, for the few operations with no vector form
//   ISA(name)                      the name in this instantiation
#pragma once
#include "isa/host_float.h"
#include "isa/mode.h"

#define MODE [[maybe_unused]] Mode mode
#define IS_NAN(x) ((x) != (x))
#define EACH_LANE(lane) for (int lane = 0; (lane) < LANE_COUNT; (lane)++)

#define ISA(name) JOIN(isa_uniform_, name)
#define LANE_COUNT 1
#define U32 uint32_t
#define S32 int32_t
#define F32 float
#define U64 uint64_t
#define S64 int64_t
#define F64 double
#define CONVERT(Type, x) ((Type)(x))
#define MASK(comparison) ((comparison) ? ALL_LANES : 0)
#define SELECT(mask, a, b) ((mask) ? (a) : (b))
#define LANE(x, lane) (x)
#include "isa/families.inc"

#define ISA(name) JOIN(isa_, name)
#define LANE_COUNT 32
#define U32 u32x32
#define S32 s32x32
#define F32 f32x32
#define U64 u64x32
#define S64 s64x32
#define F64 f64x32
#define CONVERT(Type, x) __builtin_convertvector(x, Type)
#define MASK LANES_MASK
#define SELECT LANES_SELECT
#define LANE(x, lane) (x)[lane]
#include "isa/families.inc"

#undef MODE
