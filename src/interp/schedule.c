// Control flow, and the choice of which group of a warp runs: the one with the lowest pc that is not waiting.
#include "interp/step.h"

enum { TURN_BUDGET = 4096 };

INLINE void count_block(const Step *step, Mask active, const Frame *frame) {
  frame->block->counts.warps += step->weight;
  frame->block->counts.threads += (uint64_t)step->weight * lane_count(active);
}

// A group that stays whole and ahead of every other goes straight on.
#define GO_TO(pc)                                                                                                      \
  if ((pc) >= frame->rival) return step;                                                                               \
  count_block(step, active, frame);                                                                                    \
  GO(&frame->code->steps[pc])

HANDLER(step_stop) { return step; }
HANDLER(step_jump) { GO_TO(step->targets[0]); }

HANDLER(step_branch) {
  Mask taken = SOURCE_PREDICATE(step->condition) & active;
  if (taken && taken != active) return step;
  GO_TO(step->targets[!taken]);
}

HANDLER(step_loop) {
  if (!--frame->budget) return step;
  GO_TO(step->targets[0]);
}

static uint32_t exit_pc(const Frame *frame) { return frame->code->program->instruction_count - 1; }

static void send(const Frame *frame, uint32_t pc, Mask lanes, Wait wait) {
  if (lanes && pc != exit_pc(frame)) warp_add(&frame->block->warps[frame->warp], (Group){pc, lanes, wait});
}

// A frame starts with the pc to return to and the caller's frame.
static void call(const Frame *frame, const Step *step, const IrInstruction *instruction, Mask lanes) {
  Block *block = frame->block;
  Warp *warp = &block->warps[frame->warp];
  u32x32 frames = warp->frames + (uint32_t)instruction->offset;
  Mask overflowing = lanes & LANES_MASK(frames + IR_FRAME_HEADER > block->launch->local_size);
  if (overflowing)
    block_fault(block, frame->warp, first_lane(overflowing), instruction, ERROR_ADDRESS,
                "a call overflows the thread's stack (see cudaLimitStackSize)");
  isa_local_store32(block_local(block, frame->warp), frames, step->targets[0], lanes, 4);
  isa_local_store32(block_local(block, frame->warp), frames + 4, warp->frames, lanes, 4);
  warp->frames = LANES_SELECT(lanes, frames, warp->frames);
  send(frame, step->targets[1], lanes, WAIT_NONE);
}

static void go_back(const Frame *frame, const IrInstruction *instruction, Mask lanes) {
  Block *block = frame->block;
  Warp *warp = &block->warps[frame->warp];
  u32x32 targets = isa_local_load32(block_local(block, frame->warp), warp->frames, lanes, 4);
  u32x32 frames = isa_local_load32(block_local(block, frame->warp), warp->frames + 4, lanes, 4);
  Mask damaged = LANES_MASK(frames > warp->frames) | LANES_MASK(frames % IR_FRAME_HEADER != 0) |
                 LANES_MASK(targets >= exit_pc(frame));
  if (damaged & lanes)
    block_fault(block, frame->warp, first_lane(damaged & lanes), instruction, ERROR_RETURN,
                "a return through a stack that was overwritten");
  warp->frames = LANES_SELECT(lanes, frames, warp->frames);
  while (lanes) {
    uint32_t pc = isa_lane(targets, first_lane(lanes));
    Mask together = lanes & LANES_MASK(targets == pc);
    send(frame, pc, together, WAIT_NONE);
    lanes &= ~together;
  }
}

// Runs a step that its handler left to the scheduler.
static void finish_step(Frame *frame, const Step *step, const char *registers, Mask lanes) {
  const char *constants = frame->code->constants;
  uint32_t pc = (uint32_t)(step - frame->code->steps);
  const IrInstruction *instruction = &frame->code->program->instructions[pc];
  if (instruction->op >= OP_JUMP) count_block(step, lanes, frame);
  switch (instruction->op) {
  case OP_JUMP: send(frame, step->targets[0], lanes, WAIT_NONE); break;
  case OP_BRANCH:
    send(frame, step->targets[0], lanes & SOURCE_PREDICATE(step->condition), WAIT_NONE);
    send(frame, step->targets[1], lanes & ~SOURCE_PREDICATE(step->condition), WAIT_NONE);
    break;
  case OP_LOOP: {
    bool gives_way = instruction->mode & MODE_ORDERED && isa_spin_gives_way(&frame->block->spins[frame->warp], lanes);
    frame->budget -= frame->budget > 0;
    send(frame, step->targets[0], lanes, gives_way ? WAIT_TURN : WAIT_NONE);
    break;
  }
  case OP_BARRIER: send(frame, pc, lanes, WAIT_BARRIER); break;
  case OP_CALL:
    frame->budget -= frame->budget > 0;
    call(frame, step, instruction, lanes);
    break;
  case OP_RETURN: go_back(frame, instruction, lanes); break;
  case OP_EXIT: break;
  default:
    send(frame, pc, lanes, WAIT_MEMBERS);
    while (collective_release(frame)) continue;
  }
}

