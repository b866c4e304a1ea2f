#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { VECTOR_ALIGNMENT = 64, FIRST_CHUNK = 4096, LARGEST_CHUNK = 1 << 20 };

typedef struct ArenaChunk {
  struct ArenaChunk *previous;
  size_t size;
} ArenaChunk;

static void *require(void *memory) {
  if (memory) return memory;
  notice("out of memory");
  abort();
}

void *heap_allocate(size_t size) {
  size = align_up(GREATER(size, 1), VECTOR_ALIGNMENT);
  return memset(require(aligned_alloc(VECTOR_ALIGNMENT, size)), 0, size);
}

void *arena_allocate(Arena *arena, size_t size, size_t alignment) {
  size_t padding = -(uintptr_t)arena->next & (alignment - 1);
  if (!arena->next || padding + size > (size_t)(arena->end - arena->next)) {
    size_t usual = arena->chunks ? LESSER(2 * arena->chunks->size, LARGEST_CHUNK) : FIRST_CHUNK;
    size_t bytes = GREATER(usual, sizeof(ArenaChunk) + size + alignment);
    ArenaChunk *chunk = require(calloc(1, bytes));
    *chunk = (ArenaChunk){arena->chunks, bytes};
    *arena = (Arena){chunk, (char *)(chunk + 1), (char *)chunk + bytes};
    padding = -(uintptr_t)arena->next & (alignment - 1);
  }
  char *memory = arena->next + padding;
  arena->next = memory + size;
  return memory;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
  return memcpy(NEW(arena, char, length + 1), text, length);
}

char *arena_format(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = NEW(arena, char, size);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
  uint32_t count = *capacity;
  *capacity = count ? 2 * count : 4;
  void *grown = arena_allocate(arena, *capacity * item_size, alignof(max_align_t));
  return count ? memcpy(grown, items, count * item_size) : grown;
}

void arena_free(Arena *arena) {
  for (ArenaChunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
    previous = chunk->previous;
    free(chunk);
  }
  *arena = (Arena){0};
}
