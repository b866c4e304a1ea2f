// A hash map from byte strings to pointers, kept in an arena.
#pragma once
#include "base/arena.h"

// Zero-initialise to start.
typedef struct {
  struct MapEntry *entries;
} Map;

// The value for a key, or NULL.
void *map_find(const Map *map, const void *key, size_t length);
// Adds a key that is not yet there. The key is not copied, and must outlive the map.
void map_add(Map *map, Arena *arena, const void *key, size_t length, void *value);
