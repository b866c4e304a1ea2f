#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "exec/state.h"

void block_number_threads(const uint32_t shape[3], u32x32 threads[][3]) {
  for (uint32_t warp = 0; warp * WARP_SIZE < shape[0] * shape[1] * shape[2]; warp++) {
    // Exact, since the numbers are at most 1024.
    u32x32 number = LANE_INDEX + warp * WARP_SIZE, row = number * ((1U << 20) / shape[0] + 1) >> 20;
    threads[warp][2] = row * ((1U << 20) / shape[1] + 1) >> 20;
    threads[warp][1] = row - threads[warp][2] * shape[1];
    threads[warp][0] = number - row * shape[0];
  }
}

u32x32 block_thread_special(const u32x32 threads[][3], uint32_t warp, IrSpecial special) {
  if (special == SPECIAL_LANE) return LANE_INDEX;
  return special == SPECIAL_WARP ? (u32x32)warp : threads[warp][special - SPECIAL_THREAD_X];
}

void block_release(Block *block) {
  arena_free(&block->scratch);
  if (block->storage) munmap(block->storage, block->storage_size);
  block->storage = NULL;
  block->storage_size = 0;
}

bool block_attach(Block *block, Launch *launch, Error *error) {
  const IrProgram *program = launch->program;
  block->launch = launch;
  block->warp_count = (launch->thread_count + WARP_SIZE - 1) / WARP_SIZE;
  block->counts = (Counts){0};
  if (memcmp(&block->specials[SPECIAL_THREADS_X], &launch->specials[SPECIAL_THREADS_X], sizeof(uint32_t[3])) != 0)
    block_number_threads(&launch->specials[SPECIAL_THREADS_X], block->threads);
  memcpy(block->specials, launch->specials, sizeof block->specials);
  char *windows;
  struct {
    char **start;
    size_t size;
  } parts[] = {{&windows, program->site_count * sizeof(Window)},
               {&block->parameters, launch->parameter_size},
               {&block->shared, launch->shared_limit},
               {&block->registers, (size_t)block->warp_count * program->register_bytes},
               {&block->local, (size_t)block->warp_count * WARP_SIZE * launch->local_size}};
  size_t size = MEMORY_SLACK;
  for (size_t p = 0; p < COUNT(parts); p++) size += align_up(parts[p].size, alignof(Lanes)) + MEMORY_SLACK;
  if (size > block->storage_size) {
    block_release(block);
    size = align_up(size, 1 << 16);
    void *storage = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (storage == MAP_FAILED)
      return error_set(error, ERROR_UNSUPPORTED, "the host cannot map %zu bytes for a block: %s", size,
                       strerror(errno));
    block->storage = storage;
    block->storage_size = size;
  }
  char *next = block->storage + MEMORY_SLACK;
  for (size_t p = 0; p < COUNT(parts); p++) {
    *parts[p].start = next;
    next += align_up(parts[p].size, alignof(Lanes)) + MEMORY_SLACK;
  }
  block->windows = memset(windows, 0, parts[0].size);
  memcpy(block->parameters, launch->parameters, launch->parameter_size);
  return true;
}

void block_start(Block *block, const uint32_t index[3]) {
  uint32_t *specials = block->specials;
  memcpy(&specials[SPECIAL_BLOCK_X], index, sizeof(uint32_t[3]));
  uint32_t number = index[0] + specials[SPECIAL_BLOCKS_X] * (index[1] + specials[SPECIAL_BLOCKS_Y] * index[2]);
  specials[SPECIAL_MULTIPROCESSOR] = number % specials[SPECIAL_MULTIPROCESSORS];
  block->live = lowest_lanes(block->warp_count);
  block->waiting = 0;
  EACH_BIT (barrier, block->barriers_begun) block->barriers[barrier] = (Barrier){0};
  block->barriers_begun = 0;
  if (block->launch->program->polls) memset(block->spins, 0, block->warp_count * sizeof(Spin));
  // Every thread ends in one `ret` or `exit`, which the engines do not run.
  block->counts.warps += block->warp_count;
  block->counts.threads += block->launch->thread_count;
}

void block_locate_fault(const Block *block, uint32_t warp, uint32_t lane, const IrInstruction *instruction,
                        Fault *fault) {
  fault->instruction = instruction;
  for (int axis = 0; axis < 3; axis++) {
    fault->block[axis] = block->specials[SPECIAL_BLOCK_X + axis];
    fault->thread[axis] = block->threads[warp][axis][lane];
  }
}

void block_fault(Block *block, uint32_t warp, uint32_t lane, const IrInstruction *instruction, ErrorKind kind,
                 const char *format, ...) {
  Fault *fault = &block->fault;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->error.message, sizeof fault->error.message, format, arguments);
  va_end(arguments);
  fault->error.kind = kind;
  fault->error.line = instruction->line;
  block_locate_fault(block, warp, lane, instruction, fault);
  longjmp(block->escape, 1);
}
