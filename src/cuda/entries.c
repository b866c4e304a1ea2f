// A function that no other file defines is defined here, and fails by name. This file cannot include the CUDA headers.
#include "cuda/entries.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

unsigned api_refuse(const char *what);

#define ENTRY(name)                                                                                                    \
  __attribute__((weak, visibility("default"))) unsigned name(void);                                                    \
  unsigned name(void) { return api_refuse(#name); }
#include "runtime_entries.inc"
#undef ENTRY

typedef struct {
  const char *name;
  unsigned (*function)(void);
} Entry;

// In strcmp's order.
static const Entry entries[] = {
#define ENTRY(name) {#name, name},
#include "runtime_entries.inc"
};

static int compare(const void *name, const void *entry) { return strcmp(name, ((const Entry *)entry)->name); }

void *entry_find(const char *name) {
  const Entry *entry = bsearch(name, entries, COUNT(entries), sizeof *entry, compare);
  return entry ? (void *)entry->function : NULL;
}
