// Allocations. A device pointer is only a name, in a range that the host cannot touch, so that host code that
// dereferences one faults as it does with a GPU. The bytes are elsewhere, and are committed as they are used.
// It is thread-safe.
#pragma once
#include "base/error.h"
#include "device/settings.h"
#include "exec/regions.h"

typedef enum { MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED, MEMORY_REGISTERED, MEMORY_KIND_COUNT } MemoryKind;

typedef struct {
  uint64_t address, size;
  char *host;
  MemoryKind kind;
  uint32_t device;
  uint32_t flags; // the caller's
  bool variable;  // a module's, which the program may not free
} Allocation;

// An allocation up to this size may hold what an earlier one left. A larger one starts as zeros.
enum { MEMORY_SIZE_CLASSES = 12, MEMORY_LARGEST_REUSED = 1 << 20 };

typedef struct {
  pthread_mutex_t lock;
  Regions regions;
  uint64_t names, names_size, next_name;
  uint64_t capacity; // of each device
  _Atomic uint64_t used[MOST_DEVICES];
  struct Chunk *chunks;
  struct Chunk *with_room[MOST_DEVICES][MEMORY_KIND_COUNT][MEMORY_SIZE_CLASSES];
} Memory;

bool memory_start(Memory *memory, uint64_t capacity, uint32_t devices, Error *error);
// Fills in the address and the host pointer. A registration comes with both. Fails where there is no room, or overlap.
bool memory_allocate(Memory *memory, Allocation *allocation, bool read_only);
// Whether the program's own memory is all mapped and allows the access, so that a kernel may be let at it.
bool memory_pin(void *pointer, size_t size, bool read_only);
// The allocation that holds an address.
bool memory_find(Memory *memory, uint64_t address, Allocation *allocation);
static inline bool memory_is_name(const Memory *memory, uint64_t address) {
  return address - memory->names < memory->names_size;
}

// Freeing takes two steps, since a running kernel may still have a window onto the memory. What the first gives,
// which may be NULL, goes to the second once every launch submitted before then has ended.
struct Chunk *memory_free(Memory *memory, uint64_t address);
// The same for all of a device's allocations, but for managed variables.
struct Chunk *memory_free_device(Memory *memory, uint32_t device);
void memory_unmap(struct Chunk *chunks);
