// Runs compiled code, does its slow paths, and hands a warp to the interpreter where it cannot go on.
#include <stdlib.h>
#include <string.h>

#include "interp/interp.h"
#include "jit/binding.h"

struct JitRun {
  JitFrame frame; // first, so that compiled code's pointer to it leads here
  Block *block;
  const JitBinding *binding;
  JitWarp starts[BLOCK_MOST_WARPS];
  Evaluator evaluator;
  Arena storage;
  struct Setting { // while this stays the same, so do the storage and what the windows show
    uint64_t binding, removals, device;
    const char *shared;
  } setting;
};

JitRun *jit_run_create(void) { return heap_allocate(sizeof(JitRun)); }

void jit_run_destroy(JitRun *run) {
  arena_free(&run->evaluator.arena);
  arena_free(&run->storage);
  free(run);
}

static void slowly(JitFrame *frame, uint32_t warp, uint32_t pc, Mask lanes) {
  JitRun *run = (JitRun *)frame;
  const Plan *plan = run->binding->plan;
  const IrInstruction *instruction = &plan->program->instructions[pc];
  if (instruction->op == OP_SERVICE) {
    service_run(run->block, warp, instruction, lanes);
    return;
  }
  const Node *address = plan->sites[instruction->site].value;
  if (address) { // a serial span gives its own
    evaluator_begin(&run->evaluator, warp);
    const Lanes *value = evaluate(&run->evaluator, address);
    frame->transfer->address = address->key.class == CLASS_B64 ? value->b64 : LANES_WIDEN(value->b32);
  }
  Window *window = &frame->windows[instruction->site];
  access_slowly(run->block, warp, instruction, lanes, window);
  window->span -= LESSER(window->span, run->binding->extents[instruction->site]);
}

void jit_attach(JitRun *run, const JitBinding *binding, Block *block) {
  const Plan *plan = binding->plan;
  Launch *launch = block->launch;
  JitFrame *frame = &run->frame;
  struct Setting setting = {binding->serial, launch->regions->removals, launch->device, block->shared};
  if (memcmp(&setting, &run->setting, sizeof setting) != 0) {
    run->setting = setting;
    arena_free(&run->storage);
    frame->windows = NEW(&run->storage, Window, plan->program->site_count);
    frame->kept = arena_allocate(&run->storage, (size_t)block->warp_count * plan->kept_size, alignof(Lanes));
    frame->spilled = arena_allocate(&run->storage, plan->spill_size, alignof(Lanes));
    for (uint32_t warp = 0; warp < block->warp_count; warp++)
      run->starts[warp] = (JitWarp){0, block_lanes(launch->thread_count, warp)};
  }
  run->block = block;
  run->binding = binding;
  frame->specials = block->specials;
  frame->votes = block->votes;
  frame->voters = block->voters;
  frame->parameters = run->evaluator.parameters = block->parameters;
  frame->tables = binding->tables;
  frame->shared = block->shared;
  frame->local = block->local;
  frame->spins = block->spins;
  frame->transfer = &block->transfer;
  frame->stop = (const volatile bool *)&launch->stop;
  frame->shared_limit = launch->shared_limit;
  frame->local_size = launch->local_size;
  frame->shares_memory = launch->shares_memory;
  frame->slowly = slowly;
  run->evaluator.spilled = frame->spilled;
  run->evaluator.spill_offsets = plan->spill_offsets;
}

void jit_start(JitRun *run) { memcpy(run->frame.warps, run->starts, sizeof run->starts); }

void jit_collect_counts(JitRun *run) {
  run->block->counts.warps += run->frame.counts.warps;
  run->block->counts.threads += run->frame.counts.threads;
  run->frame.counts = (Counts){0};
}

static void hand_over_group(JitRun *run, Group group, IndexList live) {
  const Plan *plan = run->binding->plan;
  if (!group.lanes) return;
  EACH (r, live)
    interp_write(run->block, run->frame.warp, *r, evaluate(&run->evaluator, plan->registers[*r].value), group.lanes);
  warp_add(&run->block->warps[run->frame.warp], group);
}

static void hand_over(JitRun *run) {
  const JitFrame *frame = &run->frame;
  const IrProgram *program = run->binding->plan->program;
  const IrBlock *blocks = program->code.blocks.items;
  uint32_t block = program->entry;
  while (blocks[block + 1].first <= frame->pc) block++;
  evaluator_begin(&run->evaluator, frame->warp);
  warp_clear(&run->block->warps[frame->warp]);
  // At a back edge, the loop has already given way.
  Group group = {frame->pc, frame->lanes, WAIT_NONE};
  if (program->instructions[frame->pc].op == OP_LOOP)
    group = (Group){blocks[blocks[block].next[0]].first, frame->lanes, WAIT_TURN};
  Arena scratch = {0};
  hand_over_group(run, group, keep_live_at(program, &scratch, block, frame->pc));
  arena_free(&scratch);
  IndexList parked = run->binding->plan->blocks[block].parked;
  for (uint32_t p = 0; p < parked.count; p++) {
    const IrBlock *at = &blocks[parked.items[p]];
    hand_over_group(run, (Group){at->first, UNALIGNED(Mask, frame->spilled + p * sizeof(Mask)), WAIT_NONE}, at->live);
  }
}

JitTurns jit_run(JitRun *run, Mask warps) {
  JitFrame *frame = &run->frame;
  JitTurns turns = {run->binding->variant->sweep(frame, warps)};
  turns.spinning = frame->spinning;
  barrier_advance(run->block, frame->arrived, frame->exited);
  if (frame->exit == JIT_BARRIER)
    barrier_arrive(run->block, frame->warp, &run->binding->plan->program->instructions[frame->pc],
                   (Arrival){frame->barrier, frame->threads, frame->barrier_votes, frame->lanes});
  if (frame->exit == JIT_HANDED_OVER) {
    hand_over(run);
    turns.handed_over = 1U << frame->warp;
  }
  return turns;
}

Group jit_position(const JitRun *run, uint32_t warp) {
  const JitFrame *frame = &run->frame;
  const IrProgram *program = run->binding->plan->program;
  if (frame->exit == JIT_STOPPED && frame->warp == warp) return (Group){frame->pc, frame->lanes};
  JitWarp own = frame->warps[warp];
  const IrBlock *blocks = program->code.blocks.items;
  return (Group){own.resume ? blocks[own.resume].first - 1 : blocks[program->entry].first, own.lanes};
}
