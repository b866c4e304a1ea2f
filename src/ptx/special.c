// Special registers (PTX ISA 10).
#include "ptx/parser.h"

typedef enum { READS_SPECIAL, READS_SERVICE, READS_HIGH_SERVICE, READS_LANE_MASK, READS_NOTHING } Reading;

static const struct {
  const char *name; // a family of x, y and z ends in a dot; an unsupported one is any name that starts so
  Reading reading;
  uint32_t which;
} registers[] = {
    {"%tid.", READS_SPECIAL, SPECIAL_THREAD_X},
    {"%ntid.", READS_SPECIAL, SPECIAL_THREADS_X},
    {"%ctaid.", READS_SPECIAL, SPECIAL_BLOCK_X},
    {"%nctaid.", READS_SPECIAL, SPECIAL_BLOCKS_X},
    {"%laneid", READS_SPECIAL, SPECIAL_LANE},
    {"%warpid", READS_SPECIAL, SPECIAL_WARP},
    {"%nwarpid", READS_SPECIAL, SPECIAL_RESIDENT_WARPS},
    {"%smid", READS_SPECIAL, SPECIAL_MULTIPROCESSOR},
    {"%nsmid", READS_SPECIAL, SPECIAL_MULTIPROCESSORS},
    {"%gridid", READS_SPECIAL, SPECIAL_GRID},
    {"%dynamic_smem_size", READS_SPECIAL, SPECIAL_DYNAMIC_SHARED},
    {"%total_smem_size", READS_SPECIAL, SPECIAL_TOTAL_SHARED},
    {"%lanemask_eq", READS_LANE_MASK, COMPARE_EQUAL},
    {"%lanemask_lt", READS_LANE_MASK, COMPARE_LESS},
    {"%lanemask_le", READS_LANE_MASK, COMPARE_LESS | COMPARE_EQUAL},
    {"%lanemask_gt", READS_LANE_MASK, COMPARE_GREATER},
    {"%lanemask_ge", READS_LANE_MASK, COMPARE_GREATER | COMPARE_EQUAL},
    {"%clock", READS_SERVICE, SERVICE_CLOCK},
    {"%clock64", READS_SERVICE, SERVICE_CLOCK},
    {"%clock_hi", READS_HIGH_SERVICE, SERVICE_CLOCK},
    {"%globaltimer", READS_SERVICE, SERVICE_TIME},
    {"%globaltimer_lo", READS_SERVICE, SERVICE_TIME},
    {"%globaltimer_hi", READS_HIGH_SERVICE, SERVICE_TIME},
    {"%cluster", READS_NOTHING},
    {"%nclusterid", READS_NOTHING},
    {"%is_explicit_cluster", READS_NOTHING},
    {"%envreg", READS_NOTHING},
    {"%pm", READS_NOTHING},
    {"%reserved_smem", READS_NOTHING},
    {"%aggr_smem_size", READS_NOTHING},
    {"%current_graph_exec", READS_NOTHING},
};

static IrOperand read_state(Parser *parser, IrOp op, uint32_t which) {
  IrOperand value = emit_register(parser, op == OP_SERVICE ? CLASS_B64 : CLASS_B32);
  emit(parser, op, 0, 1, 1, &value)->offset = which;
  return value;
}

static IrOperand lane_mask(Parser *parser, uint32_t relations) {
  bool less = relations & COMPARE_LESS;
  if (less) relations ^= COMPARE_UNEQUAL | COMPARE_EQUAL;
  uint32_t in_lane0 = (relations & COMPARE_GREATER ? ~1U : 0) | (relations & COMPARE_EQUAL ? 1 : 0);
  IrOperand mask = VALUE(OP_shift_left32, 0, B32(in_lane0), read_state(parser, OP_SPECIAL, SPECIAL_LANE));
  return less ? VALUE(OP_not32, 0, mask) : mask;
}

bool emit_special(Parser *parser, Token name, IrOperand *value) {
  for (size_t r = 0; r < COUNT(registers); r++) {
    size_t length = strlen(registers[r].name);
    if (name.length < length || memcmp(name.text, registers[r].name, length) != 0) continue;
    bool family = registers[r].name[length - 1] == '.';
    uint32_t axis = family ? (uint32_t)(name.text[name.length - 1] - 'x') : 0, which = registers[r].which + axis;
    if (registers[r].reading != READS_NOTHING && (name.length != length + family || axis > 2)) continue;
    switch (registers[r].reading) {
    case READS_SPECIAL: *value = read_state(parser, OP_SPECIAL, which); break;
    case READS_SERVICE: *value = read_state(parser, OP_SERVICE, which); break;
    case READS_HIGH_SERVICE: *value = VALUE(OP_high_word, 0, read_state(parser, OP_SERVICE, which)); break;
    case READS_LANE_MASK: *value = lane_mask(parser, which); break;
    case READS_NOTHING:
      emit_unsupported(parser, "the special register %.*s is not supported", TOKEN_TEXT(name));
      *value = token_is(name, "%is_explicit_cluster") ? ir_constant(CLASS_PREDICATE, 0) : B32(0);
    }
    return true;
  }
  return false;
}
