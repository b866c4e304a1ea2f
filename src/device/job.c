#include "device/job.h"

#include <stdlib.h>

#include "base/clock.h"

enum {
  LARGEST_CLAIM = 256,
  OFFER_INTERVAL = 500 * MICROSECOND,
  PATIENCE = 4, // sweeps in which warps spin, before the block is set aside
};

Job *job_create(void) {
  Job *job = heap_allocate(sizeof *job);
  job->jit = jit_run_create();
  return job;
}

void job_destroy(Job *job) {
  block_release(&job->block);
  jit_run_destroy(job->jit);
  free(job);
}

static uint64_t unclaimed(const Operation *operation) {
  uint64_t claimed = operation->claimed; // it can pass the end
  return operation->pieces - LESSER(claimed, operation->pieces);
}

// Asks the JIT whether it has code yet. The block in hand stays with the interpreter.
static void offer(Job *job, uint64_t now) {
  KernelRun *run = job->run;
  uint64_t spent = now - job->last_offer;
  double left = (double)(unclaimed(&run->operation) + job->end - job->next_block);
  job->interpreted += spent;
  double remaining = left * (double)job->interpreted / (double)GREATER(job->blocks, 1U);
  job->binding = jit_offer(run->kernel->jit, &run->launch, spent + atomic_exchange(&run->kernel->unreported, 0),
                           (uint64_t)LESSER(remaining, 1e18));
  if (job->binding) jit_attach(job->jit, job->binding, &job->block);
  job->last_offer = job->binding ? 0 : clock_nanoseconds();
}

static void offer_if_due(Job *job) {
  if (job->binding || !job->run->kernel->jit) return;
  uint64_t now = clock_nanoseconds();
  if (now - job->last_offer >= OFFER_INTERVAL) offer(job, now);
}

// Waiting for the compiler does not count towards --timeout.
static void offer_first(Job *job) {
  Operation *operation = &job->run->operation;
  bool waits = job->run->machine->settings.engine == ENGINE_JIT && !operation->claimed;
  if (waits) operation->began_at = 0;
  offer(job, 0);
  if (waits) operation->began_at = clock_nanoseconds();
}

void job_begin(Job *job, KernelRun *run) {
  job->run = run;
  job->binding = NULL;
  job->next_block = job->end = job->blocks = job->compiled_blocks = job->last_offer = job->interpreted = 0;
  job->in_block = false;
  if (run->machine->devices[run->launch.device].fault) run->launch.stop = true;
  Fault *fault = &job->block.fault;
  fault->instruction = NULL;
  if (!block_attach(&job->block, &run->launch, &fault->error)) launch_fail(run, fault, "");
  else if (run->kernel->jit && !run->launch.stop) offer_first(job);
}

static JobState end_job(Job *job) {
  KernelRun *run = job->run;
  if (run->launch.stop) {
    if (run->late && job->in_block) stuck_report(job, "the kernel ran past --timeout");
    else if (run->late && run->operation.claimed < run->operation.pieces)
      launch_fail(run, &(Fault){{ERROR_TIMEOUT, .message = "the kernel ran past --timeout"}}, "");
    run->operation.claimed = run->operation.pieces;
  }
  if (job->binding) jit_collect_counts(job->jit);
  else if (job->last_offer) run->kernel->unreported += clock_nanoseconds() - job->last_offer;
  jit_release(job->binding);
  if (run->launch.counts) {
    run->warp_instructions += job->block.counts.warps;
    run->thread_instructions += job->block.counts.threads;
    run->compiled_blocks += job->compiled_blocks;
  }
  return JOB_ENDED;
}

// Claims get smaller towards the end, to balance the threads. A block that may wait must not hold others back.
static bool claim(Job *job) {
  Operation *operation = &job->run->operation;
  const Launch *launch = &job->run->launch;
  uint64_t left = unclaimed(operation);
  uint64_t count = launch->program->polls
                       ? 1
                       : LESSER(left / (8 * job->run->machine->settings.threads) + 1, (uint64_t)LARGEST_CLAIM);
  if (!left) return false;
  job->next_block = atomic_fetch_add(&operation->claimed, count);
  job->end = GREATER(job->next_block, LESSER(job->next_block + count, operation->pieces));
  const uint32_t *grid = &launch->specials[SPECIAL_BLOCKS_X];
  uint64_t row = job->next_block / grid[0];
  job->index[0] = (uint32_t)(job->next_block % grid[0]);
  job->index[1] = (uint32_t)(row % grid[1]);
  job->index[2] = (uint32_t)(row / grid[1]);
  return job->next_block < job->end;
}

static void start_block(Job *job) {
  Block *block = &job->block;
  block_start(block, job->index);
  for (int axis = 0; axis < 3 && ++job->index[axis] == block->specials[SPECIAL_BLOCKS_X + axis]; axis++)
    job->index[axis] = 0;
  job->next_block++;
  job->in_block = true;
  job->turn = block->live;
  job->compiled = job->binding ? block->live : 0;
  if (job->binding) jit_start(job->jit);
  else
    EACH_BIT (warp, block->live) interp_start(block, warp);
  job->compiled_blocks += job->binding != NULL;
  job->blocks++;
}

// Gives each warp that can run a turn, lowest first, in whichever engine has it. Returns whether any was spinning.
static bool sweep(Job *job) {
  bool spun = false;
  while (job->turn && !job->run->launch.stop) {
    Mask interpreted = job->turn & ~job->compiled, before = job->turn & ((interpreted & -interpreted) - 1);
    if (before) {
      JitTurns turns = jit_run(job->jit, before);
      job->turn ^= before ^ (turns.rest | turns.handed_over);
      job->compiled &= ~turns.handed_over;
      spun |= turns.spinning != 0;
      continue;
    }
    Turn turn = interp_run(job->run->kernel->code, &job->block, first_lane(interpreted));
    if (turn == TURN_PAUSED) offer_if_due(job);
    else job->turn &= job->turn - 1;
    spun |= turn == TURN_SPINNING;
  }
  return spun;
}

static JobState run_blocks(Job *job, bool one_block) {
  Block *block = &job->block;
  for (uint32_t spins = 0; !job->run->launch.stop;) {
    if (!job->in_block) {
      if (job->next_block == job->end && !claim(job)) break;
      start_block(job);
      spins = 0;
    }
    spins += sweep(job);
    job->turn = block->live & ~block->waiting;
    job->in_block = block->live != 0;
    if (job->in_block && !job->turn) stuck_report(job, "a deadlock: threads wait at barriers that can never be met");
    if (!job->in_block && one_block && job->next_block == job->end) break;
    offer_if_due(job);
    if (job->in_block && spins >= PATIENCE) return JOB_WAITING;
  }
  return end_job(job);
}

JobState job_continue(Job *job, bool one_block) {
  if (!setjmp(job->block.escape)) return run_blocks(job, one_block);
  launch_fail(job->run, &job->block.fault, "");
  return end_job(job);
}
