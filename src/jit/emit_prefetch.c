// Prints prefetches. The host's own prefetcher follows only a few streams, and a warp may have one for each lane.
#include "jit/emit_access.h"

enum { LINE = 64, TILE_AHEAD = 512, STREAM_AHEAD = 3 * LINE }; // bytes

static void prefetch(const Access *access, const char *address, uint32_t ahead) {
  Emitter *emitter = access->emitter;
  PRINT("    __builtin_prefetch(%s + %u, %d);\n", address, ahead, access->instruction->op != OP_LOAD);
}

// Whether an access shortly before this one reaches much the same cache lines.
static bool follows_neighbour(const Access *access) {
  const IrInstruction *own = access->instruction;
  const IrInstruction *first = access->emitter->plan->program->code.blocks.items[access->emitter->block].code.items;
  for (const IrInstruction *i = own; i > first && own - i < 32;) {
    i--;
    if (ir_writes(i, ir_sources(own))) break;
    if (ir_is_access(i->op) && ir_sources(i)->index == ir_sources(own)->index &&
        (uint64_t)own->offset - (uint64_t)i->offset + LINE / 2 < LINE)
      return true;
  }
  return false;
}

// What lies a little further on in each row is what the next warps or blocks will want.
static void prefetch_rows(const Access *access, bool in_loop) {
  Layout layout = access->layout;
  bool runs = layout.kind == LAYOUT_RUNS, whole = runs && layout.count == WARP_SIZE;
  if ((runs && layout.stride <= 0) || (in_loop && !whole) || follows_neighbour(access)) return;
  uint32_t stride = runs ? (uint32_t)layout.stride : access->bytes, step = 8;
  while (step < WARP_SIZE && 2 * step * stride <= LINE && layout.kind != LAYOUT_RAGGED) step *= 2;
  if (runs) step = LESSER(LESSER(step, layout.count), 1U << last_lane(LINE / stride));
  if (in_loop && step < 8) return;
  for (uint32_t lane = 0; lane < WARP_SIZE; lane += step)
    prefetch(access, access_run_start(access, lane, 1), GREATER(whole ? 4 * WARP_SIZE * stride : 0, TILE_AHEAD));
}

// The lanes take turns, so that each comes up once while it crosses a cache line.
static void prefetch_streams(const Access *access) {
  Emitter *emitter = access->emitter;
  uint32_t turn = GREATER(WARP_SIZE * access->bytes / LINE, 1U);
  for (uint32_t lane = 0; lane < turn; lane++)
    prefetch(
        access,
        TEXT("host + (%s)[((uintptr_t)host / %u * %u + %u) %% 32]", access_offsets(access), access->bytes, turn, lane),
        STREAM_AHEAD);
}

void emit_prefetch(const Access *access) {
  const PlanBlock *block = &access->emitter->plan->blocks[access->emitter->block];
  if (access->space > SPACE_GLOBAL || access->uniform || access->layout.kind == LAYOUT_NEAR) return;
  if (access->layout.kind == LAYOUT_SCATTERED) {
    if (block->in_tight_loop) prefetch_streams(access);
  } else if (access->layout.kind == LAYOUT_CHECKED && block->walks) {
    for (uint32_t lane = 0; lane < WARP_SIZE; lane += 4)
      prefetch(access, access_run_start(access, lane, 1), WALK_AHEAD * access->size);
  } else {
    prefetch_rows(access, block->in_tight_loop);
  }
}
