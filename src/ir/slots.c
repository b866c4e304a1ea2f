// Packs PTX's thousands of virtual registers into a register file that fits the host's cache, by linear scan. Engines
// write only active lanes, so each lane is free to reuse a slot as its own liveness allows.
#include "ir/passes.h"

typedef struct {
  uint32_t first, last; // pcs; first is IR_NONE for a register that is never used
  uint32_t next_starting, next_ending;
} Interval;

static void extend(Interval *interval, uint32_t pc) {
  interval->first = LESSER(interval->first, pc);
  interval->last = GREATER(interval->last, pc);
}

static Interval *find_intervals(Arena *scratch, const IrFunction *code) {
  Interval *intervals = NEW(scratch, Interval, code->registers.count);
  for (uint32_t r = 0; r < code->registers.count; r++) intervals[r].first = IR_NONE;
  EACH (block, code->blocks) {
    EACH (r, block->live) extend(&intervals[*r], block->first);
    for (uint32_t s = 0; s < ir_successor_count(block); s++)
      EACH (r, code->blocks.items[block->next[s]].live) extend(&intervals[*r], block->first + block->code.count - 1);
    for (uint32_t i = 0; i < block->code.count; i++) {
      const IrInstruction *instruction = &block->code.items[i];
      for (uint32_t o = 0; o < instruction->result_count + instruction->source_count; o++)
        if (instruction->operands[o].kind == OPERAND_REGISTER)
          extend(&intervals[instruction->operands[o].index], block->first + i);
    }
  }
  return intervals;
}

void ir_assign_slots(Arena *arena, IrProgram *program) {
  Arena scratch = {0};
  const IrFunction *code = &program->code;
  Interval *intervals = find_intervals(&scratch, code);
  // For each pc, chains of the registers that start and end there, numbered from 1.
  uint32_t *starting = NEW(&scratch, uint32_t, program->instruction_count);
  uint32_t *ending = NEW(&scratch, uint32_t, program->instruction_count);
  for (uint32_t r = 0; r < code->registers.count; r++) {
    Interval *interval = &intervals[r];
    if (interval->first == IR_NONE) continue;
    interval->next_starting = starting[interval->first];
    interval->next_ending = ending[interval->last];
    starting[interval->first] = ending[interval->last] = r + 1;
  }
  program->slots = NEW(arena, uint32_t, code->registers.count);
  IndexList unused[CLASS_COUNT] = {0};
  for (uint32_t pc = 0; pc < program->instruction_count; pc++) {
    // Device functions save what they keep across a call, so they share slots. The kernel does not, and has its own.
    if (pc == code->blocks.items[program->entry].first)
      for (int class = 0; class < CLASS_COUNT; class ++) unused[class].count = 0;
    for (uint32_t r = starting[pc]; r; r = intervals[r - 1].next_starting) {
      IrClass class = code->registers.items[r - 1];
      uint32_t bytes = ir_class_bytes(class);
      for (bool refill = !unused[class].count; refill; refill = program->register_bytes % alignof(Lanes)) {
        PUSH(&scratch, unused[class], program->register_bytes);
        program->register_bytes += bytes;
      }
      program->slots[r - 1] = unused[class].items[--unused[class].count];
    }
    for (uint32_t r = ending[pc]; r; r = intervals[r - 1].next_ending)
      PUSH(&scratch, unused[code->registers.items[r - 1]], program->slots[r - 1]);
  }
  arena_free(&scratch);
}
