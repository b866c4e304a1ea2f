#include "device/launch.h"

#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "report/journal.h"

enum {
  SHARED_GRANULE = 128,
  // PTX frames hold what ptxas keeps in registers, so a recursive kernel gets this much more stack than it asked for.
  STACK_FACTOR = 16,
  LARGEST_STACK = 2 << 20,
};

uint32_t launch_dynamic_shared_limit(const Kernel *kernel) {
  const IrProgram *program = kernel->program;
  if (kernel->dynamic_shared_limit) return kernel->dynamic_shared_limit;
  return LAUNCH_DEFAULT_SHARED - LESSER(program->shared_size, (uint32_t)LAUNCH_DEFAULT_SHARED);
}

static ShapeVerdict judge(const Kernel *kernel, const LaunchShape *shape, Error *error) {
  const IrFunction *function = ((const IrProgram *)kernel->program)->kernel;
  const uint32_t *grid = shape->grid, *block = shape->block, *required = function->required_threads;
  double threads = (double)block[0] * block[1] * block[2];
  ShapeVerdict verdict = SHAPE_IMPOSSIBLE;
  if (threads == 0 || !grid[0] || !grid[1] || !grid[2]) error_set(error, ERROR_INPUT, "no dimension may be 0");
  else if (threads > BLOCK_MOST_THREADS || block[2] > LAUNCH_LARGEST_BLOCK_Z)
    error_set(error, ERROR_INPUT, "a block has at most %d threads, and %d in z", BLOCK_MOST_THREADS,
              LAUNCH_LARGEST_BLOCK_Z);
  else if (grid[0] > INT32_MAX || grid[1] > LAUNCH_LARGEST_GRID_YZ || grid[2] > LAUNCH_LARGEST_GRID_YZ)
    error_set(error, ERROR_INPUT, "a grid has at most %d blocks in x, and %d in y and z", INT32_MAX,
              LAUNCH_LARGEST_GRID_YZ);
  else verdict = SHAPE_UNSUITABLE;
  if (verdict == SHAPE_IMPOSSIBLE) return verdict;
  if (function->most_threads && threads > function->most_threads)
    error_set(error, ERROR_INPUT, "its __launch_bounds__ allow %u threads", function->most_threads);
  else if (required[0] && memcmp(required, block, sizeof shape->block) != 0)
    error_set(error, ERROR_INPUT, "it requires blocks of (%u,%u,%u)", required[0], required[1], required[2]);
  else if (shape->dynamic_shared > launch_dynamic_shared_limit(kernel))
    error_set(error, ERROR_INPUT, "it may have %u bytes of dynamic shared memory; cudaFuncSetAttribute raises that",
              launch_dynamic_shared_limit(kernel));
  else verdict = SHAPE_VALID;
  return verdict;
}

ShapeVerdict launch_check(const Kernel *kernel, const LaunchShape *shape) {
  Error error;
  ShapeVerdict verdict = judge(kernel, shape, &error);
  if (verdict == SHAPE_VALID) return verdict;
  Arena scratch = {0};
  const uint32_t *grid = shape->grid, *block = shape->block;
  notice("invalid launch of kernel %s with a grid of (%u,%u,%u), blocks of (%u,%u,%u) threads and %lu dynamic shared "
         "bytes: %s",
         demangle(&scratch, kernel->name), grid[0], grid[1], grid[2], block[0], block[1], block[2],
         shape->dynamic_shared, error.message);
  arena_free(&scratch);
  return verdict;
}

uint32_t launch_resident_blocks(const Gpu *gpu, const Kernel *kernel, uint32_t threads, uint64_t dynamic_shared) {
  const IrProgram *program = kernel->program;
  uint64_t shared = align_up(program->shared_size + dynamic_shared + gpu->shared_reserved, SHARED_GRANULE);
  uint64_t blocks = LESSER(gpu->blocks_per_sm, gpu->threads_per_sm / align_up(threads, WARP_SIZE));
  return (uint32_t)(shared ? LESSER(blocks, gpu->shared_per_sm / shared) : blocks);
}

static void record(Operation *operation) {
  KernelRun *run = (KernelRun *)operation;
  const Settings *settings = &run->machine->settings;
  if (!settings->counts || !run->warp_instructions) return;
  Record entry = {RECORD_LAUNCH,          .device = run->launch.device, .launch = run->number,
                  run->warp_instructions, run->thread_instructions,     run->compiled_blocks};
  memcpy(entry.grid, &run->launch.specials[SPECIAL_BLOCKS_X], sizeof entry.grid);
  memcpy(entry.block, &run->launch.specials[SPECIAL_THREADS_X], sizeof entry.block);
  journal_write(settings->journal, entry, run->launch.program->kernel->symbol->name);
}

