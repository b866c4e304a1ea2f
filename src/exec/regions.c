#include "exec/regions.h"

#include <string.h>

void regions_start(Regions *regions) {
  *regions = (Regions){0};
  pthread_rwlock_init(&regions->lock, NULL);
}

// The first region that ends after `address`.
static uint32_t search(const Regions *regions, uint64_t address) {
  uint32_t low = 0, high = regions->sorted.count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    const Region *region = &regions->sorted.items[middle];
    if (region->low + region->size <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}

bool regions_add(Regions *regions, Region region) {
  pthread_rwlock_wrlock(&regions->lock);
  uint32_t at = search(regions, region.low), after = regions->sorted.count - at;
  bool clear = !after || regions->sorted.items[at].low >= region.low + region.size;
  if (clear) {
    PUSH(&regions->arena, regions->sorted, region);
    memmove(&regions->sorted.items[at + 1], &regions->sorted.items[at], after * sizeof region);
    regions->sorted.items[at] = region;
  }
  pthread_rwlock_unlock(&regions->lock);
  return clear;
}

void regions_remove(Regions *regions, uint64_t low) {
  pthread_rwlock_wrlock(&regions->lock);
  uint32_t at = search(regions, low);
  regions->removals++;
  if (at < regions->sorted.count && regions->sorted.items[at].low == low)
    memmove(&regions->sorted.items[at], &regions->sorted.items[at + 1],
            (--regions->sorted.count - at) * sizeof(Region));
  pthread_rwlock_unlock(&regions->lock);
}

bool regions_find(Regions *regions, uint64_t address, Region *region) {
  pthread_rwlock_rdlock(&regions->lock);
  uint32_t at = search(regions, address);
  bool found = at < regions->sorted.count && regions->sorted.items[at].low <= address;
  if (found) *region = regions->sorted.items[at];
  pthread_rwlock_unlock(&regions->lock);
  return found;
}
