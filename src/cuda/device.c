// Choosing, configuring, waiting for and resetting devices.
#include <stdio.h>
#include <stdlib.h>

#include "cuda/api.h"

EXPORT cudaError_t cudaProfilerStart(void);
EXPORT cudaError_t cudaProfilerStop(void);

#define CURRENT (&runtime.devices[this_thread.device])

// Stores a result, once the machine has started.
#define GIVE(pointer, value)                                                                                           \
  TRY(api_start());                                                                                                    \
  REQUIRE_VALUE(pointer);                                                                                              \
  *(pointer) = (value);                                                                                                \
  return cudaSuccess

cudaError_t cudaGetDeviceCount(int *count) { GIVE(count, (int)MACHINE->settings.devices); }
cudaError_t cudaGetDevice(int *device) { GIVE(device, (int)this_thread.device); }
cudaError_t cudaGetDeviceFlags(unsigned *flags) { GIVE(flags, CURRENT->flags | cudaDeviceMapHost); }
cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *config) { GIVE(config, CURRENT->cache); }

cudaError_t cudaRuntimeGetVersion(int *version) {
  REQUIRE_VALUE(version);
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaSetDevice(int device) {
  TRY(api_start());
  REQUIRE(api_is_device(device), cudaErrorInvalidDevice);
  this_thread.device = (uint32_t)device;
  return cudaSuccess;
}

// All the cards are alike.
cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
  REQUIRE_VALUE(wanted);
  GIVE(device, 0);
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  TRY(api_start());
  REQUIRE(api_is_device(device), cudaErrorInvalidDevice);
  REQUIRE_VALUE(!(device_flags & ~(unsigned)cudaDeviceMask));
  if (flags & cudaInitDeviceFlagsAreValid) runtime.devices[device].flags = device_flags;
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return cudaInitDevice((int)this_thread.device, flags, cudaInitDeviceFlagsAreValid);
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache config) {
  TRY(api_enter());
  REQUIRE_VALUE(config <= cudaFuncCachePreferEqual);
  CURRENT->cache = config;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
  TRY(api_enter());
  queue_wait_device(QUEUE, this_thread.device);
  return api_synchronized(this_thread.device);
}

cudaError_t cudaDeviceReset(void) {
  TRY(api_start());
  machine_reset(MACHINE, this_thread.device);
  *CURRENT = (DeviceState){.legacy = CURRENT->legacy};
  this_thread.last_error = cudaSuccess;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
  enum { LARGEST_STACK = 512 * 1024 };
  TRY(api_enter());
  REQUIRE((unsigned)limit < LIMIT_COUNT, cudaErrorUnsupportedLimit);
  REQUIRE_VALUE(limit != cudaLimitStackSize || value <= LARGEST_STACK);
  if (limit == cudaLimitStackSize) MACHINE->devices[this_thread.device].stack_size = align_up(value, 16);
  CURRENT->limits[limit] = value;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit) {
  static const size_t defaults[LIMIT_COUNT] = {[cudaLimitPrintfFifoSize] = 1 << 20,
                                               [cudaLimitMallocHeapSize] = 8 << 20,
                                               [cudaLimitDevRuntimePendingLaunchCount] = 2048,
                                               [cudaLimitMaxL2FetchGranularity] = 64};
  REQUIRE((unsigned)limit < LIMIT_COUNT, cudaErrorUnsupportedLimit);
  GIVE(value, limit == cudaLimitStackSize ? MACHINE->devices[this_thread.device].stack_size
              : CURRENT->limits[limit]    ? CURRENT->limits[limit]
                                          : defaults[limit]);
}

// The cards have no links between them. Copies between them work, as they do on such a machine.
cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  TRY(api_start());
  REQUIRE(api_is_device(device) && api_is_device(peer), cudaErrorInvalidDevice);
  GIVE(can, 0);
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int length, int device) {
  int bus;
  TRY(cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, device));
  REQUIRE_VALUE(text && length > 0 && snprintf(text, (size_t)length, "0000:%02X:00.0", (unsigned)bus) < length);
  return cudaSuccess;
}

// With no profiler attached, these do nothing on a GPU either.
cudaError_t cudaProfilerStart(void) { return api_result(api_enter()); }
cudaError_t cudaProfilerStop(void) { return api_result(api_enter()); }
