// Frames. Calls keep all their state in the thread's local memory, as on a GPU, so recursion needs no host stack and a
// warp stays plain data. A frame is a header (the return pc and the caller's frame), the results and parameters, the
// other variables, and the registers saved around a call.
#include "ir/linker.h"
#include "ir/passes.h"

typedef typeof(((IrBlock *)0)->code) Code;

static uint32_t measure_variables(const Unit *unit, bool is_kernel) {
  const IrFunction *code = &unit->code;
  uint32_t top = is_kernel ? 0 : IR_FRAME_HEADER, formals = code->result_count + code->parameter_count;
  if (formals) top = code->variables.items[formals - 1].offset + code->variables.items[formals - 1].size;
  EACH (block, code->blocks)
    EACH (instruction, block->code)
      for (uint32_t s = 0; s < instruction->source_count; s++) {
        const IrOperand *source = &ir_sources(instruction)[s];
        if (source->kind != OPERAND_VARIABLE) continue;
        const IrVariable *variable = &code->variables.items[source->index];
        top = GREATER(top, variable->offset + variable->size);
      }
  return (uint32_t)align_up(top, 8);
}

// Stores a register at `offset` in the variable `area` before a call, and loads it afterwards.
static void save_register(Arena *arena, IrFunction *code, const IrInstruction *call, IrOperand saved, IrOperand area,
                          int64_t offset, Code *before, Code *after) {
  IrOperand word = saved, zero = ir_constant(CLASS_B32, 0);
  if (saved.class == CLASS_PREDICATE) {
    word = ir_new_register(arena, code, CLASS_B32);
    PUSH(arena, *before,
         ir_make(arena, call, OP_select32, 0, 1, IR_OPERANDS(word, ir_constant(CLASS_B32, 1), zero, saved)));
  }
  Mode mode = SPACE_LOCAL | mode_of_size(word.class == CLASS_B64 ? 8 : 4);
  PUSH(arena, *before, ir_make(arena, call, OP_STORE, mode, 0, IR_OPERANDS(area, word)));
  PUSH(arena, *after, ir_make(arena, call, OP_LOAD, mode, 1, IR_OPERANDS(word, area)));
  LAST(*before)->offset = LAST(*after)->offset = offset;
  if (saved.class == CLASS_PREDICATE)
    PUSH(arena, *after, ir_make(arena, call, OP_compare32, COMPARE_UNEQUAL, 1, IR_OPERANDS(saved, word, zero)));
}

// Returns the bytes that the largest save needs.
static uint32_t save_around_calls(Arena *arena, IrFunction *code, uint32_t area_offset) {
  PUSH(arena, code->variables, {0, 8, area_offset});
  IrOperand area = ir_variable(code->variables.count - 1);
  uint32_t most = 0;
  EACH (block, code->blocks) {
    IrInstruction call = *ir_terminator(block);
    if (call.op != OP_CALL) continue;
    IrBlock *landing = &code->blocks.items[block->next[0]]; // only the call leads there
    Code restored = {0};
    block->code.count--;
    for (uint32_t i = 0; i < landing->live.count; i++) {
      uint32_t index = landing->live.items[i];
      IrOperand saved = {OPERAND_REGISTER, code->registers.items[index], index, 0};
      save_register(arena, code, &call, saved, area, 8 * (int64_t)i, &block->code, &restored);
    }
    most = GREATER(most, 8 * landing->live.count);
    PUSH(arena, block->code, call);
    EACH (instruction, landing->code) PUSH(arena, restored, *instruction);
    landing->code = restored;
  }
  return most;
}

// A kernel's frame is at 0, so its variables have constant addresses.
static void resolve_variables(Arena *arena, Unit *unit, IrBlock *block, bool is_kernel) {
  IrBlock old = *block;
  block->code = (Code){0};
  EACH (instruction, old.code) {
    if (instruction->op == OP_CALL) instruction->offset = unit->frame_size;
    for (uint32_t s = 0; s < instruction->source_count; s++) {
      IrOperand *source = &ir_sources(instruction)[s];
      if (source->kind != OPERAND_VARIABLE) continue;
      IrOperand offset = ir_constant(CLASS_B32, unit->code.variables.items[source->index].offset);
      *source = is_kernel ? offset : ir_new_register(arena, &unit->code, CLASS_B32);
      if (is_kernel) continue;
      PUSH(arena, block->code, ir_make(arena, instruction, OP_STACK, 0, 1, IR_OPERANDS(*source)));
      PUSH(arena, block->code, ir_make(arena, instruction, OP_add32, 0, 1, IR_OPERANDS(*source, *source, offset)));
    }
    PUSH(arena, block->code, *instruction);
  }
}

bool link_lay_out_frame(Linker *linker, Unit *unit, bool is_kernel) {
  uint32_t size = measure_variables(unit, is_kernel);
  if (!is_kernel) size += save_around_calls(linker->arena, &unit->code, size);
  unit->frame_size = unit->code.variables.items[unit->outgoing].offset = (uint32_t)align_up(size, LINK_FRAME_ALIGNMENT);
  if (unit->frame_size > LINK_LARGEST_FRAME)
    return error_set(linker->error, ERROR_UNSUPPORTED, "%s needs more than the limit of %d bytes of local memory",
                     unit->code.symbol->name, LINK_LARGEST_FRAME);
  if (unit->code.variables.count > 1)
    EACH (block, unit->code.blocks) resolve_variables(linker->arena, unit, block, is_kernel);
  return true;
}
