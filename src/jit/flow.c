// Where lanes may be parked as compiled code goes through the blocks.
#include <string.h>

#include "jit/plan.h"

bool flow_insert(Arena *arena, IndexList *set, uint32_t value) {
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

uint32_t flow_after_span(const Plan *plan, const Span *span) {
  uint32_t first = span->exits.count ? span->exits.items[0] : plan->program->exit;
  return flow_next(plan, span->first, first, first);
}

// The active lanes are shared among the targets, which may include the exit, and control goes to `to`.
static bool share(Plan *plan, uint32_t from, uint32_t to, IndexList targets) {
  uint32_t exit = plan->program->exit;
  if (to == exit) return false;
  PlanBlock *next = &plan->blocks[to];
  bool grew = false;
  EACH (parked, plan->blocks[from].parked)
    if (*parked != to) grew |= flow_insert(&plan->arena, &next->parked, *parked);
  next->probed |= !targets.count;
  EACH (target, targets) {
    next->probed |= *target != to;
    if (*target == to || *target == exit) continue;
    grew |= flow_insert(&plan->arena, &next->parked, *target);
    plan->blocks[*target].waited_at = true;
  }
  return grew && to <= from;
}

static bool send(Plan *plan, uint32_t from, uint32_t first_target, uint32_t second_target) {
  return share(plan, from, flow_next(plan, from, first_target, second_target),
               (IndexList){(uint32_t[]){first_target, second_target}, 2});
}

bool flow_propagate(Plan *plan, uint32_t index) {
  const IrBlock *block = &plan->program->code.blocks.items[index];
  uint32_t exit = plan->program->exit;
  if (plan->blocks[index].serial && !plan->blocks[index].span) return false;
  if (plan->blocks[index].probed) send(plan, index, exit, exit);
  const Span *span = plan->blocks[index].span;
  if (span) return share(plan, index, flow_after_span(plan, span), span->exits);
  IrOp op = ir_terminator(block)->op;
  // Compiled code passes a barrier only with no lanes parked, and leaves real calls to the interpreter.
  if (op == OP_BARRIER || op == OP_CALL) return false;
  if (plan->blocks[index].diverges) return send(plan, index, block->next[0], block->next[1]);
  bool grew = send(plan, index, block->next[0], block->next[0]);
  return op == OP_BRANCH ? send(plan, index, block->next[1], block->next[1]) : grew;
}

static void find_full(Plan *plan) {
  const IrProgram *program = plan->program;
  // The first block at which some lanes may have exited while others go on.
  uint32_t partial = plan->nodes.thread_count % WARP_SIZE ? 0 : program->exit;
  for (uint32_t b = program->entry; b < program->exit; b++) {
    const IrBlock *block = &program->code.blocks.items[b];
    bool exits = block->next[0] == program->exit || (ir_successor_count(block) == 2 && block->next[1] == program->exit);
    if (plan->blocks[b].span || (exits && (plan->blocks[b].diverges || plan->blocks[b].parked.count)))
      partial = LESSER(partial, b + 1);
    if (ir_terminator(block)->op == OP_LOOP && partial <= b) partial = LESSER(partial, block->next[0]);
  }
  for (uint32_t b = program->entry; b < partial; b++) plan->blocks[b].full = !plan->blocks[b].parked.count;
}

void flow_describe(Plan *plan) {
  const IrProgram *program = plan->program;
  find_full(plan);
  uint32_t after_barrier = 0;
  for (uint32_t b = program->entry; b < program->exit; b++) {
    const IrBlock *block = &program->code.blocks.items[b];
    if (ir_terminator(block)->op == OP_BARRIER) after_barrier = b + 1;
    if (ir_terminator(block)->op != OP_LOOP || after_barrier > block->next[0]) continue;
    for (uint32_t inside = block->next[0]; inside <= b; inside++) plan->blocks[inside].in_tight_loop = true;
  }
}
