// Memory that dies together, and growable lists inside it.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Zero-initialise to start. Not thread-safe.
typedef struct {
  struct ArenaChunk *chunks;
  char *next, *end;
} Arena;

// Zeroed memory, never NULL: inputs are bounded by stated limits, so running out is fatal.
void *arena_allocate(Arena *arena, size_t size, size_t alignment);
char *arena_string(Arena *arena, const char *text, size_t length);
[[gnu::format(printf, 2, 3)]] char *arena_format(Arena *arena, const char *format, ...);
void arena_free(Arena *arena);

// Zeroed heap memory aligned for warp vectors, on the same terms. Release it with free().
void *heap_allocate(size_t size);

#define NEW(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (size_t)(count), alignof(Type)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
// These evaluate an argument twice.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

// A list grows by moving, so a push invalidates pointers to its items.
#define LIST(Type)                                                                                                     \
  struct {                                                                                                             \
    Type *items;                                                                                                       \
    uint32_t count, capacity;                                                                                          \
  }
typedef LIST(uint32_t) IndexList;

void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size);

#define PUSH(arena, list, ...)                                                                                         \
  do {                                                                                                                 \
    typeof(*(list).items) pushed_ = __VA_ARGS__;                                                                       \
    if ((list).count == (list).capacity)                                                                               \
      (list).items = (typeof((list).items))arena_grow(arena, (const void *)(list).items, &(list).capacity,             \
                                                      sizeof(typeof(pushed_)));                                        \
    (list).items[(list).count++] = pushed_;                                                                            \
  } while (0)
#define LAST(list) (&(list).items[(list).count - 1])
#define EACH(item, list)                                                                                               \
  for (typeof(*(list).items) *(item) = (list).items; (item) && (item) < (list).items + (list).count; (item)++)
