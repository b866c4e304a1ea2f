#include "base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#define uthash_malloc(size) arena_allocate(arena, size, alignof(max_align_t))
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

typedef struct MapEntry {
  void *value;
  UT_hash_handle hh;
} MapEntry;

void *map_find(const Map *map, const void *key, size_t length) {
  MapEntry *entry;
  HASH_FIND(hh, map->entries, key, length, entry);
  return entry ? entry->value : NULL;
}

void map_add(Map *map, Arena *arena, const void *key, size_t length, void *value) {
  MapEntry *entry = NEW(arena, MapEntry, 1);
  entry->value = value;
  HASH_ADD_KEYPTR(hh, map->entries, key, length, entry);
}
