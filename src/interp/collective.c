// The .sync instructions. Lanes meet by member mask, even from different pcs, as they do on Volta and later.
#include "isa/collective.h"
#include "interp/step.h"

// The members are always the last source.
static uint32_t members_operand(const Step *step) {
  return step->all[step->instruction->result_count + step->instruction->source_count - 1];
}

// Each source is where a register of its class lies.
INLINE void meet(const IrInstruction *instruction, const void *const sources[], Mask present, Lanes results[2]) {
  Mode mode = instruction->mode;
  const u32x32 *const *words = (const u32x32 *const *)sources;
  if (instruction->op == OP_SHUFFLE)
    results[0].b32 = isa_shuffle(*words[0], *words[1], *words[2], present, &results[1].predicate, mode);
  if (instruction->op != OP_VOTE) return;
  Mask votes = *(const Mask *)sources[0];
  if (mode_variant(mode) == VOTE_BALLOT) results[0].b32 = isa_ballot(votes, *words[1], present);
  else results[0].predicate = isa_vote(votes, *words[1], present, mode);
}

static void write_results(const Step *step, char *registers, const Lanes results[2], Mask lanes) {
  for (uint32_t r = 0; r < step->instruction->result_count; r++)
    step_write(registers, step->all[r], step->instruction->operands[r].class, &results[r], lanes);
}

HANDLER(step_collective) {
  const IrInstruction *instruction = step->instruction;
  const Warp *warp = &frame->block->warps[frame->warp];
  if (warp->group_count && isa_missing_members(SOURCE_B32(members_operand(step)), active, warp_lanes(warp)))
    return step;
  const void *sources[IR_MOST_SOURCES];
  for (uint32_t s = 0; s < instruction->source_count; s++) {
    uint32_t offset = step->all[instruction->result_count + s];
    sources[s] = (offset & 1 ? constants : registers) + offset;
  }
  Lanes results[2];
  meet(instruction, sources, active, results);
  write_results(step, registers, results, active);
  GO(step + 1);
}

static bool waits_for_same(const Frame *frame, Group group, const IrInstruction *instruction) {
  const IrInstruction *own = &frame->code->program->instructions[group.pc];
  return group.wait == WAIT_MEMBERS && own->op == instruction->op && own->mode == instruction->mode;
}

// Tries the meeting of every group that waits at an instruction like this one.
static bool release_like(Frame *frame, const IrInstruction *instruction) {
  Warp *warp = &frame->block->warps[frame->warp];
  char *registers = block_registers(frame->block, frame->warp);
  Lanes merged[IR_MOST_SOURCES] = {0}, value, results[2];
  Mask waiting = 0;
  for (uint32_t g = 0; g < warp->group_count; g++) {
    Group group = warp->groups[g];
    if (!waits_for_same(frame, group, instruction)) continue;
    waiting |= group.lanes;
    for (uint32_t s = 0; s < instruction->source_count; s++) {
      IrClass class = ir_sources(instruction)[s].class;
      step_read(registers, frame->code->constants, frame->code->steps[group.pc].all[instruction->result_count + s],
                class, &value);
      step_write((char *)&merged[s], 0, class, &value, group.lanes);
    }
  }
  // A lane goes when all its members can go, so one that is held back holds back those that name it.
  Mask present = waiting, live = warp_lanes(warp), held;
  while ((held = isa_missing_members(merged[instruction->source_count - 1].b32, present, live & ~present)))
    present &= ~held;
  if (!present) return false;
  meet(instruction, (const void *const[]){&merged[0], &merged[1], &merged[2]}, present, results);
  while (present) {
    uint32_t g = 0;
    while (!(warp->groups[g].lanes & present)) g++;
    Group group = warp_remove(warp, g);
    write_results(&frame->code->steps[group.pc], registers, results, group.lanes & present);
    warp_add(warp, (Group){group.pc + 1, group.lanes & present, WAIT_NONE});
    if (group.lanes & ~present) warp_add(warp, (Group){group.pc, group.lanes & ~present, WAIT_MEMBERS});
    present &= ~group.lanes;
  }
  return true;
}

bool collective_release(Frame *frame) {
  const Warp *warp = &frame->block->warps[frame->warp];
  for (uint32_t g = 0; g < warp->group_count; g++)
    if (warp->groups[g].wait == WAIT_MEMBERS &&
        release_like(frame, &frame->code->program->instructions[warp->groups[g].pc]))
      return true;
  return false;
}