// The warp arrives when all its lanes are at barriers with one number, at whatever pcs.
static void arrive_if_whole(const Frame *frame, const char *registers) {
  const char *constants = frame->code->constants;
  Warp *warp = &frame->block->warps[frame->warp];
  Arrival arrival = {0};
  for (uint32_t g = 0; g < warp->group_count; g++) {
    Group group = warp->groups[g];
    const uint32_t *sources = frame->code->steps[group.pc].sources;
    uint32_t lane = first_lane(group.lanes);
    if (group.wait != WAIT_BARRIER || (g && SOURCE_B32(sources[0])[lane] != arrival.barrier)) {
      frame->block->waiting |= 1U << frame->warp; // for ever: nothing outside the warp can help
      return;
    }
    arrival = (Arrival){SOURCE_B32(sources[0])[lane], SOURCE_B32(sources[1])[lane],
                        arrival.votes | (SOURCE_PREDICATE(sources[2]) & group.lanes), arrival.voters | group.lanes};
  }
  warp->barrier_pc = warp->groups->pc;
  while (warp_lanes_waiting(warp, WAIT_BARRIER)) {
    uint32_t g = 0;
    while (warp->groups[g].wait != WAIT_BARRIER) g++;
    Group group = warp_remove(warp, g);
    warp_add(warp, (Group){frame->code->steps[group.pc].targets[0], group.lanes, WAIT_NONE});
  }
  barrier_arrive(frame->block, frame->warp, &frame->code->program->instructions[warp->barrier_pc], arrival);
}

// No group can run.
static Turn end_turn(const Frame *frame, const char *registers) {
  Warp *warp = &frame->block->warps[frame->warp];
  if (!warp->group_count) {
    barrier_advance(frame->block, 0, 1U << frame->warp);
    return TURN_OVER;
  }
  if (!warp_lanes_waiting(warp, WAIT_TURN)) {
    arrive_if_whole(frame, registers);
    return TURN_OVER;
  }
  for (uint32_t g = 0; g < warp->group_count; g++)
    if (warp->groups[g].wait == WAIT_TURN) warp->groups[g].wait = WAIT_NONE;
  return TURN_SPINNING;
}

// The index of the last group before `before` that can run, or IR_NONE.
static uint32_t find_ready(const Warp *warp, uint32_t before) {
  while (before && warp->groups[before - 1].wait != WAIT_NONE) before--;
  return before - 1;
}

void interp_start(Block *block, uint32_t warp) {
  const IrProgram *program = block->launch->program;
  warp_clear(&block->warps[warp]);
  warp_add(&block->warps[warp], (Group){program->code.blocks.items[program->entry].first,
                                        block_lanes(block->launch->thread_count, warp), WAIT_NONE});
}

Turn interp_run(const InterpCode *code, Block *block, uint32_t index) {
  Frame frame = {code, block, index, .budget = TURN_BUDGET};
  Warp *warp = &block->warps[index];
  char *registers = block_registers(block, index);
  while (frame.budget) {
    uint32_t ready = find_ready(warp, warp->group_count);
    if (ready == IR_NONE) {
      if (warp->group_count && collective_release(&frame)) continue; // a member may have exited
      return end_turn(&frame, registers);
    }
    Group group = warp_remove(warp, ready);
    uint32_t rival = find_ready(warp, ready);
    frame.rival = rival == IR_NONE ? exit_pc(&frame) : warp->groups[rival].pc;
    const Step *step = &code->steps[group.pc];
    finish_step(&frame, step->run(step, registers, code->constants, group.lanes, &frame), registers, group.lanes);
  }
  return TURN_PAUSED;
}
