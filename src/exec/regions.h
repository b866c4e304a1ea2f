// The table of memory that kernels can reach: device, managed, pinned and registered. It is thread-safe.
#pragma once
#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"

#define EVERY_DEVICE UINT64_MAX

typedef struct {
  uint64_t low, size;
  char *host;       // where `low` is kept
  uint64_t devices; // a bit for each that can reach it
  bool borrowed;    // the program's own memory, with no readable slack around it
  bool read_only;
  void *owner;
} Region;

typedef struct {
  pthread_rwlock_t lock;
  _Atomic uint64_t removals; // a window into a region stays good until this changes
  Arena arena;
  LIST(Region) sorted;
} Regions;

void regions_start(Regions *regions);
// Fails where the region overlaps another.
bool regions_add(Regions *regions, Region region);
void regions_remove(Regions *regions, uint64_t low);
bool regions_find(Regions *regions, uint64_t address, Region *region);
