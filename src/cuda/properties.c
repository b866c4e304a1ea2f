// What a device says of itself. A feature that Heddle lacks is reported as absent.
#include <string.h>

#include "cuda/api.h"

typedef struct {
  struct cudaDeviceProp listed;
  int clock, memory_clock, single_to_double, overlap;
} Properties;

#define FIELD(attribute, field) {cudaDevAttr##attribute, offsetof(Properties, field), sizeof(((Properties *)0)->field)}
#define LISTED(attribute, field) FIELD(attribute, listed.field)
static const struct {
  enum cudaDeviceAttr attribute;
  size_t offset, size;
} attributes[] = {
    LISTED(MaxThreadsPerBlock, maxThreadsPerBlock),
    LISTED(MaxBlockDimX, maxThreadsDim[0]),
    LISTED(MaxBlockDimY, maxThreadsDim[1]),
    LISTED(MaxBlockDimZ, maxThreadsDim[2]),
    LISTED(MaxGridDimX, maxGridSize[0]),
    LISTED(MaxGridDimY, maxGridSize[1]),
    LISTED(MaxGridDimZ, maxGridSize[2]),
    LISTED(MaxSharedMemoryPerBlock, sharedMemPerBlock),
    LISTED(TotalConstantMemory, totalConstMem),
    LISTED(WarpSize, warpSize),
    LISTED(MaxPitch, memPitch),
    LISTED(MaxRegistersPerBlock, regsPerBlock),
    LISTED(TextureAlignment, textureAlignment),
    LISTED(TexturePitchAlignment, texturePitchAlignment),
    LISTED(SurfaceAlignment, surfaceAlignment),
    LISTED(MultiProcessorCount, multiProcessorCount),
    LISTED(CanMapHostMemory, canMapHostMemory),
    LISTED(ConcurrentKernels, concurrentKernels),
    LISTED(PciBusId, pciBusID),
    LISTED(GlobalMemoryBusWidth, memoryBusWidth),
    LISTED(L2CacheSize, l2CacheSize),
    LISTED(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
    LISTED(AsyncEngineCount, asyncEngineCount),
    LISTED(UnifiedAddressing, unifiedAddressing),
    LISTED(ComputeCapabilityMajor, major),
    LISTED(ComputeCapabilityMinor, minor),
    LISTED(StreamPrioritiesSupported, streamPrioritiesSupported),
    LISTED(GlobalL1CacheSupported, globalL1CacheSupported),
    LISTED(LocalL1CacheSupported, localL1CacheSupported),
    LISTED(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor),
    LISTED(MaxRegistersPerMultiprocessor, regsPerMultiprocessor),
    LISTED(ManagedMemory, managedMemory),
    LISTED(ConcurrentManagedAccess, concurrentManagedAccess),
    LISTED(ComputePreemptionSupported, computePreemptionSupported),
    LISTED(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem),
    LISTED(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin),
    LISTED(HostRegisterSupported, hostRegisterSupported),
    LISTED(HostRegisterReadOnlySupported, hostRegisterReadOnlySupported),
    LISTED(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor),
    LISTED(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock),
    LISTED(HostNumaId, hostNumaId),
    LISTED(NumaId, deviceNumaId),
    FIELD(ClockRate, clock),
    FIELD(MemoryClockRate, memory_clock),
    FIELD(SingleToDoublePrecisionPerfRatio, single_to_double),
    FIELD(GpuOverlap, overlap),
};

static Properties describe(int device) {
  const Gpu *gpu = &MACHINE->gpu;
  Properties all = {{
                        .uuid = {{'h', 'e', 'd', 'd', 'l', 'e', [15] = (char)device}},
                        .totalGlobalMem = gpu->memory_size,
                        .sharedMemPerBlock = LAUNCH_DEFAULT_SHARED,
                        .regsPerBlock = (int)LESSER(gpu->registers_per_sm, 65536U),
                        .warpSize = WARP_SIZE,
                        .memPitch = INT32_MAX,
                        .maxThreadsPerBlock = BLOCK_MOST_THREADS,
                        .maxThreadsDim = {BLOCK_MOST_THREADS, BLOCK_MOST_THREADS, LAUNCH_LARGEST_BLOCK_Z},
                        .maxGridSize = {INT32_MAX, LAUNCH_LARGEST_GRID_YZ, LAUNCH_LARGEST_GRID_YZ},
                        .totalConstMem = 65536,
                        .major = (int)gpu->compute_capability / 10,
                        .minor = (int)gpu->compute_capability % 10,
                        .textureAlignment = 512,
                        .texturePitchAlignment = 32,
                        .surfaceAlignment = 512,
                        .multiProcessorCount = (int)gpu->sm_count,
                        .canMapHostMemory = true,
                        .concurrentKernels = true,
                        .pciBusID = device + 1,
                        .asyncEngineCount = 2,
                        .unifiedAddressing = true,
                        .memoryBusWidth = (int)gpu->memory_bus,
                        .l2CacheSize = (int)gpu->l2_size,
                        .maxThreadsPerMultiProcessor = (int)gpu->threads_per_sm,
                        .streamPrioritiesSupported = true,
                        .globalL1CacheSupported = true,
                        .localL1CacheSupported = true,
                        .sharedMemPerMultiprocessor = gpu->shared_per_sm,
                        .regsPerMultiprocessor = (int)gpu->registers_per_sm,
                        .managedMemory = true,
                        .concurrentManagedAccess = true,
                        .computePreemptionSupported = true,
                        .canUseHostPointerForRegisteredMem = true,
                        .sharedMemPerBlockOptin = gpu->shared_per_block,
                        .maxBlocksPerMultiProcessor = (int)gpu->blocks_per_sm,
                        .reservedSharedMemPerBlock = gpu->shared_reserved,
                        .hostRegisterSupported = true,
                        .hostRegisterReadOnlySupported = true,
                        .deviceNumaId = -1,
                        .hostNumaId = -1,
                    },
                    (int)gpu->clock,
                    (int)gpu->memory_clock,
                    (int)gpu->single_to_double_ratio,
                    true};
  memcpy(all.listed.name, gpu->product, sizeof gpu->product);
  return all;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
  TRY(api_start());
  REQUIRE_VALUE(properties);
  REQUIRE(api_is_device(device), cudaErrorInvalidDevice);
  *properties = describe(device).listed;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
  TRY(api_start());
  REQUIRE_VALUE(value && attribute > 0 && attribute < cudaDevAttrMax);
  REQUIRE(api_is_device(device), cudaErrorInvalidDevice);
  Properties all = describe(device);
  *value = 0;
  for (size_t a = 0; a < COUNT(attributes); a++)
    if (attributes[a].attribute == attribute)
      *value = (int)isa_read((const char *)&all + attributes[a].offset, (uint32_t)attributes[a].size);
  return cudaSuccess;
}
