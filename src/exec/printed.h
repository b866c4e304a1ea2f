// Device printf output. As on a GPU, it reaches standard output when the host next synchronises. It is thread-safe.
#pragma once
#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"

typedef struct {
  pthread_mutex_t lock;
  atomic_size_t size;
  char *text;
} Printed;
#define PRINTED_EMPTY ((Printed){.lock = PTHREAD_MUTEX_INITIALIZER})

// A full buffer is written out early, where a GPU would drop the oldest text.
void printed_add(Printed *printed, const char *text, size_t size);
void printed_flush(Printed *printed);
