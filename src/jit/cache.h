// The compiler, and the disk cache of what it has built. Many processes may share one cache: every file appears by
// rename, and an object is loaded only if its checksum holds.
//
// For each key there is KEY.c, then KEY.so or, if the compiler failed, KEY.log.
#pragma once
#include "base/file.h"
#include "jit/frame.h"

typedef struct {
  Arena arena;
  const char *directory, *helper;
  LIST(const char *) command; // the compiler and its flags
  uint64_t seed;              // stands for all that an object depends on, but for its source
} Cache;

// How much a build may cost the running program.
typedef enum {
  BUILD_NONE,
  BUILD_IDLE,   // in the background, on cores that nothing else wants
  BUILD_URGENT, // in the background
  BUILD_WAIT,
} Build;

typedef struct {
  char name[33];
} CacheKey;

// Finds clang and the directory. Free the arena afterwards either way.
bool cache_open(Cache *cache, Error *error);
CacheKey cache_key(const Cache *cache, Bytes source);
// The object's entry point, or NULL if it is not there. Then `error` is set too if its build has failed.
JitSweep *cache_load(const Cache *cache, CacheKey key, Error *error);
bool cache_build(const Cache *cache, CacheKey key, Bytes source, Build build, Error *error);

// Hints: empty files that say that a kernel was worth compiling in an earlier run.
bool cache_has_hint(const Cache *cache, uint64_t hint);
void cache_add_hint(const Cache *cache, uint64_t hint);
