#include "base/demangle.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const char *demangle(Arena *arena, const char *name) {
  if (strncmp(name, "_Z", 2) != 0) return name;
  // Opened late, not linked: a preloaded library would force its libstdc++ on programs that bring a newer one.
  void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
  char *(*cxa_demangle)(const char *, char *, size_t *, int *) =
      library ? (typeof(cxa_demangle))dlsym(library, "__cxa_demangle") : NULL;
  char *text = cxa_demangle ? cxa_demangle(name, NULL, NULL, NULL) : NULL;
  if (text) name = arena_string(arena, text, strlen(text));
  free(text);
  return name;
}
