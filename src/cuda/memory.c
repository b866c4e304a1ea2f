// Allocating, registering and asking about memory.
#include "cuda/api.h"

enum { PITCH_ALIGNMENT = 512 };

static cudaError_t allocate(void **pointer, size_t size, MemoryKind kind, unsigned flags) {
  TRY(api_enter());
  REQUIRE_VALUE(pointer);
  Allocation allocation = {.size = size, .kind = kind, .device = this_thread.device, .flags = flags};
  *pointer = NULL;
  REQUIRE(!size || memory_allocate(&MACHINE->memory, &allocation, false), cudaErrorMemoryAllocation);
  *pointer = (void *)allocation.address;
  return cudaSuccess;
}

// `kinds` has a bit for each kind that the call may free.
static cudaError_t release(const void *pointer, unsigned kinds, cudaError_t otherwise) {
  TRY(api_enter());
  if (!pointer) return cudaSuccess;
  Allocation found;
  REQUIRE(memory_find(&MACHINE->memory, (uintptr_t)pointer, &found) && found.address == (uintptr_t)pointer &&
              kinds >> found.kind & 1 && !found.variable,
          otherwise);
  machine_free(MACHINE, found.address);
  return api_synchronized(this_thread.device);
}

cudaError_t cudaMalloc(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_DEVICE, 0); }
cudaError_t cudaMallocHost(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_PINNED, 0); }

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags) {
  REQUIRE_VALUE(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
  return allocate(pointer, size, MEMORY_PINNED, flags);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
  REQUIRE_VALUE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  return allocate(pointer, size, MEMORY_MANAGED, flags);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  REQUIRE_VALUE(pitch && width <= INT32_MAX);
  size_t size;
  *pitch = align_up(width, PITCH_ALIGNMENT);
  return cudaMalloc(pointer, __builtin_mul_overflow(*pitch, height, &size) ? SIZE_MAX : size);
}

cudaError_t cudaFree(void *pointer) {
  return release(pointer, 1 << MEMORY_DEVICE | 1 << MEMORY_MANAGED, cudaErrorInvalidValue);
}
cudaError_t cudaFreeHost(void *pointer) { return release(pointer, 1 << MEMORY_PINNED, cudaErrorInvalidValue); }

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags) {
  TRY(api_enter());
  uint64_t address = (uintptr_t)pointer;
  REQUIRE_VALUE(pointer && size && address + size > address && !memory_is_name(&MACHINE->memory, address));
  REQUIRE_VALUE(flags <= (cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                          cudaHostRegisterReadOnly));
  bool read_only = flags & cudaHostRegisterReadOnly;
  REQUIRE_VALUE(memory_pin(pointer, size, read_only));
  Allocation allocation = {address, size, pointer, MEMORY_REGISTERED, this_thread.device, flags};
  return api_result(memory_allocate(&MACHINE->memory, &allocation, read_only) ? cudaSuccess
                                                                              : cudaErrorHostMemoryAlreadyRegistered);
}

cudaError_t cudaHostUnregister(void *pointer) {
  REQUIRE_VALUE(pointer);
  return release(pointer, 1 << MEMORY_REGISTERED, cudaErrorHostMemoryNotRegistered);
}

static cudaError_t find_host(const void *pointer, Allocation *found) {
  TRY(api_enter());
  REQUIRE_VALUE(memory_find(&MACHINE->memory, (uintptr_t)pointer, found) && found->kind != MEMORY_DEVICE);
  return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **device_pointer, void *pointer, unsigned flags) {
  REQUIRE_VALUE(device_pointer && !flags);
  TRY(find_host(pointer, &(Allocation){0}));
  *device_pointer = pointer;
  return cudaSuccess;
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *pointer) {
  Allocation found;
  REQUIRE_VALUE(flags);
  TRY(find_host(pointer, &found));
  *flags = found.flags | cudaHostAllocMapped;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer) {
  static const enum cudaMemoryType types[] = {[MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                              [MEMORY_MANAGED] = cudaMemoryTypeManaged,
                                              [MEMORY_PINNED] = cudaMemoryTypeHost,
                                              [MEMORY_REGISTERED] = cudaMemoryTypeHost};
  TRY(api_start());
  REQUIRE_VALUE(attributes);
  Allocation found;
  void *same = (void *)pointer;
  if (memory_find(&MACHINE->memory, (uintptr_t)pointer, &found))
    *attributes = (struct cudaPointerAttributes){types[found.kind], (int)found.device, same,
                                                 found.kind == MEMORY_DEVICE ? NULL : same};
  else *attributes = (struct cudaPointerAttributes){cudaMemoryTypeUnregistered, cudaInvalidDeviceId, NULL, same};
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  TRY(api_enter());
  if (available) *available = MACHINE->memory.capacity - MACHINE->memory.used[this_thread.device];
  if (total) *total = MACHINE->memory.capacity;
  return cudaSuccess;
}

cudaError_t api_require_managed(const void *pointer, size_t size) {
  Allocation found;
  TRY(find_host(pointer, &found));
  REQUIRE_VALUE(found.kind == MEMORY_MANAGED && size <= found.address + found.size - (uintptr_t)pointer);
  return cudaSuccess;
}

// Managed memory never moves, so advice changes nothing.
cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                          [[maybe_unused]] struct cudaMemLocation location) {
  REQUIRE_VALUE(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
  return api_require_managed(pointer, size);
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
  uint64_t address, size;
  REQUIRE_VALUE(pointer);
  TRY(api_symbol(symbol, &address, &size));
  *pointer = (void *)address;
  return cudaSuccess;
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  REQUIRE_VALUE(size);
  return api_symbol(symbol, &(uint64_t){0}, size);
}
