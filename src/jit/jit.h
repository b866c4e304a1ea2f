// The JIT: it compiles hot kernels to host vector code, in another process, and runs their warps.
#pragma once
#include "exec/state.h"
#include "jit/frame.h"

typedef struct Jit Jit;               // the compiler and its cache, found on first need
typedef struct JitKernel JitKernel;   // all that is known of one program
typedef struct JitBinding JitBinding; // compiled code, ready for a launch
typedef struct JitRun JitRun;         // the state of a block's compiled warps

// With `waits`, every launch waits for its code. Otherwise the interpreter runs until the code is there.
Jit *jit_create(bool waits);
void jit_destroy(Jit *jit);
JitKernel *jit_kernel_create(Jit *jit, const IrProgram *program);
void jit_kernel_destroy(JitKernel *kernel);

// Asks for a launch's code, telling how many nanoseconds the interpreter has spent on it since the last call and how
// many seem to remain. Gives NULL until it is ready. It is thread-safe. Release what it gives.
JitBinding *jit_offer(JitKernel *kernel, const Launch *launch, uint64_t spent, uint64_t remaining);
void jit_release(JitBinding *binding);

JitRun *jit_run_create(void);
void jit_run_destroy(JitRun *run);
// After block_attach. The binding must stay until the last block has ended.
void jit_attach(JitRun *run, const JitBinding *binding, Block *block);
// After block_start: makes all the warps compiled ones.
void jit_start(JitRun *run);

typedef struct {
  Mask rest;        // warps that have not had their turn
  Mask spinning;    // warps that wait on memory
  Mask handed_over; // a warp that is the interpreter's from now on, and is still in its turn
} JitTurns;
// Gives compiled warps their turns, lowest first. A fault jumps to the block's `escape`.
JitTurns jit_run(JitRun *run, Mask warps);
// The instruction at which a compiled warp is suspended, and its lanes.
Group jit_position(const JitRun *run, uint32_t warp);
// Adds what compiled code has counted to the block's counts.
void jit_collect_counts(JitRun *run);
