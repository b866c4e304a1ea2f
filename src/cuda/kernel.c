// Launching, configuring and asking about kernels.
#include "cuda/api.h"

cudaError_t api_launch(struct CUstream_st *stream, const void *function, dim3 grid, dim3 block, void **arguments,
                       size_t shared) {
  Kernel *kernel;
  TRY(api_kernel(function, &kernel));
  LaunchShape shape = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared};
  ShapeVerdict verdict = launch_check(kernel, &shape);
  REQUIRE(verdict != SHAPE_IMPOSSIBLE, cudaErrorInvalidConfiguration);
  REQUIRE_VALUE(verdict == SHAPE_VALID &&
                (arguments || !((const IrProgram *)kernel->program)->kernel->parameters.count));
  REQUIRE(stream->stream.device == this_thread.device, cudaErrorInvalidResourceHandle);
  return api_result(api_error_for(launch_submit(MACHINE, kernel, &shape, arguments, &stream->stream)));
}

#define ENTER_KERNEL(function)                                                                                         \
  Kernel *kernel;                                                                                                      \
  TRY(api_kernel(function, &kernel));                                                                                  \
  [[maybe_unused]] const IrProgram *program = kernel->program

static uint32_t most_threads(const IrFunction *function) {
  const uint32_t *required = function->required_threads;
  uint32_t bound = required[0] ? required[0] * required[1] * required[2] : function->most_threads;
  return bound && bound < BLOCK_MOST_THREADS ? bound : BLOCK_MOST_THREADS;
}

// An estimate from the PTX's liveness, kept within what lets the largest block launch.
static uint32_t register_count(const IrProgram *program) {
  enum { FEWEST = 16, MOST = 255, PER_BLOCK = 65536, GRANULE = 8 };
  uint32_t allowed = PER_BLOCK / (uint32_t)align_up(most_threads(program->kernel), WARP_SIZE) / GRANULE * GRANULE;
  return LESSER(GREATER(program->register_bytes / (uint32_t)sizeof(u32x32), (uint32_t)FEWEST),
                LESSER(allowed, (uint32_t)MOST));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
  ENTER_KERNEL(function);
  REQUIRE_VALUE(attributes);
  *attributes = (struct cudaFuncAttributes){
      .sharedSizeBytes = program->shared_size,
      .localSizeBytes = program->local_size,
      .maxThreadsPerBlock = (int)most_threads(program->kernel),
      .numRegs = (int)register_count(program),
      .ptxVersion = (int)kernel->module->ptx->target.number,
      .binaryVersion = (int)MACHINE->gpu.compute_capability,
      .maxDynamicSharedSizeBytes = (int)launch_dynamic_shared_limit(kernel),
      .preferredShmemCarveout = cudaSharedmemCarveoutDefault,
  };
  EACH (symbol, kernel->module->ptx->variables)
    attributes->constSizeBytes += (*symbol)->kind == SYMBOL_CONSTANT ? (*symbol)->size : 0;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value) {
  ENTER_KERNEL(function);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    REQUIRE_VALUE(value >= 0 && (uint64_t)value + program->shared_size <= MACHINE->gpu.shared_per_block);
    kernel->dynamic_shared_limit = (uint32_t)value;
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    REQUIRE_VALUE(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared); // only a hint
  } else {
    REQUIRE_VALUE(attribute > cudaFuncAttributePreferredSharedMemoryCarveout && attribute < cudaFuncAttributeMax);
    return api_refuse("a function attribute for clusters");
  }
  return cudaSuccess;
}

// Only a hint.
cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache config) {
  ENTER_KERNEL(function);
  return api_result(config <= cudaFuncCachePreferEqual ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaFuncGetName(const char **name, const void *function) {
  ENTER_KERNEL(function);
  REQUIRE_VALUE(name);
  *name = program->kernel->symbol->name;
  return cudaSuccess;
}

cudaError_t cudaFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size) {
  ENTER_KERNEL(function);
  REQUIRE_VALUE(offset && index < program->kernel->parameters.count);
  *offset = program->kernel->parameters.items[index].offset;
  if (size) *size = program->kernel->parameters.items[index].size;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function, int threads,
                                                                   size_t shared, unsigned flags) {
  enum { WARP_GRANULE = 256, PARTITIONS = 4 };
  ENTER_KERNEL(function);
  REQUIRE_VALUE(blocks && threads > 0 && flags <= cudaOccupancyDisableCachingOverride);
  *blocks = 0;
  if ((uint32_t)threads > most_threads(program->kernel) || shared > launch_dynamic_shared_limit(kernel))
    return cudaSuccess;
  const Gpu *gpu = &MACHINE->gpu;
  uint64_t warps = gpu->registers_per_sm / PARTITIONS /
                   align_up((uint64_t)register_count(program) * WARP_SIZE, WARP_GRANULE) * PARTITIONS;
  uint64_t by_registers = GREATER(warps * WARP_SIZE / align_up((uint32_t)threads, WARP_SIZE), 1U);
  *blocks = (int)LESSER(by_registers, launch_resident_blocks(gpu, kernel, (uint32_t)threads, shared));
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function, int threads,
                                                          size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared,
                                                                cudaOccupancyDefault);
}
