// A job: one host thread's part in a launch. It claims blocks in launch order, and gives their warps turns.
#pragma once
#include "device/launch.h"

typedef struct Job {
  Block block;
  struct Job *next;
  KernelRun *run;
  JitRun *jit;
  JitBinding *binding;      // NULL while the interpreter runs
  uint64_t next_block, end; // the blocks that it has claimed
  uint32_t index[3];        // of the next block
  bool in_block;
  Mask compiled, turn;  // warps in compiled code, and those yet to run in this sweep
  uint64_t last_offer;  // when the JIT was last asked
  uint64_t interpreted; // nanoseconds, up to then
  uint64_t blocks, compiled_blocks;
} Job;

typedef enum {
  JOB_ENDED,
  JOB_WAITING, // its block is spinning on something that another block, kernel or thread must do
} JobState;

Job *job_create(void);
void job_destroy(Job *job);
void job_begin(Job *job, KernelRun *run);
// With `one_block`, it ends after the present block, so that the thread's other jobs get their turn.
JobState job_continue(Job *job, bool one_block);

// stuck.c
// Fails the launch with a timeout, saying where the block's warps are.
void stuck_report(Job *job, const char *reason);
