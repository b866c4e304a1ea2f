// What compiled code saves when a warp suspends or is handed over, and where.
#include <string.h>

#include "jit/plan.h"

IndexList keep_live_at(const IrProgram *program, Arena *arena, uint32_t index, uint32_t pc) {
  const IrBlock *block = &program->code.blocks.items[index];
  bool *live = NEW(arena, bool, program->code.registers.count);
  for (uint32_t s = 0; s < ir_successor_count(block); s++)
    EACH (r, program->code.blocks.items[block->next[s]].live) live[*r] = true;
  for (uint32_t at = block->first + block->code.count; at-- > pc;) {
    const IrInstruction *instruction = &program->instructions[at];
    for (uint32_t o = 0; o < instruction->result_count + instruction->source_count; o++)
      if (instruction->operands[o].kind == OPERAND_REGISTER)
        live[instruction->operands[o].index] = o >= instruction->result_count;
  }
  IndexList list = {0};
  for (uint32_t r = 0; r < program->code.registers.count; r++)
    if (live[r]) PUSH(arena, list, r);
  return list;
}

// Lays out the variables of the chosen registers from `size` on, vectors first. Returns the new size.
static uint32_t lay_out(Plan *plan, const bool *chosen, uint32_t *offsets, uint32_t size) {
  for (int scalars = 0; scalars < 2; scalars++)
    for (uint32_t r = 0; r < plan->program->code.registers.count; r++) {
      Pattern *pattern = &plan->registers[r].pattern;
      for (uint32_t c = 0; pattern->base && (!chosen || chosen[r]) && c <= pattern->term_count; c++) {
        const Node *node = *pattern_component(pattern, c);
        if (!node_is_variable(node) || scalars != (node->uniform || node->key.class == CLASS_PREDICATE)) continue;
        offsets[node->key.value] = size;
        size += scalars ? 8 : ir_class_bytes(node->key.class);
      }
    }
  return (uint32_t)align_up(size, alignof(Lanes));
}

// A register is dirty where it may have been written since the warp last resumed. The others are still as saved.
static void find_dirty(Plan *plan, Arena *scratch, const bool *kept) {
  const IrProgram *program = plan->program;
  uint32_t *bit = NEW(scratch, uint32_t, program->code.registers.count), count = 0;
  for (uint32_t r = 0; r < program->code.registers.count; r++) bit[r] = kept[r] ? count++ : IR_NONE;
  size_t words = count / 64 + 1;
  uint64_t *dirty = NEW(scratch, uint64_t, words * program->code.blocks.count); // at the end of each block
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t b = program->entry; b < program->exit; b++) {
      const IrBlock *block = &program->code.blocks.items[b];
      uint64_t *own = dirty + b * words;
      EACH (instruction, block->code)
        for (uint32_t r = 0; r < instruction->result_count; r++) {
          uint32_t index = bit[instruction->operands[r].index];
          if (index != IR_NONE) own[index / 64] |= 1ULL << index % 64;
        }
      for (uint32_t s = 0; s < ir_successor_count(block) && ir_terminator(block)->op != OP_BARRIER; s++)
        for (size_t w = 0; w < words; w++) {
          changed |= block->next[s] <= b && own[w] & ~dirty[block->next[s] * words + w];
          dirty[block->next[s] * words + w] |= own[w];
        }
    }
  }
  for (uint32_t b = program->entry; b < program->exit; b++) {
    const IrBlock *block = &program->code.blocks.items[b];
    if (!flow_suspends(ir_terminator(block))) continue;
    EACH (r, program->code.blocks.items[block->next[0]].live)
      if (dirty[b * words + bit[*r] / 64] >> bit[*r] % 64 & 1) PUSH(&plan->arena, plan->blocks[b].dirty, *r);
  }
}

void keep_assign(Plan *plan) {
  const IrProgram *program = plan->program;
  Arena scratch = {0};
  bool *kept = NEW(&scratch, bool, program->code.registers.count);
  uint32_t most_parked = 0;
  for (uint32_t b = program->entry; b < program->exit; b++) {
    const IrBlock *block = &program->code.blocks.items[b];
    most_parked = GREATER(most_parked, plan->blocks[b].parked.count);
    if (flow_suspends(ir_terminator(block)))
      EACH (r, program->code.blocks.items[block->next[0]].live) kept[*r] = true;
  }
  plan->kept_offsets = NEW(&plan->arena, uint32_t, program->code.registers.count *PATTERN_COMPONENTS);
  plan->spill_offsets = NEW(&plan->arena, uint32_t, program->code.registers.count *PATTERN_COMPONENTS);
  plan->kept_size = lay_out(plan, kept, plan->kept_offsets, 0);
  plan->spill_size =
      lay_out(plan, NULL, plan->spill_offsets, (uint32_t)align_up(most_parked * sizeof(Mask), alignof(Lanes)));
  find_dirty(plan, &scratch, kept);
  arena_free(&scratch);
}
