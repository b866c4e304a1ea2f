// Handlers for the instructions that read the machine's state or call on the device runtime.
#include "interp/step.h"
#include "isa/collective.h"

void step_read(const char *registers, const char *constants, uint32_t offset, IrClass class, Lanes *value) {
  if (class == CLASS_B64) value->b64 = SOURCE_B64(offset);
  else if (class == CLASS_B32) value->b32 = SOURCE_B32(offset);
  else value->predicate = SOURCE_PREDICATE(offset);
}

void step_write(char *registers, uint32_t offset, IrClass class, const Lanes *value, Mask active) {
  if (class == CLASS_B64) write_B64(registers, offset, value->b64, active);
  else if (class == CLASS_B32) write_B32(registers, offset, value->b32, active);
  else write_PREDICATE(registers, offset, value->predicate, active);
}

void interp_write(Block *block, uint32_t warp, uint32_t index, const Lanes *value, Mask lanes) {
  const IrProgram *program = block->launch->program;
  step_write(block_registers(block, warp), program->slots[index], program->code.registers.items[index], value, lanes);
}

HANDLER(step_nothing) { GO(step + 1); }

HANDLER(step_parameter) {
  uint32_t size = mode_size(step->instruction->mode);
  uint64_t value = isa_read(frame->block->parameters + step->instruction->offset, size);
  if (size == 8) write_B64(registers, step->all[0], value, active);
  else write_B32(registers, step->all[0], (uint32_t)value, active);
  GO(step + 1);
}

HANDLER(step_special) {
  const Block *block = frame->block;
  IrSpecial special = (IrSpecial)step->instruction->offset;
  if (special >= SPECIAL_THREADS_X) write_B32(registers, step->all[0], block->specials[special], active);
  else write_B32(registers, step->all[0], block_thread_special(block->threads, frame->warp, special), active);
  GO(step + 1);
}

HANDLER(step_state) {
  const Block *block = frame->block;
  const IrInstruction *instruction = step->instruction;
  u32x32 value = active;
  if (instruction->op == OP_STACK) value = block->warps[frame->warp].frames;
  if (instruction->op == OP_BARRIER_RESULT)
    value = isa_barrier_result(block->votes[frame->warp], block->voters[frame->warp], instruction->mode);
  write_B32(registers, step->all[0], value, active);
  GO(step + 1);
}

HANDLER(step_fence) {
  isa_fence(step->instruction->mode);
  GO(step + 1);
}

HANDLER(step_service) {
  const IrInstruction *instruction = step->instruction;
  Lanes *values = frame->block->transfer.value;
  for (uint32_t s = 0; s < instruction->source_count; s++)
    step_read(registers, constants, step->all[instruction->result_count + s], ir_sources(instruction)[s].class,
              &values[s]);
  service_run(frame->block, frame->warp, instruction, active);
  if (instruction->result_count) step_write(registers, step->all[0], instruction->operands->class, values, active);
  GO(step + 1);
}
