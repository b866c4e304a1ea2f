// Address-space inference. A -G build reaches even its own variables through generic addresses.
#include "ir/passes.h"
#include "isa/memory.h"

// What a 64-bit register may hold, as a set.
enum { HOLDS_SHARED = 1, HOLDS_LOCAL = 2, HOLDS_OTHER = 4 };

static uint8_t holds(const uint8_t *registers, const IrOperand *operand) {
  if (operand->kind == OPERAND_REGISTER) return registers[operand->index];
  return operand->value == SHARED_APERTURE  ? HOLDS_SHARED
         : operand->value == LOCAL_APERTURE ? HOLDS_LOCAL
                                            : HOLDS_OTHER;
}

static uint8_t result_holds(const uint8_t *registers, const IrInstruction *instruction) {
  const IrOperand *sources = ir_sources(instruction);
  if (instruction->op == OP_move64) return holds(registers, sources);
  if (instruction->op != OP_select64 && instruction->op != OP_add64) return HOLDS_OTHER;
  uint8_t a = holds(registers, &sources[0]), b = holds(registers, &sources[1]);
  if (instruction->op == OP_select64) return a | b;
  // A pointer plus a number is that pointer's kind.
  if (!a || !b) return 0;
  return a == HOLDS_OTHER ? b : b == HOLDS_OTHER ? a : HOLDS_SHARED | HOLDS_LOCAL | HOLDS_OTHER;
}

static Mode inferred_space(const uint8_t *registers, const IrInstruction *instruction) {
  if (!ir_is_access(instruction->op) || (instruction->mode & MODE_SPACE) != SPACE_GENERIC) return SPACE_GENERIC;
  uint8_t set = holds(registers, ir_sources(instruction));
  if (set == HOLDS_SHARED) return SPACE_SHARED;
  return set == HOLDS_LOCAL && instruction->op != OP_ATOMIC ? SPACE_LOCAL : SPACE_GENERIC;
}

void ir_infer_spaces(Arena *arena, IrFunction *function) {
  Arena scratch = {0};
  const uint8_t *registers = ir_propagate_sets(&scratch, function, result_holds);
  EACH (block, function->blocks) {
    bool changes = false;
    EACH (instruction, block->code) changes |= inferred_space(registers, instruction) != SPACE_GENERIC;
    if (!changes) continue;
    IrBlock old = *block;
    block->code = (typeof(block->code)){0};
    EACH (instruction, old.code) {
      Mode space = inferred_space(registers, instruction);
      if (space != SPACE_GENERIC) {
        IrOperand offset = ir_new_register(arena, function, CLASS_B32), *address = ir_sources(instruction);
        PUSH(arena, block->code, ir_make(arena, instruction, OP_narrow, 0, 1, IR_OPERANDS(offset, *address)));
        *address = offset;
        instruction->mode |= space;
      }
      PUSH(arena, block->code, *instruction);
    }
  }
  arena_free(&scratch);
}
