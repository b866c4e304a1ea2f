// A binding: a kernel's compiled code, with the tables for one set of arguments.
//
// A plan serves one block shape. Its variants are the code for each set of layouts that launches have needed; a change
// of matrix size, say, usually changes the tables but not the layouts.
#pragma once
#include "jit/cache.h"
#include "jit/emit.h"
#include "jit/jit.h"

typedef struct {
  Layout *layouts;
  Emitted emitted;
  CacheKey key;
  JitSweep *sweep; // NULL until it is loaded
  Build build;     // the most that has been asked for
  bool failed;
  uint64_t next_look; // when to look for the object again
} Variant;

typedef struct {
  uint32_t offset;
  char value;
} ParameterByte;

struct JitBinding {
  atomic_uint references;
  uint64_t serial; // no two bindings have the same
  Arena arena;
  const Plan *plan;
  Variant *variant;
  uint32_t shared_limit;
  LIST(ParameterByte) assumed; // the parameters that the tables were made from
  char *tables;
  uint32_t *extents; // by site
};

enum { KEPT_BINDINGS = 8 };

// A kernel at one block shape.
typedef struct {
  uint32_t shape[3];
  uint64_t interpreted; // nanoseconds
  bool hot;
  bool hinted; // the cache will tell later runs that it is
  Plan *plan;
  LIST(Variant *) variants;
  JitBinding *bindings[KEPT_BINDINGS]; // the latest first
  Evaluator evaluators[BLOCK_MOST_WARPS];
} Specialisation;

// The binding for a launch, which belongs to the specialisation. Its variant may not be built yet.
JitBinding *binding_for(Specialisation *specialisation, const Cache *cache, const Launch *launch);
void specialisation_release(Specialisation *specialisation);
