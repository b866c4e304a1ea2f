// Liveness, a register at a time, so that the cost follows the size of the answer.
#include "ir/passes.h"

typedef struct {
  IndexList reads;  // blocks that read it before writing it
  IndexList writes; // blocks that write it
} Appearances;

static bool ends_with(IndexList list, uint32_t block) { return list.count && *LAST(list) == block; }

static Appearances *find_appearances(Arena *scratch, const IrFunction *function) {
  Appearances *all = NEW(scratch, Appearances, function->registers.count);
  for (uint32_t b = 0; b < function->blocks.count; b++)
    EACH (instruction, function->blocks.items[b].code)
      for (uint32_t o = instruction->result_count + instruction->source_count; o-- > 0;) {
        if (instruction->operands[o].kind != OPERAND_REGISTER) continue;
        Appearances *own = &all[instruction->operands[o].index];
        if (ends_with(own->writes, b)) continue;
        if (o < instruction->result_count) PUSH(scratch, own->writes, b);
        else if (!ends_with(own->reads, b)) PUSH(scratch, own->reads, b);
      }
  return all;
}

void ir_find_liveness(Arena *arena, IrFunction *function) {
  Arena scratch = {0};
  const IndexList *predecessors = ir_predecessors(&scratch, function);
  const Appearances *all = find_appearances(&scratch, function);
  uint32_t *writes = NEW(&scratch, uint32_t, function->blocks.count); // the register being traced, plus one
  IndexList open = {0};
  EACH (block, function->blocks) block->live.count = 0;
  for (uint32_t r = 0; r < function->registers.count; r++) {
    EACH (b, all[r].writes) writes[*b] = r + 1;
    EACH (b, all[r].reads) PUSH(&scratch, open, *b);
    while (open.count) {
      uint32_t b = open.items[--open.count];
      if (ends_with(function->blocks.items[b].live, r)) continue;
      PUSH(arena, function->blocks.items[b].live, r);
      EACH (p, predecessors[b])
        if (writes[*p] != r + 1) PUSH(&scratch, open, *p);
    }
  }
  arena_free(&scratch);
}
