// Finds the loops that are faster a thread at a time: those in which each thread walks its own stretch of memory, for
// its own number of steps, as over a row of a sparse matrix. In vector form every access there is a gather, half the
// lanes idle, and the order of addresses defeats the host's prefetcher.
//
// A serial span has only arithmetic and plain loads and stores, so a program without races cannot tell the difference.
#include <string.h>

#include "jit/plan.h"

enum {
  LONGEST_STEP = 64,    // bytes; a warp that reads side by side takes longer steps
  WORK_PER_GATHER = 16, // instructions; with more arithmetic than this, vectors win anyway
  LONGEST_GAP = 24,     // instructions between an unrolled loop and its remainder
  UNROLLING = 4,        // nvcc's least factor
};

static bool may_be_serial(const IrBlock *block) {
  EACH (instruction, block->code) {
    IrOp op = instruction->op;
    bool plain = (op == OP_LOAD || op == OP_STORE) && (instruction->mode & MODE_SPACE) != SPACE_LOCAL;
    bool computes = op <= OP_SPECIAL, flows = op == OP_JUMP || op == OP_BRANCH || op == OP_LOOP;
    if (instruction->mode & MODE_ORDERED || !(plain || computes || flows)) return false;
  }
  return true;
}

static bool is_small(const IrOperand *operand, uint64_t most) {
  uint64_t value = operand->class == CLASS_B64 ? operand->value : (uint64_t)(int32_t)operand->value;
  return operand->kind == OPERAND_CONSTANT && value + most <= 2 * most;
}

// Marks the registers that go up or down by a small step in the loop, and what is made from them by scaling and adding.
static void mark_walkers(const IrBlock *first, const IrBlock *last, bool *walks) {
  for (int sweep = 0; sweep < 2; sweep++)
    for (const IrBlock *block = first; block <= last; block++)
      EACH (instruction, block->code) {
        IrOp op = instruction->op;
        const IrOperand *sources = ir_sources(instruction);
        bool adds = op == OP_add32 || op == OP_add64;
        if (!adds && op != OP_widen && op != OP_multiply_wide && op != OP_shift_left64 && !ir_is_move(op)) continue;
        bool *own = &walks[instruction->operands->index];
        *own |= adds && sources[0].kind == OPERAND_REGISTER && sources[0].index == instruction->operands->index &&
                is_small(&sources[1], op == OP_add64 ? LONGEST_STEP : LONGEST_STEP / 8);
        for (uint32_t s = 0; s < instruction->source_count; s++)
          *own |= sources[s].kind == OPERAND_REGISTER && walks[sources[s].index];
      }
}

static bool suits(Plan *plan, uint32_t head, uint32_t latch, bool *walks) {
  const IrBlock *blocks = plan->program->code.blocks.items;
  uint32_t work = 0, gathers = 0;
  bool ragged = false, walking = false;
  mark_walkers(&blocks[head], &blocks[latch], walks);
  for (uint32_t b = head; b <= latch; b++) {
    if (!may_be_serial(&blocks[b])) return false;
    ragged |= plan->blocks[b].diverges && GREATER(blocks[b].next[0], blocks[b].next[1]) > latch;
    work += blocks[b].code.count;
    EACH (instruction, blocks[b].code) {
      if (!ir_is_access(instruction->op)) continue;
      Pattern address = plan_operand(plan, ir_sources(instruction));
      gathers += pattern_is_varying(&address);
      walking |= pattern_is_varying(&address) && walks[ir_sources(instruction)->index];
    }
  }
  return ragged && walking && work <= gathers * WORK_PER_GATHER;
}

// Moves the start back until the span is entered only there, and holds whole loops. Fails if it cannot.
static bool close_span(const Plan *plan, const IndexList *predecessors, Span *span, uint32_t earliest) {
  const IrBlock *blocks = plan->program->code.blocks.items;
  for (uint32_t b = span->end; b-- > span->first;) {
    if (b < earliest || !may_be_serial(&blocks[b])) return false;
    if (ir_terminator(&blocks[b])->op == OP_LOOP) span->first = LESSER(span->first, blocks[b].next[0]);
    EACH (from, predecessors[b]) {
      if (b > span->first && *from >= span->end) return false;
      if (b > span->first) span->first = LESSER(span->first, *from);
    }
  }
  return true;
}

static uint32_t count_accesses(const IrBlock *blocks, Span span) {
  uint32_t count = 0;
  for (uint32_t b = span.first; b < span.end; b++)
    EACH (instruction, blocks[b].code) count += ir_is_access(instruction->op);
  return count;
}

// nvcc unrolls a loop into two. The one for the remainder takes so few steps that it is better left as a vector.
static bool is_remainder(const IrBlock *blocks, Span span, Span other) {
  uint32_t gap = blocks[GREATER(span.first, other.first)].first - blocks[LESSER(span.end, other.end)].first;
  return gap <= LONGEST_GAP && count_accesses(blocks, span) * UNROLLING <= count_accesses(blocks, other);
}

static void add_span(Plan *plan, const IndexList *predecessors, Span span) {
  const IrBlock *blocks = plan->program->code.blocks.items;
  if (!close_span(plan, predecessors, &span, plan->spans.count ? LAST(plan->spans)->end : plan->program->entry)) return;
  if (plan->spans.count && is_remainder(blocks, span, *LAST(plan->spans))) return;
  if (plan->spans.count && is_remainder(blocks, *LAST(plan->spans), span)) plan->spans.count--;
  PUSH(&plan->arena, plan->spans, span);
}

bool serial_find_spans(Plan *plan) {
  const IrProgram *program = plan->program;
  const IrBlock *blocks = program->code.blocks.items;
  Arena scratch = {0};
  const IndexList *predecessors = ir_predecessors(&scratch, &program->code);
  bool *walks = NEW(&scratch, bool, program->code.registers.count);
  LIST(Span) loops = {0};
  for (uint32_t b = program->entry; b < program->exit; b++)
    if (ir_terminator(&blocks[b])->op == OP_LOOP && suits(plan, blocks[b].next[0], b, walks))
      PUSH(&scratch, loops, {blocks[b].next[0], b + 1});
  EACH (loop, loops) add_span(plan, predecessors, *loop);
  // No lanes are parked inside a span, so where they are is found afresh.
  if (plan->spans.count) memset(plan->blocks, 0, program->code.blocks.count * sizeof(PlanBlock));
  EACH (loop, loops)
    for (uint32_t b = loop->first; b < loop->end; b++) plan->blocks[b].walks = true;
  EACH (span, plan->spans) {
    bool *written = NEW(&scratch, bool, program->code.registers.count);
    for (uint32_t pc = blocks[span->first].first; pc < blocks[span->end].first; pc++)
      for (uint32_t r = 0; r < program->instructions[pc].result_count; r++)
        written[program->instructions[pc].operands[r].index] = true;
    for (uint32_t b = span->first; b < span->end; b++)
      for (uint32_t s = 0; s < ir_successor_count(&blocks[b]); s++) {
        if (blocks[b].next[s] < span->end) continue;
        flow_insert(&plan->arena, &span->exits, blocks[b].next[s]);
        EACH (r, blocks[blocks[b].next[s]].live)
          if (written[*r]) flow_insert(&plan->arena, &span->results, *r);
      }
    EACH (r, span->results) plan->registers[*r].varying = true;
    for (uint32_t b = span->first; b < span->end; b++) plan->blocks[b].serial = true;
    plan->blocks[span->first].span = span;
  }
  arena_free(&scratch);
  return plan->spans.count;
}
