// Copies, fills and host callbacks as operations in a stream.
#pragma once
#include "device/machine.h"

// `height` rows of `width` bytes, between host addresses. Where `from` is NULL, it fills with `value`.
typedef struct {
  char *to;
  const char *from;
  size_t to_pitch, from_pitch, width, height;
  int value;
} Rows;

void transfer_now(const Rows *rows);
// With `stage`, the source is read before this returns. Fails only for want of host memory.
bool transfer_submit(Machine *machine, Stream *stream, Rows rows, bool stage);

// Runs `call` on a copy of `size` bytes of `argument`, on the thread that callbacks have.
void transfer_submit_callback(Machine *machine, Stream *stream, void (*call)(void *argument), const void *argument,
                              size_t size);
// An operation with no work, which ends after all before it and after `awaited`. The caller must release it.
Operation *transfer_submit_marker(Machine *machine, Stream *stream, Operation *awaited);
