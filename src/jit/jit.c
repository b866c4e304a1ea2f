// When to compile. The aim is never to be much slower than the interpreter alone.
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "jit/binding.h"

enum {
  LARGEST_KERNEL = 30000, // instructions; the compiler's time grows faster than this
  HOT = 4 * MILLISECOND,  // of interpreting, and as much again for each thousand instructions to plan
  BUILD_START = 120 * MILLISECOND,
  BUILD_PER_INSTRUCTION = 1 * MILLISECOND,
  WORK_PER_BUILD = 4,
  FORESIGHT = 15,             // times the work done; the first blocks pay for page faults, and so overstate the rest
  PLANNING = 3 * MILLISECOND, // to plan a small kernel and start its compiler
  TIME_PER_PLANNING = 10,     // the program's time, over what may be spent so
  LOOK_INTERVAL = 2 * MILLISECOND,
};

struct Jit {
  pthread_mutex_t lock;
  bool waits, opened, usable;
  atomic_bool complained;
  _Atomic uint64_t planning; // nanoseconds spent on kernels that no earlier run found hot
  Error failure;             // why it is not usable
  Cache cache;
};

struct JitKernel {
  Jit *jit;
  pthread_mutex_t lock;
  const IrProgram *program;
  uint32_t size;
  Arena arena;
  Map by_shape;
  LIST(Specialisation *) specialisations;
};

static uint64_t program_start;
__attribute__((constructor)) static void note_start(void) { program_start = clock_nanoseconds(); }

Jit *jit_create(bool waits) {
  Jit *jit = heap_allocate(sizeof *jit);
  pthread_mutex_init(&jit->lock, NULL);
  jit->waits = waits;
  return jit;
}

void jit_destroy(Jit *jit) {
  arena_free(&jit->cache.arena);
  free(jit);
}

JitKernel *jit_kernel_create(Jit *jit, const IrProgram *program) {
  JitKernel *kernel = heap_allocate(sizeof *kernel);
  *kernel = (JitKernel){jit, PTHREAD_MUTEX_INITIALIZER, program,
                        program->instruction_count - program->code.blocks.items[program->entry].first};
  return kernel;
}

void jit_kernel_destroy(JitKernel *kernel) {
  EACH (specialisation, kernel->specialisations) specialisation_release(*specialisation);
  arena_free(&kernel->arena);
  free(kernel);
}

static void complain(Jit *jit, const char *reason) {
  if (!atomic_exchange(&jit->complained, true)) notice("%s; the interpreter serves instead, which is slower", reason);
}

static bool is_usable(Jit *jit) {
  pthread_mutex_lock(&jit->lock);
  if (!jit->opened) jit->usable = cache_open(&jit->cache, &jit->failure);
  jit->opened = true;
  pthread_mutex_unlock(&jit->lock);
  return jit->usable;
}

// A collision only makes a kernel be planned sooner.
static uint64_t hint_for(const JitKernel *kernel, const uint32_t shape[3]) {
  const char *name = kernel->program->kernel->symbol->name;
  return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits_withSeed(shape, sizeof(uint32_t[3]), kernel->size));
}

static Specialisation *specialisation_for(JitKernel *kernel, const uint32_t shape[3]) {
  Specialisation *found = map_find(&kernel->by_shape, shape, sizeof found->shape);
  if (found) return found;
  found = NEW(&kernel->arena, Specialisation, 1);
  memcpy(found->shape, shape, sizeof found->shape);
  map_add(&kernel->by_shape, &kernel->arena, found->shape, sizeof found->shape, found);
  PUSH(&kernel->arena, kernel->specialisations, found);
  found->hot = found->hinted = is_usable(kernel->jit) && cache_has_hint(&kernel->jit->cache, hint_for(kernel, shape));
  return found;
}

// A compiler may compete for cores once it would add little to the work in sight, even if its result came too late.
static Build build_for(const JitKernel *kernel, uint64_t work) {
  if (kernel->jit->waits) return BUILD_WAIT;
  if (work >= WORK_PER_BUILD * (BUILD_START + (uint64_t)kernel->size * BUILD_PER_INSTRUCTION)) return BUILD_URGENT;
  return work >= HOT + (uint64_t)HOT * kernel->size / 1000 ? BUILD_IDLE : BUILD_NONE;
}

static void advance(Jit *jit, Variant *variant, Build build) {
  uint64_t now = clock_nanoseconds();
  if (variant->failed || (now < variant->next_look && build <= variant->build)) return;
  variant->next_look = now + LOOK_INTERVAL;
  Error error = {0};
  variant->sweep = cache_load(&jit->cache, variant->key, &error);
  if (!variant->build) error.kind = ERROR_NONE; // an earlier run's failure may not recur
  if (!variant->sweep && !error.kind && build > variant->build) {
    variant->build = build;
    Bytes source = {variant->emitted.text, variant->emitted.size};
    if (cache_build(&jit->cache, variant->key, source, build, &error) && build == BUILD_WAIT) {
      error_set(&error, ERROR_INPUT, "the compiler left nothing in %s", jit->cache.directory);
      variant->sweep = cache_load(&jit->cache, variant->key, &error);
    }
  }
  variant->failed = !variant->sweep && error.kind;
  if (variant->failed) complain(jit, error.message);
  if (!variant->sweep && !variant->failed) return;
  free(variant->emitted.text);
  variant->emitted.text = NULL;
}

static JitBinding *offer(JitKernel *kernel, const Launch *launch, uint64_t spent, uint64_t remaining) {
  Jit *jit = kernel->jit;
  Specialisation *specialisation = specialisation_for(kernel, &launch->specials[SPECIAL_THREADS_X]);
  specialisation->interpreted += spent;
  uint64_t done = specialisation->interpreted;
  Build build = build_for(kernel, done + LESSER(remaining, FORESIGHT * done));
  if (!jit->usable) complain(jit, jit->failure.message);
  if (!jit->usable || (!specialisation->hot && build == BUILD_NONE)) return NULL;
  if (!specialisation->hinted) cache_add_hint(&jit->cache, hint_for(kernel, specialisation->shape));
  specialisation->hinted = true;
  bool first = !specialisation->hot;
  uint64_t start = first ? clock_nanoseconds() : 0;
  if (first && build == BUILD_IDLE && (jit->planning + PLANNING) * TIME_PER_PLANNING > start - program_start)
    return NULL;
  specialisation->hot = true;
  JitBinding *binding = binding_for(specialisation, &jit->cache, launch);
  if (!binding->variant->sweep) advance(jit, binding->variant, build);
  if (first) jit->planning += clock_nanoseconds() - start;
  if (!binding->variant->sweep) return NULL;
  binding->references++;
  return binding;
}

JitBinding *jit_offer(JitKernel *kernel, const Launch *launch, uint64_t spent, uint64_t remaining) {
  if (kernel->size > LARGEST_KERNEL) return NULL;
  pthread_mutex_lock(&kernel->lock);
  JitBinding *binding = offer(kernel, launch, spent, remaining);
  pthread_mutex_unlock(&kernel->lock);
  return binding;
}
