// The state of running code, which both engines share. A warp is plain data, never a host stack: its registers, its
// local memory (which holds its call frames), and its groups of lanes.
#pragma once
#include <setjmp.h>
#include <stdatomic.h>

#include "base/error.h"
#include "exec/printed.h"
#include "exec/regions.h"
#include "ir/ir.h"
#include "isa/memory.h"
#include "isa/spin.h"

enum { BLOCK_MOST_WARPS = 32, BLOCK_MOST_THREADS = BLOCK_MOST_WARPS * WARP_SIZE, BLOCK_BARRIERS = 16 };

// What all the blocks of one launch have in common.
typedef struct {
  const IrProgram *program;
  uint32_t specials[SPECIAL_COUNT]; // those that are the same throughout
  uint32_t thread_count;            // of a block
  uint32_t shared_limit;            // the first shared address past the block's
  uint32_t local_size;              // of a thread
  const char *parameters;           // and the addresses of the program's symbols
  uint32_t parameter_size;
  uint32_t device, clock_kilohertz;
  Regions *regions;
  Printed *printed;
  bool shares_memory; // other host threads run blocks too
  bool counts;        // instructions must be counted
  atomic_bool stop;   // engines look at back edges
} Launch;

typedef enum : uint8_t {
  WAIT_NONE,
  WAIT_TURN,    // it was spinning, and lets its siblings run
  WAIT_MEMBERS, // at a .sync instruction, for the lanes that it names
  WAIT_BARRIER, // at a barrier, for the rest of its warp
} Wait;

typedef struct {
  uint32_t pc;
  Mask lanes;
  Wait wait;
} Group;

typedef struct {
  uint32_t group_count;
  Group groups[WARP_SIZE]; // by descending pc; exited lanes are in none
  u32x32 frames;           // each lane's current frame
  uint32_t barrier_pc;     // the last barrier that the whole warp reached
} Warp;

typedef struct {
  Mask waiting;      // warps
  uint32_t arrived;  // warps, with those that went on
  uint32_t expected; // warps, or 0 for all that have not exited
  uint32_t votes, voters;
} Barrier;

// Why a launch failed. The message says what happened; whoever reports it adds where.
typedef struct {
  Error error;
  const IrInstruction *instruction;
  uint32_t block[3], thread[3];
} Fault;

// One running block. A host thread keeps it from block to block, and from launch to launch.
typedef struct {
  Launch *launch;
  uint32_t specials[SPECIAL_COUNT];
  uint32_t warp_count;
  Mask live, waiting;  // warps that have not exited, and those among them at a barrier
  Mask barriers_begun; // those with arrivals
  Counts counts;
  char *shared, *local, *registers, *parameters;
  Window *windows; // the interpreter's, by site
  Barrier barriers[BLOCK_BARRIERS];
  uint32_t votes[BLOCK_MOST_WARPS], voters[BLOCK_MOST_WARPS]; // at each warp's last barrier
  Spin spins[BLOCK_MOST_WARPS];
  u32x32 threads[BLOCK_MOST_WARPS][3];
  Warp warps[BLOCK_MOST_WARPS];
  Transfer transfer;
  Arena scratch;
  char *storage;
  size_t storage_size;
  jmp_buf escape; // a fault jumps here
  Fault fault;
} Block;

// How a warp's turn ended.
typedef enum {
  TURN_OVER,     // it exited, or came to a barrier
  TURN_SPINNING, // it waits on memory
  TURN_PAUSED,   // it has run long, and should go on next
} Turn;

// block.c
// Readies a zeroed or used block for the blocks of a launch. Fails only for want of host memory.
bool block_attach(Block *block, Launch *launch, Error *error);
void block_release(Block *block);
// Starts the block at these coordinates. Its warps are started by the engine that runs them.
void block_start(Block *block, const uint32_t index[3]);
// The threads that a warp starts with.
static inline Mask block_lanes(uint32_t thread_count, uint32_t warp) {
  return lowest_lanes(thread_count - warp * WARP_SIZE);
}
static inline char *block_local(const Block *block, uint32_t warp) {
  return block->local + (size_t)warp * block->launch->local_size * WARP_SIZE;
}
static inline char *block_registers(const Block *block, uint32_t warp) {
  return block->registers + (size_t)warp * block->launch->program->register_bytes;
}
// Fills `threads` with each thread's coordinates in a block of this shape.
void block_number_threads(const uint32_t shape[3], u32x32 threads[][3]);
u32x32 block_thread_special(const u32x32 threads[][3], uint32_t warp, IrSpecial special);
// Fills in where a fault happened.
void block_locate_fault(const Block *block, uint32_t warp, uint32_t lane, const IrInstruction *instruction,
                        Fault *fault);
// Records a fault and jumps to the block's `escape`.
[[noreturn, gnu::format(printf, 6, 7)]] void block_fault(Block *block, uint32_t warp, uint32_t lane,
                                                         const IrInstruction *instruction, ErrorKind kind,
                                                         const char *format, ...);

// warp.c
// Leaves the warp with no lanes, in the kernel's frame.
void warp_clear(Warp *warp);
// Adds lanes, joining any group that is at the same pc for the same reason.
void warp_add(Warp *warp, Group group);
Group warp_remove(Warp *warp, uint32_t index);
// The lanes that wait for this reason, and all the lanes.
Mask warp_lanes_waiting(const Warp *warp, Wait wait);
Mask warp_lanes(const Warp *warp);

// barrier.c
typedef struct {
  uint32_t barrier, threads; // the operands; 0 threads means all
  Mask votes, voters;
} Arrival;
// A whole warp comes to a barrier instruction.
void barrier_arrive(Block *block, uint32_t warp, const IrInstruction *instruction, Arrival arrival);
// These warps come to a plain `bar.sync 0`, and those exit.
void barrier_advance(Block *block, Mask arrived, Mask exited);

// access.c
// Does a load, store or atomic of any kind, a lane at a time, with the block's `transfer`: it holds the addresses
// (offset included) and the values, and gets the results. Faults where a GPU would. Points `window` at what was
// reached.
void access_slowly(Block *block, uint32_t warp, const IrInstruction *instruction, Mask active, Window *window);
// Reads for one lane through a generic address, or faults.
uint64_t access_read(Block *block, uint32_t warp, uint32_t lane, const IrInstruction *instruction, uint64_t address,
                     uint32_t size);

// service.c
// Does an OP_SERVICE. The sources are in the values of the block's `transfer`, and the result goes to the first.
void service_run(Block *block, uint32_t warp, const IrInstruction *instruction, Mask active);
