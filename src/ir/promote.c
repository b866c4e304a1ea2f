// Frame variables to registers. Call arguments pass through .param variables, so this makes an inlined call free.
#include "ir/passes.h"

enum { LARGEST_PROMOTED = 512 };

// What covers one byte of a variable.
typedef struct {
  uint8_t size;    // of the element that starts here
  bool inside;     // an element that started earlier
  IrOperand value; // the register for the element
} Piece;

typedef struct {
  bool stays;
  Piece *pieces;
} Candidate;

static const IrOperand *accessed_variable(const IrInstruction *instruction) {
  bool access = instruction->op == OP_LOAD || instruction->op == OP_STORE;
  return access && ir_sources(instruction)->kind == OPERAND_VARIABLE ? ir_sources(instruction) : NULL;
}

// Records an access. A variable stays in memory unless all its accesses cut it into the same elements.
static void note_access(Arena *scratch, Candidate *candidate, uint32_t variable_size, const IrInstruction *access) {
  int64_t size = mode_size(access->mode), end = access->offset + ir_access_bytes(access);
  candidate->stays |= variable_size > LARGEST_PROMOTED || access->offset < 0 || end > variable_size;
  if (candidate->stays) return;
  if (!candidate->pieces) candidate->pieces = NEW(scratch, Piece, variable_size);
  for (int64_t at = access->offset; at < end; at++) {
    Piece *piece = &candidate->pieces[at];
    bool starts = (at - access->offset) % size == 0;
    candidate->stays |= starts ? piece->inside || (piece->size && piece->size != size) : piece->size != 0;
    if (starts) piece->size = (uint8_t)size;
    else piece->inside = true;
  }
}

static void replace_access(Arena *arena, IrFunction *function, IrBlock *block, const IrInstruction *access,
                           Piece *pieces) {
  uint32_t size = mode_size(access->mode);
  IrClass class = size == 8 ? CLASS_B64 : CLASS_B32;
  for (uint32_t e = 0; e < ir_access_count(access); e++) {
    Piece *piece = &pieces[access->offset + (int64_t)e * size];
    if (piece->value.class != class) piece->value = ir_new_register(arena, function, class);
    IrInstruction move;
    if (access->op == OP_STORE)
      move = ir_make(arena, access, ir_move(class), 0, 1, IR_OPERANDS(piece->value, ir_sources(access)[1 + e]));
    else if (size < 4)
      move = ir_make(arena, access, OP_and32, 0, 1,
                     IR_OPERANDS(access->operands[e], piece->value, ir_constant(CLASS_B32, (1U << 8 * size) - 1)));
    else move = ir_make(arena, access, ir_move(class), 0, 1, IR_OPERANDS(access->operands[e], piece->value));
    move.weight = e ? 0 : access->weight;
    PUSH(arena, block->code, move);
  }
}

void ir_promote_variables(Arena *arena, IrFunction *function) {
  Arena scratch = {0};
  Candidate *candidates = NEW(&scratch, Candidate, function->variables.count);
  // The caller reaches a real function's results and parameters through memory.
  for (uint32_t v = 0; v < function->result_count + function->parameter_count; v++) candidates[v].stays = true;
  EACH (block, function->blocks)
    EACH (instruction, block->code) {
      const IrOperand *address = accessed_variable(instruction), *sources = ir_sources(instruction);
      if (address)
        note_access(&scratch, &candidates[address->index], function->variables.items[address->index].size, instruction);
      for (uint32_t s = address ? 1 : 0; s < instruction->source_count; s++)
        if (sources[s].kind == OPERAND_VARIABLE) candidates[sources[s].index].stays = true;
    }
  EACH (block, function->blocks) {
    bool changes = false;
    EACH (instruction, block->code) changes |= accessed_variable(instruction) != NULL;
    if (!changes) continue;
    IrBlock old = *block;
    block->code = (typeof(block->code)){0};
    EACH (instruction, old.code) {
      const IrOperand *address = accessed_variable(instruction);
      if (address && !candidates[address->index].stays)
        replace_access(arena, function, block, instruction, candidates[address->index].pieces);
      else PUSH(arena, block->code, *instruction);
    }
  }
  arena_free(&scratch);
}
