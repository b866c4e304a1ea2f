#include "device/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#include "isa/memory.h"

// Fixed, so that a program gets the same device addresses in every run.
#define NAMES_START (PARAMETER_APERTURE + (1ULL << 32))
enum { GRANULE = 2 << 20, SMALLEST = 512 };
static_assert(SMALLEST << (MEMORY_SIZE_CLASSES - 1) == MEMORY_LARGEST_REUSED);

typedef struct {
  uint64_t size; // 0 when free
  uint32_t flags, next_free;
  bool variable;
} Slot;

// A mapped region. As on a GPU, small allocations share one of 2 MiB, and kernels can reach all of it.
typedef struct Chunk {
  struct Chunk *prev, *next, *next_with_room;
  Region region;
  MemoryKind kind;
  uint32_t device;
  void *mapping;
  size_t mapping_size;
  uint64_t slot_size;
  uint32_t slot_count, used, first_free;
  Slot slots[];
} Chunk;

bool memory_start(Memory *memory, uint64_t capacity, uint32_t devices, Error *error) {
  *memory = (Memory){PTHREAD_MUTEX_INITIALIZER, .capacity = capacity};
  regions_start(&memory->regions);
  // Twice what is needed leaves gaps between allocations, and lets a freed name go unused for a while.
  uint64_t size = 2 * capacity * devices + (1ULL << 32);
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0) size = LESSER(size, limit.rlim_cur / 3);
  for (size = align_up(size, GRANULE); size >= 16ULL * GRANULE; size = align_up(size / 2, GRANULE)) {
    void *names = mmap((void *)NAMES_START, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (names == MAP_FAILED) continue;
    memory->names = memory->next_name = align_up((uintptr_t)names, GRANULE);
    memory->names_size = size - GRANULE;
    return true;
  }
  return error_set(error, ERROR_UNSUPPORTED, "there is no address space for device memory; raise `ulimit -v`");
}

static bool map_chunk(Chunk *chunk) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), size = chunk->region.size;
  bool large = chunk->slot_count == 1;
  chunk->mapping_size = size + 2 * page + (large ? GRANULE : 0);
  chunk->mapping =
      mmap(NULL, chunk->mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (chunk->mapping == MAP_FAILED) chunk->mapping = NULL;
  if (!chunk->mapping) return false;
  uintptr_t start = (uintptr_t)chunk->mapping;
  chunk->region.host = (char *)chunk->mapping + (align_up(start + MEMORY_SLACK, large ? GRANULE : page) - start);
  if (large) madvise(chunk->region.host, size, MADV_HUGEPAGE);
  return true;
}

static bool name_chunk(Memory *memory, Chunk *chunk) {
  if (chunk->kind != MEMORY_DEVICE) {
    chunk->region.low = (uintptr_t)chunk->region.host;
    return regions_add(&memory->regions, chunk->region);
  }
  uint64_t end = memory->names + memory->names_size;
  for (uint64_t tried = 0; tried <= memory->names_size; tried += GRANULE, memory->next_name += GRANULE) {
    if (memory->next_name + chunk->region.size > end) memory->next_name = memory->names;
    chunk->region.low = memory->next_name;
    if (chunk->region.size > memory->names_size || !regions_add(&memory->regions, chunk->region)) continue;
    memory->next_name += chunk->region.size + GRANULE;
    return true;
  }
  return false;
}

static Chunk *add_chunk(Memory *memory, const Allocation *allocation, uint64_t slot_size, uint32_t slot_count,
                        bool read_only) {
  Chunk *chunk = heap_allocate(sizeof *chunk + slot_count * sizeof(Slot));
  bool borrowed = allocation->kind == MEMORY_REGISTERED;
  *chunk =
      (Chunk){.kind = allocation->kind, .device = allocation->device, .slot_size = slot_size, .slot_count = slot_count};
  chunk->region = (Region){0,
                           slot_size * slot_count,
                           allocation->host,
                           allocation->kind == MEMORY_DEVICE ? 1ULL << allocation->device : EVERY_DEVICE,
                           borrowed,
                           read_only,
                           chunk};
  for (uint32_t s = 0; s < slot_count; s++) chunk->slots[s].next_free = s + 1;
  if ((borrowed || map_chunk(chunk)) && name_chunk(memory, chunk)) {
    DL_APPEND(memory->chunks, chunk);
    return chunk;
  }
  memory_unmap(chunk);
  return NULL;
}

static Chunk **with_room(Memory *memory, uint32_t device, MemoryKind kind, uint64_t slot_size) {
  return &memory->with_room[device][kind][__builtin_ctzll(slot_size / SMALLEST)];
}

