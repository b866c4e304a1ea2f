// Takes over a statically linked CUDA runtime, which is what plain nvcc gives, by writing a jump over each of its
// functions before the object's constructors can call them.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cuda/api.h"
#include "cuda/entries.h"
#include "ptx/binary.h"

enum { FUNCTION_ALIGNMENT = 16, DRIVER_NOT_SUPPORTED = 801 };

typedef struct __attribute__((packed)) {
#ifdef __x86_64__
  uint8_t code[6];
#define JUMP_CODE {0xff, 0x25} // jmp *0(%rip)
#else
  uint32_t code[2];
#define JUMP_CODE {0x58000050, 0xd61f0200} // ldr x16, 8; br x16
#endif
  void *target;
} Jump;

typedef struct {
  char *function;
  void *target;
} Patch;

typedef struct {
  Arena arena;
  uintptr_t base;
  LIST(Patch) patches;
  bool has_runtime;
  const char *cramped; // a function with no room for the jump
} Takeover;

static void consider(void *context, const char *name, uint64_t address, uint64_t size) {
  Takeover *takeover = context;
  if (strncmp(name + (name[0] == '_' && name[1] == '_' ? 2 : 0), "cuda", 4) != 0) return;
  void *target = entry_find(name);
  if (!target) return;
  takeover->has_runtime |= strcmp(name, BINARY_RUNTIME_MARK) == 0;
  // A short function is followed by padding up to the next aligned one.
  if (size < sizeof(Jump) && address % FUNCTION_ALIGNMENT) takeover->cramped = name;
  PUSH(&takeover->arena, takeover->patches, {(char *)(takeover->base + address), target});
}

static bool apply(const Takeover *takeover, Error *error) {
  if (takeover->cramped) return error_set(error, ERROR_UNSUPPORTED, "%s is too short to redirect", takeover->cramped);
  char *low = takeover->patches.items->function, *high = low;
  EACH (patch, takeover->patches) {
    low = LESSER(low, patch->function);
    high = GREATER(high, patch->function + sizeof(Jump));
  }
  low -= (uintptr_t)low % (uintptr_t)sysconf(_SC_PAGESIZE);
  if (mprotect(low, (size_t)(high - low), PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return error_set(error, ERROR_UNSUPPORTED, "its code cannot be changed: %s", strerror(errno));
  EACH (patch, takeover->patches) memcpy(patch->function, &(Jump){JUMP_CODE, patch->target}, sizeof(Jump));
  __builtin___clear_cache(low, high);
  mprotect(low, (size_t)(high - low), PROT_READ | PROT_EXEC);
  return true;
}

static const struct link_map *object_at(const void *address) {
  struct link_map *object = NULL;
  dladdr1(address, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP);
  return object;
}

static const char *path_of(const struct link_map *object) {
  return *object->l_name ? object->l_name : "/proc/self/exe";
}
static const char *name_of(const struct link_map *object) {
  return *object->l_name ? object->l_name : program_invocation_name;
}

static void take_over(const struct link_map *object) {
  Binary binary;
  Error error;
  int saved_errno = errno;
  if (object && object != object_at((void *)take_over) && binary_open(&binary, path_of(object), &error)) {
    Takeover takeover = {.base = object->l_addr};
    binary_visit_functions(&binary, consider, &takeover);
    if (takeover.has_runtime && !apply(&takeover, &error)) {
      error_prefix(&error, "cannot take over the CUDA runtime in %s: ", name_of(object));
      error_append(&error, ". " BINARY_LINK_SHARED);
      api_fail(&error);
    }
    arena_free(&takeover.arena);
    binary_close(&binary);
  }
  errno = saved_errno;
}

// Every object's _init calls this profiling hook, if anything defines it, just before its constructors run. That covers
// the libraries that start before this one does, and those that are opened later.
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORT void __gmon_start__(void);
__attribute__((no_sanitize("address"))) void __gmon_start__(void) {
#if __has_feature(address_sanitizer)
  extern void __asan_init(void);
  __asan_init(); // its own constructor may not have run yet
#endif
  const struct link_map *object = object_at(__builtin_return_address(0));
  if (object != _r_debug.r_map) take_over(object);
}

// The program itself is taken over here instead, since one that is built for gprof has a hook of its own.
__attribute__((constructor)) static void take_over_program(void) { take_over(_r_debug.r_map); }
// NOLINTEND(bugprone-reserved-identifier)

int heddle_refuse_driver(const char *name, const void *caller) {
  static atomic_bool said;
  const struct link_map *object = object_at(caller);
  Binary binary;
  Error error;
  bool opened = object && binary_open(&binary, path_of(object), &error),
       hidden = opened && binary_hides_runtime(&binary);
  if (opened) binary_close(&binary);
  if (!hidden)
    error_set(&error, ERROR_UNSUPPORTED, "%s is not supported, nor is the rest of the CUDA driver API", name);
  else error_set(&error, ERROR_UNSUPPORTED, "%s " BINARY_STRIPPED, name_of(object));
  if (!atomic_exchange(&said, true)) api_fail(&error);
  return DRIVER_NOT_SUPPORTED;
}
