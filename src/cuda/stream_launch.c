// The calls that launch a kernel.
#include "cuda/api.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define STUB_LAUNCH __cudaLaunchKernel_ptsz
#else
#define STUB_LAUNCH __cudaLaunchKernel
#endif

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream) {
  ENTER_STREAM(stream);
  return api_launch(own, function, grid, block, arguments, shared);
}

EXPORT typeof(cudaLaunchKernel) STUB_LAUNCH;
cudaError_t STUB_LAUNCH(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                        cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

// Those that only affect speed are accepted.
static cudaError_t check_attribute(const cudaLaunchAttribute *attribute) {
  const cudaLaunchAttributeValue *value = &attribute->val;
  switch (attribute->id) {
  case cudaLaunchAttributeCooperative: return value->cooperative ? api_refuse("a cooperative launch") : cudaSuccess;
  case cudaLaunchAttributeClusterDimension:
    return value->clusterDim.x * value->clusterDim.y * value->clusterDim.z > 1 ? api_refuse("a launch with clusters")
                                                                               : cudaSuccess;
  case cudaLaunchAttributeProgrammaticEvent:
  case cudaLaunchAttributeLaunchCompletionEvent:
  case cudaLaunchAttributeDeviceUpdatableKernelNode:
    return api_refuse("a launch attribute that records an event or a node");
  default: return cudaSuccess;
  }
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **arguments) {
  REQUIRE_VALUE(config && (config->attrs || !config->numAttrs));
  for (unsigned a = 0; a < config->numAttrs; a++) TRY(check_attribute(&config->attrs[a]));
  return cudaLaunchKernel(function, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                          config->stream);
}
