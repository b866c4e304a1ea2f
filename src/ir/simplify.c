// Removal of what can never run or is never used.
#include "ir/passes.h"

// The edges into each block from reachable blocks. The entry has one from outside.
static uint32_t *count_entries(Arena *scratch, const IrFunction *function) {
  uint32_t *entries = NEW(scratch, uint32_t, function->blocks.count);
  IndexList open = {0};
  entries[0] = 1;
  PUSH(scratch, open, 0);
  while (open.count) {
    const IrBlock *block = &function->blocks.items[open.items[--open.count]];
    for (uint32_t s = 0; s < ir_successor_count(block); s++)
      if (entries[block->next[s]]++ == 0) PUSH(scratch, open, block->next[s]);
  }
  return entries;
}

static bool only_jumps(const IrBlock *block) {
  return block->code.count == 1 && block->code.items->op == OP_JUMP && !block->code.items->weight;
}

// Sends edges past blocks that do nothing. A call keeps its own landing block.
static void thread_jumps(IrFunction *function) {
  enum { LONGEST_CHAIN = 16 };
  EACH (block, function->blocks)
    for (uint32_t s = 0; s < ir_successor_count(block) && ir_terminator(block)->op != OP_CALL; s++)
      for (int hop = 0; hop < LONGEST_CHAIN && only_jumps(&function->blocks.items[block->next[s]]); hop++)
        block->next[s] = function->blocks.items[block->next[s]].next[0];
}

void ir_simplify_flow(Arena *arena, IrFunction *function) {
  Arena scratch = {0};
  thread_jumps(function);
  uint32_t *entries = count_entries(&scratch, function), *renumbered = NEW(&scratch, uint32_t, function->blocks.count);
  IrBlock *blocks = function->blocks.items;
  uint32_t kept = 0;
  for (uint32_t b = 0; b < function->blocks.count; b++) {
    IrBlock *block = &blocks[b];
    while (entries[b] && ir_terminator(block)->op == OP_JUMP && entries[block->next[0]] == 1) {
      IrBlock *next = &blocks[block->next[0]];
      if (ir_terminator(next)->op == OP_EXIT) break;
      entries[block->next[0]] = 0;
      next->code.items[0].weight += block->code.items[--block->code.count].weight;
      EACH (instruction, next->code) PUSH(arena, block->code, *instruction);
      block->next[0] = next->next[0];
      block->next[1] = next->next[1];
    }
  }
  for (uint32_t b = 0; b < function->blocks.count; b++) {
    // The exit stays even where nothing reaches it.
    if (!entries[b] && !(blocks[b].code.count && ir_terminator(&blocks[b])->op == OP_EXIT)) continue;
    renumbered[b] = kept;
    blocks[kept++] = blocks[b];
  }
  function->blocks.count = kept;
  EACH (block, function->blocks)
    for (uint32_t s = 0; s < ir_successor_count(block); s++) block->next[s] = renumbered[block->next[s]];
  arena_free(&scratch);
}

static bool is_needed(const IrInstruction *instruction, const bool *used) {
  bool needed = !ir_is_removable(instruction);
  for (uint32_t r = 0; r < instruction->result_count; r++) needed |= used[instruction->operands[r].index];
  return needed;
}

static void find_used(const IrFunction *function, bool *used) {
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t b = function->blocks.count; b-- > 0;)
      for (uint32_t i = function->blocks.items[b].code.count; i-- > 0;) {
        const IrInstruction *instruction = &function->blocks.items[b].code.items[i];
        if (!is_needed(instruction, used)) continue;
        for (uint32_t s = 0; s < instruction->source_count; s++) {
          const IrOperand *source = &ir_sources(instruction)[s];
          if (source->kind == OPERAND_REGISTER && !used[source->index]) changed = used[source->index] = true;
        }
      }
  }
}

void ir_remove_dead_code(IrFunction *function) {
  Arena scratch = {0};
  bool *used = NEW(&scratch, bool, function->registers.count);
  find_used(function, used);
  EACH (block, function->blocks) {
    uint32_t kept = 0, weight = 0;
    EACH (instruction, block->code) {
      weight += instruction->weight;
      if (!is_needed(instruction, used)) continue;
      if (instruction->op == OP_ATOMIC && instruction->result_count && !used[instruction->operands->index]) {
        instruction->operands++;
        instruction->result_count = 0;
      }
      instruction->weight = weight;
      weight = 0;
      block->code.items[kept++] = *instruction;
    }
    block->code.count = kept;
  }
  arena_free(&scratch);
}
