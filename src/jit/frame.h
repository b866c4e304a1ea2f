// What passes between the simulator and compiled code. Both sides compile this file.
#pragma once
#include "isa/memory.h"
#include "isa/spin.h"

// How a warp left compiled code. The first three do not end a sweep.
typedef enum {
  JIT_EXITED,
  JIT_ARRIVED,  // at a plain `bar.sync 0`
  JIT_SPINNING, // in a loop that gave way
  JIT_BARRIER,  // at any other barrier
  JIT_HANDED_OVER,
  JIT_STOPPED,
} JitExit;

typedef struct {
  uint32_t resume; // 0 at the start, else one more than the block that suspended it
  Mask lanes;
} JitWarp;

typedef struct JitFrame {
  // Does the memory or service instruction at `pc`.
  void (*slowly)(struct JitFrame *frame, uint32_t warp, uint32_t pc, Mask lanes);
  const uint32_t *specials, *votes, *voters;
  const char *parameters;
  const char *tables; // each warp's values that are fixed for the launch
  char *kept;         // each warp's registers across a suspension
  char *spilled;      // registers for the simulator to read: an address, or everything at a hand-over
  char *shared, *local;
  Window *windows;
  Spin *spins;
  Transfer *transfer;
  const volatile bool *stop;
  uint32_t shared_limit, local_size;
  bool shares_memory;
  Counts counts;

  // What a sweep did.
  Mask arrived, exited, spinning;
  JitExit exit; // of the warp that ended it early, else JIT_EXITED
  uint32_t warp, pc, barrier, threads;
  Mask lanes, barrier_votes;

  JitWarp warps[WARP_SIZE];
} JitFrame;

// Gives each warp in `turn` its turn, lowest first. Returns those that it did not get to.
typedef Mask JitSweep(JitFrame *frame, Mask turn);
