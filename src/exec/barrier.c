// Block barriers (PTX ISA 9.7.13.1). They count warps, and a warp that has exited is not waited for.
#include "exec/state.h"

static void open_if_complete(Block *block, uint32_t index) {
  Barrier *barrier = &block->barriers[index];
  if (barrier->arrived < (barrier->expected ? barrier->expected : lane_count(block->live))) return;
  if (barrier->voters)
    EACH_BIT (warp, barrier->waiting) {
      block->votes[warp] = barrier->votes;
      block->voters[warp] = barrier->voters;
    }
  block->waiting &= ~barrier->waiting;
  block->barriers_begun &= ~(1U << index);
  *barrier = (Barrier){0};
}

static void enter(Block *block, uint32_t index, uint32_t count, Mask waiting) {
  block->barriers[index].arrived += count;
  block->barriers[index].waiting |= waiting;
  block->barriers_begun |= 1U << index;
  block->waiting |= waiting;
  open_if_complete(block, index);
}

void barrier_arrive(Block *block, uint32_t warp, const IrInstruction *instruction, Arrival arrival) {
  if (arrival.barrier >= BLOCK_BARRIERS || arrival.threads % WARP_SIZE)
    block_fault(block, warp, first_lane(arrival.voters), instruction, ERROR_INSTRUCTION,
                "barrier %u for %u threads is illegal: there are %d barriers, and they count whole warps",
                arrival.barrier, arrival.threads, BLOCK_BARRIERS);
  Barrier *barrier = &block->barriers[arrival.barrier];
  barrier->expected = arrival.threads / WARP_SIZE;
  if (mode_variant(instruction->mode) >= BARRIER_COUNT) {
    barrier->votes += lane_count(arrival.votes & arrival.voters);
    barrier->voters += lane_count(arrival.voters);
  }
  enter(block, arrival.barrier, 1, mode_variant(instruction->mode) == BARRIER_ARRIVE ? 0 : 1U << warp);
}

void barrier_advance(Block *block, Mask arrived, Mask exited) {
  block->live &= ~exited;
  if (arrived) enter(block, 0, lane_count(arrived), arrived);
  if (exited)
    EACH_BIT (index, block->barriers_begun) open_if_complete(block, index);
}