static bool allocate(Memory *memory, Allocation *allocation, bool read_only) {
  uint64_t size = allocation->size, slot_size = SMALLEST;
  _Atomic uint64_t *used = &memory->used[allocation->device];
  bool counted = allocation->kind == MEMORY_DEVICE, borrowed = allocation->kind == MEMORY_REGISTERED;
  if (size > (counted ? memory->capacity - *used : 1ULL << 40)) return false;
  Chunk *chunk, **list = NULL;
  if (borrowed || size > MEMORY_LARGEST_REUSED) {
    chunk = add_chunk(memory, allocation, borrowed ? size : align_up(size, GRANULE), 1, read_only);
  } else {
    while (slot_size < size) slot_size *= 2;
    list = with_room(memory, allocation->device, allocation->kind, slot_size);
    if (!*list) *list = add_chunk(memory, allocation, slot_size, (uint32_t)(GRANULE / slot_size), false);
    chunk = *list;
  }
  if (!chunk) return false;
  uint32_t slot = chunk->first_free;
  chunk->first_free = chunk->slots[slot].next_free;
  chunk->slots[slot] = (Slot){size, allocation->flags, .variable = allocation->variable};
  if (++chunk->used == chunk->slot_count && list) *list = chunk->next_with_room;
  allocation->address = chunk->region.low + slot * chunk->slot_size;
  allocation->host = chunk->region.host + slot * chunk->slot_size;
  *used += counted ? size : 0;
  return true;
}

bool memory_allocate(Memory *memory, Allocation *allocation, bool read_only) {
  pthread_mutex_lock(&memory->lock);
  bool allocated = allocate(memory, allocation, read_only);
  pthread_mutex_unlock(&memory->lock);
  return allocated;
}

bool memory_pin(void *pointer, size_t size, bool read_only) {
  uintptr_t before = (uintptr_t)pointer % (uintptr_t)sysconf(_SC_PAGESIZE);
  char *start = (char *)pointer - before;
  // Kernels before Linux 5.14 refuse even an empty range, and can only tell whether it is mapped.
  int advice = read_only ? MADV_POPULATE_READ : MADV_POPULATE_WRITE;
  return madvise(start, size + before, madvise(start, 0, advice) == 0 ? advice : MADV_NORMAL) == 0;
}

static Chunk *find_slot(Memory *memory, uint64_t address, uint32_t *slot) {
  Region region;
  if (!regions_find(&memory->regions, address, &region)) return NULL;
  Chunk *chunk = region.owner;
  *slot = (uint32_t)((address - region.low) / chunk->slot_size);
  return (address - region.low) % chunk->slot_size < chunk->slots[*slot].size ? chunk : NULL;
}

bool memory_find(Memory *memory, uint64_t address, Allocation *allocation) {
  pthread_mutex_lock(&memory->lock);
  uint32_t s;
  const Chunk *chunk = find_slot(memory, address, &s);
  if (chunk)
    *allocation = (Allocation){chunk->region.low + s * chunk->slot_size,
                               chunk->slots[s].size,
                               chunk->region.host + s * chunk->slot_size,
                               chunk->kind,
                               chunk->device,
                               chunk->slots[s].flags,
                               chunk->slots[s].variable};
  pthread_mutex_unlock(&memory->lock);
  return chunk != NULL;
}

// Returns the chunk if it is now to be unmapped. Those of small allocations stay, to be used again.
static Chunk *release(Memory *memory, Chunk *chunk, uint32_t slot) {
  if (chunk->kind == MEMORY_DEVICE) memory->used[chunk->device] -= chunk->slots[slot].size;
  chunk->slots[slot] = (Slot){.next_free = chunk->first_free};
  chunk->first_free = slot;
  if (chunk->slot_count == 1) {
    regions_remove(&memory->regions, chunk->region.low);
    DL_DELETE(memory->chunks, chunk);
    chunk->next = NULL;
    return chunk;
  }
  if (chunk->used-- == chunk->slot_count) {
    Chunk **list = with_room(memory, chunk->device, chunk->kind, chunk->slot_size);
    chunk->next_with_room = *list;
    *list = chunk;
  }
  return NULL;
}

Chunk *memory_free(Memory *memory, uint64_t address) {
  pthread_mutex_lock(&memory->lock);
  uint32_t slot;
  Chunk *chunk = find_slot(memory, address, &slot);
  if (chunk) chunk = release(memory, chunk, slot);
  pthread_mutex_unlock(&memory->lock);
  return chunk;
}

Chunk *memory_free_device(Memory *memory, uint32_t device) {
  pthread_mutex_lock(&memory->lock);
  Chunk *freed = NULL;
  for (Chunk *chunk = memory->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    for (uint32_t s = chunk->slot_count; chunk->device == device && s-- > 0;) {
      if (!chunk->slots[s].size || (chunk->slots[s].variable && chunk->kind == MEMORY_MANAGED)) continue;
      if (release(memory, chunk, s)) LL_PREPEND(freed, chunk);
    }
  }
  pthread_mutex_unlock(&memory->lock);
  return freed;
}

void memory_unmap(Chunk *chunks) {
  for (Chunk *next; chunks; chunks = next) {
    next = chunks->next;
    if (chunks->mapping) munmap(chunks->mapping, chunks->mapping_size);
    free(chunks);
  }
}
