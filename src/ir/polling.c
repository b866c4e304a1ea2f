// Finds the loops that may be waiting for another thread. Only those have to give way, which lets all the others keep
// their lanes converged and stay in compiled code.
#include "ir/passes.h"

// What is known of a register inside the loop being examined. Each field holds that loop's number while it is true.
typedef struct {
  uint32_t written, polled;
} Marks;

typedef struct {
  const IrBlock *first, *last;
  uint32_t number;
  Marks *marks;
  bool stores, fences;
  bool hides_values; // passes values by ways that registers do not show
} Loop;

static void survey(Loop *loop) {
  for (const IrBlock *block = loop->first; block <= loop->last; block++)
    EACH (instruction, block->code) {
      IrOp op = instruction->op;
      Mode space = instruction->mode & MODE_SPACE;
      bool private_store = op == OP_STORE && (space == SPACE_LOCAL || space == SPACE_GENERIC);
      loop->stores |= (op == OP_STORE && space != SPACE_LOCAL) || op == OP_ATOMIC;
      loop->fences |= op == OP_FENCE || (op == OP_SERVICE && instruction->offset == SERVICE_SLEEP);
      loop->hides_values |= op == OP_BARRIER || private_store;
      for (uint32_t r = 0; r < instruction->result_count; r++)
        loop->marks[instruction->operands[r].index].written = loop->number;
    }
}

// Whether the instruction can give a new answer only because another thread has acted, or time has passed.
static bool polls(const Loop *loop, const IrInstruction *instruction) {
  if (!instruction->result_count) return false;
  if (instruction->op == OP_ATOMIC) return true;
  if (instruction->op == OP_SERVICE) return instruction->offset != SERVICE_PRINT;
  if (instruction->op != OP_LOAD || (instruction->mode & MODE_SPACE) == SPACE_LOCAL) return false;
  const IrOperand *address = ir_sources(instruction);
  bool fixed = address->kind != OPERAND_REGISTER || loop->marks[address->index].written != loop->number;
  return instruction->mode & MODE_ORDERED || loop->fences || (fixed && !loop->stores);
}

static bool may_wait(Loop *loop) {
  survey(loop);
  for (bool changed = true; changed;) {
    changed = false;
    for (const IrBlock *block = loop->first; block <= loop->last; block++)
      EACH (instruction, block->code) {
        bool polled = polls(loop, instruction);
        bool surely = polled && (instruction->op != OP_LOAD || instruction->mode & MODE_ORDERED);
        if (instruction->op == OP_CALL || (surely && loop->hides_values)) return true;
        for (uint32_t s = 0; s < instruction->source_count; s++) {
          const IrOperand *source = &ir_sources(instruction)[s];
          polled |= source->kind == OPERAND_REGISTER && loop->marks[source->index].polled == loop->number;
        }
        if (polled && instruction->op == OP_BRANCH) return true;
        for (uint32_t r = 0; polled && r < instruction->result_count; r++) {
          Marks *marks = &loop->marks[instruction->operands[r].index];
          changed |= marks->polled != loop->number;
          marks->polled = loop->number;
        }
      }
  }
  return false;
}

bool ir_find_polling(IrFunction *function) {
  Arena scratch = {0};
  Marks *marks = NEW(&scratch, Marks, function->registers.count);
  uint32_t number = 0;
  bool any = false;
  EACH (block, function->blocks) {
    if (ir_terminator(block)->op != OP_LOOP) continue;
    Loop loop = {.first = &function->blocks.items[block->next[0]], .last = block, .number = ++number, .marks = marks};
    if (!may_wait(&loop)) continue;
    ir_terminator(block)->mode |= MODE_ORDERED;
    any = true;
  }
  arena_free(&scratch);
  return any;
}
