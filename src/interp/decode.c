#include <string.h>

#include "base/map.h"
#include "interp/step.h"

typedef struct {
  Arena scratch;
  const IrProgram *program;
  LIST(IrOperand) constants;
  uint32_t constant_bytes;
  Map offsets[CLASS_COUNT]; // by value
} Decoder;

static uint32_t constant_bytes(IrClass class) { return (uint32_t)align_up(ir_class_bytes(class), alignof(Lanes)); }

static uint32_t locate(Decoder *decoder, const IrOperand *operand) {
  if (operand->kind == OPERAND_REGISTER) return decoder->program->slots[operand->index];
  uint32_t *offset = map_find(&decoder->offsets[operand->class], &operand->value, sizeof operand->value);
  if (!offset) {
    offset = NEW(&decoder->scratch, uint32_t, 1);
    *offset = decoder->constant_bytes;
    decoder->constant_bytes += constant_bytes(operand->class);
    PUSH(&decoder->scratch, decoder->constants, *operand);
    map_add(&decoder->offsets[operand->class], &decoder->scratch, &operand->value, sizeof operand->value, offset);
  }
  return *offset | 1;
}

static Handler *handler_for(const IrInstruction *instruction) {
  if (ir_is_access(instruction->op)) return step_for_access(instruction);
  if (ir_is_collective(instruction->op)) return step_collective;
  switch (instruction->op) {
  case OP_NOTHING: return step_nothing;
  case OP_PARAMETER: return step_parameter;
  case OP_SPECIAL: return step_special;
  case OP_STACK:
  case OP_ACTIVE_MASK:
  case OP_BARRIER_RESULT: return step_state;
  case OP_FENCE: return step_fence;
  case OP_SERVICE: return step_service;
  case OP_JUMP: return step_jump;
  case OP_BRANCH: return step_branch;
  case OP_LOOP: return instruction->mode & MODE_ORDERED ? step_stop : step_loop;
  default: return step_stop;
  }
}

static void decode_block(Arena *arena, Decoder *decoder, const IrBlock *block, Step *step) {
  uint32_t weight = 0;
  EACH (instruction, block->code) {
    bool pure = instruction->op < OP_PURE_COUNT;
    uint32_t count = instruction->result_count + instruction->source_count;
    uint32_t *operands = pure ? step->operands : NEW(arena, uint32_t, count + 1);
    for (uint32_t o = 0; o < count; o++) operands[o] = locate(decoder, &instruction->operands[o]);
    weight += instruction->weight;
    step->run = pure ? step_operations[instruction->op] : handler_for(instruction);
    if (pure) {
      step->mode = instruction->mode;
    } else if (instruction->op < OP_JUMP) {
      step->instruction = instruction;
      step->all = operands;
    } else {
      step->condition = operands[0];
      step->weight = weight;
      step->sources = operands;
      for (uint32_t s = 0; s < ir_successor_count(block) + (instruction->op == OP_CALL); s++)
        step->targets[s] = decoder->program->code.blocks.items[block->next[s]].first;
    }
    step++;
  }
}

InterpCode *interp_decode(Arena *arena, const IrProgram *program) {
  Decoder decoder = {.program = program};
  InterpCode *code = NEW(arena, InterpCode, 1);
  code->program = program;
  code->steps = NEW(arena, Step, program->instruction_count);
  EACH (block, program->code.blocks) decode_block(arena, &decoder, block, &code->steps[block->first]);
  char *next = (char *)arena_allocate(arena, decoder.constant_bytes + alignof(Lanes), alignof(Lanes)) + alignof(Lanes);
  code->constants = next - 1;
  EACH (constant, decoder.constants) {
    if (constant->class == CLASS_B64) *(u64x32 *)next = constant->value;
    else if (constant->class == CLASS_B32) *(u32x32 *)next = (uint32_t)constant->value;
    else *(Mask *)next = (Mask)constant->value;
    next += constant_bytes(constant->class);
  }
  arena_free(&decoder.scratch);
  return code;
}
