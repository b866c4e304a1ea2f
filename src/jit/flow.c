// Where lanes may be parked as compiled code goes through the blocks.
#include <string.h>

#include "jit/plan.h"

static bool insert(Arena *arena, IndexList *set, uint32_t value) {
  uint32_t at = set->count;
  while (at && set->items[at - 1] > value) at--;
  if (at && set->items[at - 1] == value) return false;
  PUSH(arena, *set, value);
  memmove(&set->items[at + 1], &set->items[at], (set->count - 1 - at) * sizeof value);
  set->items[at] = value;
  return true;
}

uint32_t flow_next(const Plan *plan, uint32_t block, uint32_t first_target, uint32_t second_target) {
  IndexList parked = plan->blocks[block].parked;
  uint32_t next = LESSER(first_target, second_target);
  return parked.count ? LESSER(next, parked.items[0]) : next;
}

// The active lanes go to one target or are split between two. Either may be the exit.
static bool send(Plan *plan, uint32_t from, uint32_t first_target, uint32_t second_target) {
  uint32_t exit = plan->program->exit, to = flow_next(plan, from, first_target, second_target);
  if (to == exit) return false;
  PlanBlock *next = &plan->blocks[to];
  bool grew = false;
  next->probed |= first_target != to || second_target != to;
  EACH (parked, plan->blocks[from].parked)
    if (*parked != to) grew |= insert(&plan->arena, &next->parked, *parked);
  const uint32_t targets[] = {first_target, second_target};
  for (size_t t = 0; t < COUNT(targets); t++) {
    if (targets[t] == to || targets[t] == exit) continue;
    grew |= insert(&plan->arena, &next->parked, targets[t]);
    plan->blocks[targets[t]].waited_at = true;
  }
  return grew && to <= from;
}

bool flow_propagate(Plan *plan, uint32_t index) {
  const IrBlock *block = &plan->program->code.blocks.items[index];
  uint32_t exit = plan->program->exit;
  if (plan->blocks[index].probed) send(plan, index, exit, exit);
  IrOp op = ir_terminator(block)->op;
  // Compiled code passes a barrier only with no lanes parked, and leaves real calls to the interpreter.
  if (op == OP_BARRIER || op == OP_CALL) return false;
  if (plan->blocks[index].diverges) return send(plan, index, block->next[0], block->next[1]);
  bool grew = send(plan, index, block->next[0], block->next[0]);
  return op == OP_BRANCH ? send(plan, index, block->next[1], block->next[1]) : grew;
}

void flow_find_full(Plan *plan) {
  const IrProgram *program = plan->program;
  // The first block at which some lanes may have exited while others go on.
  uint32_t partial = plan->nodes.thread_count % WARP_SIZE ? 0 : program->exit;
  for (uint32_t b = program->entry; b < program->exit; b++) {
    const IrBlock *block = &program->code.blocks.items[b];
    bool exits = block->next[0] == program->exit || (ir_successor_count(block) == 2 && block->next[1] == program->exit);
    if (exits && (plan->blocks[b].diverges || plan->blocks[b].parked.count)) partial = LESSER(partial, b + 1);
    if (ir_terminator(block)->op == OP_LOOP && partial <= b) partial = LESSER(partial, block->next[0]);
  }
  for (uint32_t b = program->entry; b < partial; b++) plan->blocks[b].full = !plan->blocks[b].parked.count;
}