static void describe(KernelRun *run, const LaunchShape *shape, uint32_t device, uint32_t parameter_size) {
  Machine *machine = run->machine;
  const IrProgram *program = run->kernel->program;
  uint32_t dynamic = (uint32_t)shape->dynamic_shared;
  uint64_t stack =
      program->recursive ? LESSER(machine->devices[device].stack_size * STACK_FACTOR, (uint64_t)LARGEST_STACK) : 0;
  run->launch = (Launch){
      .program = program,
      .specials = {[SPECIAL_MULTIPROCESSORS] = (uint32_t)machine->gpu.sm_count,
                   [SPECIAL_RESIDENT_WARPS] = (uint32_t)machine->gpu.threads_per_sm / WARP_SIZE,
                   [SPECIAL_DYNAMIC_SHARED] = dynamic,
                   [SPECIAL_TOTAL_SHARED] = (uint32_t)align_up(program->shared_size + dynamic, SHARED_GRANULE),
                   [SPECIAL_GRID] = (uint32_t)run->number},
      .thread_count = shape->block[0] * shape->block[1] * shape->block[2],
      .shared_limit = (uint32_t)align_up(program->dynamic_shared_offset + dynamic, SHARED_GRANULE),
      .local_size = (uint32_t)align_up(program->local_size + stack, MEMORY_LARGEST_ACCESS),
      .parameters = run->parameters,
      .parameter_size = parameter_size,
      .device = device,
      .clock_kilohertz = (uint32_t)machine->gpu.clock,
      .regions = &machine->memory.regions,
      .printed = &machine->printed,
      .shares_memory = machine->settings.threads > 1,
      .counts = machine->settings.counts,
  };
  memcpy(&run->launch.specials[SPECIAL_THREADS_X], shape->block, sizeof shape->block);
  memcpy(&run->launch.specials[SPECIAL_BLOCKS_X], shape->grid, sizeof shape->grid);
}

ErrorKind launch_submit(Machine *machine, Kernel *kernel, const LaunchShape *shape, void *const *arguments,
                        Stream *stream) {
  const IrProgram *program = kernel->program;
  uint32_t parameter_size = program->symbol_offset + program->symbols.count * (uint32_t)sizeof(uint64_t);
  KernelRun *run = calloc(1, sizeof *run + parameter_size);
  ErrorKind kind =
      run ? module_resolve(machine, kernel, stream->device, (uint64_t *)(run->parameters + program->symbol_offset))
          : ERROR_UNSUPPORTED;
  if (kind) {
    free(run);
    return kind;
  }
  EACH (parameter, program->kernel->parameters)
    memcpy(run->parameters + parameter->offset, *arguments++, parameter->size);
  run->machine = machine;
  run->kernel = kernel;
  run->number = ++machine->launches;
  describe(run, shape, stream->device, parameter_size);
  // Blocks that wait are set aside and others begun, but no more at once than the card would hold.
  uint32_t resident = launch_resident_blocks(&machine->gpu, kernel, run->launch.thread_count, shape->dynamic_shared);
  run->operation.finish = record;
  run->operation.pieces = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
  run->operation.most_takers = GREATER(resident, 1U) * (uint32_t)machine->gpu.sm_count;
  queue_submit(&machine->queue, stream, &run->operation, NULL, false);
  return ERROR_NONE;
}

void launch_stop(Operation *operation, bool late) {
  if (operation->finish != record) return;
  KernelRun *run = (KernelRun *)operation;
  run->late = late;
  run->launch.stop = true;
}

static void stop_on_device(Operation *operation, void *device) {
  if (operation->stream->device == *(uint32_t *)device) launch_stop(operation, false);
}

void launch_fail(KernelRun *run, const Fault *fault, const char *detail) {
  Machine *machine = run->machine;
  if (atomic_exchange(&run->reported, true)) return;
  Arena scratch = {0};
  Error error = fault->error;
  const char *name = run->launch.program->kernel->symbol->name;
  error_append(&error, "\n  in kernel %.2000s, launch %lu", demangle(&scratch, name), run->number);
  arena_free(&scratch);
  if (fault->instruction) {
    error_append(&error, "\n  by thread (%u,%u,%u) of block (%u,%u,%u)\n  at ", fault->thread[0], fault->thread[1],
                 fault->thread[2], fault->block[0], fault->block[1], fault->block[2]);
    ptx_describe_place(run->kernel->module->ptx, fault->instruction, &error);
  }
  error_append(&error, "%s", detail);
  if (error.kind == ERROR_UNSUPPORTED) machine_fail(machine, &error);
  else notice("%s", error.message);
  ErrorKind none = ERROR_NONE;
  atomic_compare_exchange_strong(&machine->devices[run->launch.device].fault, &none, error.kind);
  queue_visit(&machine->queue, stop_on_device, &run->launch.device);
}
