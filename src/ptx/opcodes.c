// The opcode table: every PTX instruction form that Heddle runs. PtxOpcode explains the columns.
#include "ptx/parser.h"

#define SIGNED "s16|s32|s64"
#define INTEGER "u16|u32|u64|" SIGNED
#define WORD_INTEGER "u32|u64|s32|s64"
#define RAW "b16|b32|b64"
#define ANY RAW "|" INTEGER "|f32|f64"
#define STORED "b8|u8|s8|f16|f16x2|bf16|bf16x2|" ANY
#define NUMBER "u8|s8|f16|bf16|f32|f64|" INTEGER
#define ROUNDED "rn|rz|rm|rp"
#define ORDER "=-|lt|eq|le|gt|ne|ge"
#define UNSIGNED_ORDER "=-|lo|-|ls|hi|-|hs"
#define FLOAT_ORDER ORDER "|num|nan|ltu|equ|leu|gtu|neu|geu"
#define COMBINED " and|or|xor? "
#define SCOPE "cta|cluster|gpu|sys"
#define EVICTION                                                                                                       \
  " L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate?"                              \
  " L2::evict_normal|L2::evict_first|L2::evict_last? L2::cache_hint? v2|v4|v8? "
#define ATOMIC "relaxed|acquire|release|acq_rel? " SCOPE "? global|shared|shared::cta? L2::cache_hint? "
#define ATOMIC_UPDATE "=add|min|max|and|or|xor|inc|dec"
#define WINDOW "global|const|shared|shared::cta|local|param|param::entry"

// clang-format off
#define FLOAT_ARITHMETIC(name, op)                                                                                     \
  {name, "ftz? sat? f32", "ttt", op, .mode = MODE_FUSABLE},                                                            \
  {name, "f64", "ttt", op, .mode = MODE_FUSABLE},                                                                      \
  {name, ROUNDED " ftz? sat? f32", "ttt", op},                                                                         \
  {name, ROUNDED " f64", "ttt", op}
#define EXTREME(name, integer_op, float_op)                                                                            \
  {name, INTEGER, "tTT", integer_op},                                                                                  \
  {name, "ftz? f32", "ttt/t", float_op, lower_extreme},                                                                \
  {name, "ftz? NaN f32", "ttt/t", float_op, lower_extreme, .architecture = 80},                                        \
  {name, "ftz? NaN? xorsign abs f32", "ttt", float_op, .architecture = 86},                                            \
  {name, "ftz? NaN? abs f32", "tttt", float_op, lower_extreme, .architecture = 100},                                   \
  {name, "f64", "ttt", float_op}
#define BARRIER(name, aligned)                                                                                         \
  {name, "cta? =sync|arrive" aligned, "u/u", OP_BARRIER, lower_barrier},                                               \
  {name, "cta? red =-|-|popc" aligned " u32", "tuu/u", OP_BARRIER, lower_barrier},                                     \
  {name, "cta? red =-|-|-|and|or" aligned " pred", "tuu/u", OP_BARRIER, lower_barrier}

