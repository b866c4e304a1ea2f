#include "ir/ir.h"

#include <string.h>

#define PREDICATE CLASS_PREDICATE
#define B32 CLASS_B32
#define B64 CLASS_B64
#define ROW(name, unit, result, ...) {name, unit, sizeof((IrClass[]){__VA_ARGS__}), result, {__VA_ARGS__}},
const IrOperation ir_operations[OP_PURE_COUNT] = {
#define OPERATION(name, unit, ...) ROW(#name, UNIT_##unit, __VA_ARGS__)
#include "isa/operations.def"
};

IrOperand ir_new_register(Arena *arena, IrFunction *function, IrClass class) {
  PUSH(arena, function->registers, class);
  return (IrOperand){OPERAND_REGISTER, class, function->registers.count - 1, 0};
}

uint32_t ir_new_block(Arena *arena, IrFunction *function) {
  PUSH(arena, function->blocks, {.next = {IR_NONE, IR_NONE}, .loop_head = IR_NONE});
  return function->blocks.count - 1;
}

IrInstruction ir_make(Arena *arena, const IrInstruction *like, IrOp op, Mode mode, uint32_t result_count,
                      uint32_t operand_count, const IrOperand *operands) {
  IrOperand *copy = NEW(arena, IrOperand, operand_count);
  if (operand_count) memcpy(copy, operands, operand_count * sizeof *copy);
  return (IrInstruction){.op = op,
                         .result_count = (uint8_t)result_count,
                         .source_count = (uint8_t)(operand_count - result_count),
                         .mode = mode,
                         .line = like->line,
                         .operands = copy,
                         .source = like->source};
}

bool ir_is_removable(const IrInstruction *instruction) {
  // ptxas drops an unused plain load too, so a card would not fault on it.
  return instruction->op < OP_LOAD || (instruction->op == OP_LOAD && !(instruction->mode & MODE_ORDERED));
}

IndexList *ir_predecessors(Arena *arena, const IrFunction *function) {
  IndexList *predecessors = NEW(arena, IndexList, function->blocks.count);
  for (uint32_t b = 0; b < function->blocks.count; b++) {
    const IrBlock *block = &function->blocks.items[b];
    for (uint32_t s = 0; s < ir_successor_count(block); s++) PUSH(arena, predecessors[block->next[s]], b);
  }
  return predecessors;
}

uint32_t *ir_count_definitions(Arena *arena, const IrFunction *function) {
  uint32_t *counts = NEW(arena, uint32_t, function->registers.count);
  EACH (block, function->blocks)
    EACH (instruction, block->code)
      for (uint32_t r = 0; r < instruction->result_count; r++) counts[instruction->operands[r].index]++;
  return counts;
}

uint8_t *ir_propagate_sets(Arena *arena, const IrFunction *function,
                           uint8_t (*result_set)(const uint8_t *sets, const IrInstruction *instruction)) {
  uint8_t *sets = NEW(arena, uint8_t, function->registers.count);
  for (bool changed = true; changed;) {
    changed = false;
    EACH (block, function->blocks)
      EACH (instruction, block->code)
        for (uint32_t r = 0; r < instruction->result_count; r++) {
          uint8_t *set = &sets[instruction->operands[r].index], more = result_set(sets, instruction);
          changed |= (more & ~*set) != 0;
          *set |= more;
        }
  }
  return sets;
}
