// Single-precision arithmetic gives one canonical NaN on a GPU, and making the host's so would double the cost of every
// operation. So a register that holds only arithmetic results keeps whatever NaN the host made, and is put right where
// something looks at its bits.
#include "jit/plan.h"

static bool nan_is_made_by(IrOp op) {
  if (op >= OP_quick_divide && op <= OP_hyperbolic_tangent) return true;
  return op >= OP_float_add32 && op <= OP_float_round32 && ir_operations[op].result == CLASS_B32;
}

static bool passes_on(IrOp op) { return op == OP_move32 || op == OP_select32; }

bool nan_is_ignored_by(const Plan *plan, const IrInstruction *instruction) {
  IrOp op = instruction->op;
  if (passes_on(op)) return plan->registers[instruction->operands->index].raw_nan;
  return (nan_is_made_by(op) && !(instruction->mode & MODE_XOR_SIGN)) || op == OP_float_compare32 ||
         op == OP_float32_to_integer32 || op == OP_float32_to_integer64 || op == OP_float32_to_small;
}

Mode nan_mode(const Plan *plan, const IrInstruction *instruction) {
  bool raw = plan->registers[instruction->operands->index].raw_nan && nan_is_made_by(instruction->op);
  return instruction->mode | (raw ? MODE_RAW_NAN : 0);
}

// What a register may hold, as a set.
enum { HOLDS_ARITHMETIC = 1, HOLDS_EXACT_BITS = 2 };

static uint8_t result_holds(const uint8_t *holds, const IrInstruction *instruction) {
  if (!passes_on(instruction->op)) return nan_is_made_by(instruction->op) ? HOLDS_ARITHMETIC : HOLDS_EXACT_BITS;
  uint8_t set = 0;
  for (uint32_t s = 0; s < LESSER(instruction->source_count, 2); s++) {
    const IrOperand *source = &ir_sources(instruction)[s];
    if (source->kind == OPERAND_REGISTER) set |= holds[source->index];
    else if ((source->value & 0x7fffffff) > 0x7f800000) set |= HOLDS_EXACT_BITS;
  }
  return set;
}

void nan_find_raw(Plan *plan) {
  const IrFunction *code = &plan->program->code;
  const uint8_t *holds = ir_propagate_sets(&plan->arena, code, result_holds);
  for (uint32_t r = 0; r < code->registers.count; r++) plan->registers[r].raw_nan = holds[r] == HOLDS_ARITHMETIC;
}