const PtxOpcode ptx_opcodes[] = {
    // 9.7.1 and 9.7.2: integers
    {"add", INTEGER, "ttt", OP_add32},
    {"add", "sat s32", "ttt", OP_add_saturate},
    {"add", "cc " WORD_INTEGER, "ttt", OP_add32, lower_carry},
    {"addc", "cc? " WORD_INTEGER, "ttt", OP_add32, lower_carry},
    {"sub", INTEGER, "ttt", OP_subtract32},
    {"sub", "sat s32", "ttt", OP_subtract_saturate},
    {"sub", "cc " WORD_INTEGER, "ttt", OP_subtract32, lower_carry},
    {"subc", "cc? " WORD_INTEGER, "ttt", OP_subtract32, lower_carry},
    {"mul", "lo " INTEGER, "ttt", OP_multiply32},
    {"mul", "hi " WORD_INTEGER, "ttt", OP_multiply_high32},
    {"mul", "hi u16|s16", "tTT", OP_multiply32, lower_narrow_product},
    {"mul", "wide u16|s16", "wTT", OP_multiply32},
    {"mul", "wide u32|s32", "wtt", OP_multiply_wide},
    {"mad", "lo " INTEGER, "tttt", OP_multiply_add32},
    {"mad", "hi " WORD_INTEGER, "tttt", OP_multiply_high32, lower_then_add},
    {"mad", "hi sat s32", "tttt", OP_multiply_high32, lower_then_add},
    {"mad", "hi u16|s16", "tTTt", OP_multiply32, lower_narrow_product},
    {"mad", "wide u16|s16", "wTTw", OP_multiply_add32},
    {"mad", "wide u32|s32", "wttw", OP_multiply_wide, lower_then_add},
    {"mad", "lo cc " WORD_INTEGER, "tttt", OP_multiply32, lower_carry},
    {"mad", "hi cc " WORD_INTEGER, "tttt", OP_multiply_high32, lower_carry},
    {"madc", "lo cc? " WORD_INTEGER, "tttt", OP_multiply32, lower_carry},
    {"madc", "hi cc? " WORD_INTEGER, "tttt", OP_multiply_high32, lower_carry},
    {"mul24", "=lo|hi u32|s32", "ttt", OP_multiply24},
    {"mad24", "=lo|hi u32|s32", "tttt", OP_multiply24, lower_then_add},
    {"mad24", "=-|hi sat s32", "tttt", OP_multiply24, lower_then_add},
    {"sad", INTEGER, "tTTt", OP_distance_add32},
    {"div", INTEGER, "tTT", OP_divide32},
    {"rem", INTEGER, "tTT", OP_remainder32},
    {"abs", SIGNED, "tT", OP_absolute32},
    {"neg", SIGNED, "tt", OP_negate32},
    EXTREME("min", OP_minimum32, OP_float_minimum32),
    EXTREME("max", OP_maximum32, OP_float_maximum32),
    {"popc", "b32|b64", "ut", OP_population32},
    {"clz", "b32|b64", "ut", OP_leading_zeros32},
    {"bfind", "=-|shiftamt? " WORD_INTEGER, "ut", OP_find_bit32},
    {"fns", "b32", "tttt", OP_find_nth},
    {"brev", "b32|b64", "tt", OP_reverse32},
    {"bfe", WORD_INTEGER, "ttuu", OP_extract_field32},
    {"bfi", "b32|b64", "tttuu", OP_insert_field32},
    {"szext", "clamp|wrap u32|s32", "ttu", OP_extend_field},
    {"bmsk", "clamp|wrap b32", "ttt", OP_bit_mask},
    {"dp4a", "u32|s32 =u32|-|-|-|s32", "uuuu", OP_dot_product},
    {"dp2a", "=lo|-|hi u32|s32 =u32|-|-|-|s32", "uuuu", OP_dot_product, .mode = DOT_PAIR},

    // 9.7.3: floating point. An exactly rounded result is inside the bound of every .approx and .full form.
    FLOAT_ARITHMETIC("add", OP_float_add32),
    FLOAT_ARITHMETIC("sub", OP_float_subtract32),
    FLOAT_ARITHMETIC("mul", OP_float_multiply32),
    {"fma", ROUNDED " ftz? sat? f32", "tttt", OP_float_fma32},
    {"fma", ROUNDED " f64", "tttt", OP_float_fma32},
    {"mad", ROUNDED " ftz? sat? f32", "tttt", OP_float_fma32},
    {"mad", ROUNDED " f64", "tttt", OP_float_fma32},
    {"div", ROUNDED "|full ftz? f32", "ttt", OP_float_divide32},
    {"div", "approx ftz? f32", "ttt", OP_quick_divide},
    {"div", ROUNDED " f64", "ttt", OP_float_divide32},
    {"rcp", ROUNDED "|approx ftz? f32", "tt", OP_float_reciprocal32},
    {"rcp", ROUNDED " ftz? f64", "tt", OP_float_reciprocal32},
    {"rcp", "approx ftz f64", "tt", OP_coarse_reciprocal},
    {"sqrt", ROUNDED "|approx ftz? f32", "tt", OP_float_root32},
    {"sqrt", ROUNDED " f64", "tt", OP_float_root32},
    {"rsqrt", "approx ftz f64", "tt", OP_coarse_inverse_root},
    {"rsqrt", "approx ftz? f32|f64", "tt", OP_float_inverse_root32},
    {"abs", "ftz? f32|f64", "tt", OP_float_absolute32},
    {"neg", "ftz? f32|f64", "tt", OP_float_negate32},
    {"copysign", "f32|f64", "ttt", OP_copy_sign32},
    {"testp", "=finite|infinite|number|notanumber|normal|subnormal f32|f64", "pt", OP_float_test32},
    {"ex2", "approx ftz? f32", "tt", OP_exponential},
    {"lg2", "approx ftz? f32", "tt", OP_logarithm},
    {"sin", "approx ftz? f32", "tt", OP_sine},
    {"cos", "approx ftz? f32", "tt", OP_cosine},
    {"tanh", "approx f32", "tt", OP_hyperbolic_tangent, .architecture = 75},

    // 9.7.6: comparison and selection
    {"setp", ORDER COMBINED RAW "|" INTEGER, "pTT/p", OP_compare32, lower_compare},
    {"setp", UNSIGNED_ORDER COMBINED "u16|u32|u64", "pTT/p", OP_compare32, lower_compare},
    {"setp", FLOAT_ORDER COMBINED "ftz? f32|f64", "ptt/p", OP_float_compare32, lower_compare},
    {"set", ORDER COMBINED "u32|s32|f32 " RAW "|" INTEGER, "tSS/p", OP_compare32, lower_compare},
    {"set", UNSIGNED_ORDER COMBINED "u32|s32|f32 u16|u32|u64", "tSS/p", OP_compare32, lower_compare},
    {"set", FLOAT_ORDER COMBINED "ftz? u32|s32|f32 f32|f64", "tss/p", OP_float_compare32, lower_compare},
    {"selp", ANY, "tttp", OP_select32},
    {"slct", "ftz? " ANY " s32|f32", "ttts", OP_select32, lower_select_by_sign},

    // 9.7.8: logic and shifts
    {"and", RAW, "ttt", OP_and32},
    {"or", RAW, "ttt", OP_or32},
    {"xor", RAW, "ttt", OP_xor32},
    {"not", RAW, "tt", OP_not32},
    {"and", "pred", "ttt", OP_and_predicate},
    {"or", "pred", "ttt", OP_or_predicate},
    {"xor", "pred", "ttt", OP_xor_predicate},
    {"not", "pred", "tt", OP_not_predicate},
    {"cnot", RAW, "tT", OP_logical_not32},
    {"lop3", "or|and? b32", "ttttt/p", OP_truth_table, lower_truth_table},
    {"shf", "=l|r clamp|wrap b32", "tttu", OP_funnel_shift},
    {"shl", RAW, "ttu", OP_shift_left32},
    {"shr", RAW "|" INTEGER, "tTu", OP_shift_right32},

    // 9.7.9: data movement and conversion
    {"mov", "v2|v4? pred|f16|f16x2|" ANY, "tt", OP_move32, lower_move},
    {"prmt", "b32 =-|f4e|b4e|rc8|ecl|ecr|rc16?", "tttt", OP_permute},
    {"shfl", "sync =up|down|bfly|idx b32", "ttttt", OP_SHUFFLE, lower_shuffle},
    {"ld", "weak|volatile|relaxed|acquire? mmio? " SCOPE "? " WINDOW "|param::func? ca|cg|cs|lu|cv? nc? "
           "L2::64B|L2::128B|L2::256B?" EVICTION STORED, "tt/t", OP_LOAD, lower_load},
    {"ldu", "global? v2|v4? " STORED, "tt", OP_LOAD, lower_load},
    {"st", "weak|volatile|relaxed|release? mmio? " SCOPE "? global|shared|shared::cta|local|param|param::func? "
           "wb|cg|cs|wt?" EVICTION STORED, "tt/t", OP_STORE, lower_store},
    {"prefetch", "global|local? L1|L2|L2::evict_last|L2::evict_normal", "t", OP_NOTHING, lower_nothing},
    {"prefetchu", "L1", "t", OP_NOTHING, lower_nothing},
    {"isspacep", WINDOW, "pt", OP_NOTHING, lower_isspacep},
    {"cvta", "to? " WINDOW " u64", "tt", OP_NOTHING, lower_cvta},
    {"cvt", ROUNDED "|rni|rzi|rmi|rpi? ftz? sat? " NUMBER " " NUMBER, "ts", OP_NOTHING, lower_convert},
    {"cvt", "rn|rz relu? satfinite? f16|bf16 f32", "ts", OP_NOTHING, lower_convert, .architecture = 80},
    {"cvt", "rn|rz relu? satfinite? f16x2|bf16x2 f32", "tss", OP_NOTHING, lower_convert, .architecture = 80},
    {"cvt", "rna|rn|rz relu? satfinite? tf32 f32", "ts", OP_NOTHING, lower_convert, .architecture = 80},

    // 9.7.12: control flow
    {"bra", "uni?", "t", OP_JUMP, lower_branch},
    {"brx", "idx uni?", "ut", OP_BRANCH, lower_indexed_branch},
    {"call", "uni?", "t/ttt", OP_CALL, lower_call},
    {"ret", "uni?", "", OP_RETURN, lower_return},
    {"exit", "", "", OP_EXIT, lower_return},

    // 9.7.13: synchronisation
    BARRIER("bar", ""),
    BARRIER("barrier", " aligned?"),
    {"bar", "warp sync", "u", OP_WARP_SYNC, lower_effect},
    {"membar", "cta", "", OP_FENCE, lower_effect, FENCE_BLOCK},
    {"membar", "gl|sys", "", OP_FENCE, lower_effect, FENCE_DEVICE},
    {"fence", "sc|acq_rel|acquire|release? cta", "", OP_FENCE, lower_effect, FENCE_BLOCK},
    {"fence", "sc|acq_rel|acquire|release? cluster|gpu|sys", "", OP_FENCE, lower_effect, FENCE_DEVICE},
    {"atom", ATOMIC ATOMIC_UPDATE "|exch b32|b64|" WORD_INTEGER, "ttt/t", OP_ATOMIC, lower_atomic},
    {"atom", ATOMIC "cas " RAW, "tttt", OP_ATOMIC, lower_atomic, ATOMIC_COMPARE_SWAP},
    {"atom", ATOMIC "add f32|f64", "ttt/t", OP_ATOMIC, lower_atomic, MODE_FLOAT},
    {"red", ATOMIC ATOMIC_UPDATE " b32|b64|" WORD_INTEGER, "tt/t", OP_ATOMIC, lower_atomic},
    {"red", ATOMIC "add f32|f64", "tt/t", OP_ATOMIC, lower_atomic, MODE_FLOAT},
    {"vote", "sync =all|any|uni pred", "tpu", OP_VOTE, lower_vote},
    {"vote", "sync ballot b32", "tpu", OP_VOTE, lower_vote, VOTE_BALLOT},
    {"griddepcontrol", "launch_dependents|wait", "", OP_NOTHING, lower_nothing, .architecture = 90}, // no overlap
    {"activemask", "b32", "t", OP_ACTIVE_MASK, lower_vote},

    // 9.7.19: miscellaneous. With no debugger attached, a breakpoint is a trap.
    {"trap", "", "", OP_SERVICE, lower_service, SERVICE_TRAP},
    {"brkpt", "", "", OP_SERVICE, lower_service, SERVICE_TRAP},
    {"nanosleep", "u32", "t", OP_SERVICE, lower_service, SERVICE_SLEEP},
    {"pmevent", "mask?", "u", OP_NOTHING, lower_nothing},
    {0},
};
