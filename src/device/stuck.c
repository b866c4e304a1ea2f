// Says where the threads of a block that cannot finish are.
#include "device/job.h"

enum { MOST_PLACES = 8 };

typedef struct {
  uint32_t pc, warp, lane, threads;
  bool waits;
} Place;

typedef struct {
  uint32_t count;
  Place places[MOST_PLACES];
} Places;

static void note(Places *all, uint32_t pc, uint32_t warp, Mask lanes, bool waits) {
  uint32_t p = 0;
  while (p < all->count && (all->places[p].pc != pc || all->places[p].waits != waits)) p++;
  if (p == MOST_PLACES) return;
  if (p == all->count) all->places[all->count++] = (Place){pc, warp, first_lane(lanes), 0, waits};
  all->places[p].threads += lane_count(lanes);
}

static Places find_places(const Job *job) {
  const Block *block = &job->block;
  Places all = {0};
  EACH_BIT (w, block->live) {
    const Warp *warp = &block->warps[w];
    bool waits = block->waiting >> w & 1;
    if (job->compiled >> w & 1) {
      Group group = jit_position(job->jit, w);
      note(&all, group.pc, w, group.lanes, waits);
      continue;
    }
    for (uint32_t g = warp->group_count; g-- > 0;) {
      Group group = warp->groups[g];
      note(&all, waits && group.wait == WAIT_NONE ? warp->barrier_pc : group.pc, w, group.lanes,
           waits || group.wait > WAIT_TURN);
    }
  }
  return all;
}

void stuck_report(Job *job, const char *reason) {
  const Block *block = &job->block;
  const IrInstruction *instructions = job->run->launch.program->instructions;
  Places all = find_places(job);
  Error detail = {0};
  for (const Place *place = all.places; place < all.places + all.count; place++) {
    const u32x32 *thread = block->threads[place->warp];
    error_append(&detail, "\n  %u threads from (%u,%u,%u) %s ", place->threads, thread[0][place->lane],
                 thread[1][place->lane], thread[2][place->lane], place->waits ? "wait at" : "are running at");
    ptx_describe_place(job->run->kernel->module->ptx, &instructions[place->pc], &detail);
  }
  Fault fault;
  block_locate_fault(block, all.places->warp, all.places->lane, &instructions[all.places->pc], &fault);
  error_set(&fault.error, ERROR_TIMEOUT, "%s", reason);
  launch_fail(job->run, &fault, detail.message);
}
