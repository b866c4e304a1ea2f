#include "device/transfer.h"

#include <stdlib.h>
#include <string.h>

// Less than this is quicker done than handed to another thread.
enum { SMALL_TRANSFER = 64 * 1024 };

typedef struct {
  Operation operation;
  Rows rows;
  char staged[];
} Copy;

typedef struct {
  Operation operation;
  void (*call)(void *argument);
  alignas(max_align_t) char argument[];
} Callback;

void transfer_now(const Rows *rows) {
  for (size_t row = 0; row < rows->height; row++) {
    if (rows->from) memmove(rows->to + row * rows->to_pitch, rows->from + row * rows->from_pitch, rows->width);
    else memset(rows->to + row * rows->to_pitch, rows->value, rows->width);
  }
}

static void run_copy(Operation *operation) { transfer_now(&((Copy *)operation)->rows); }

bool transfer_submit(Machine *machine, Stream *stream, Rows rows, bool stage) {
  size_t size = rows.width * rows.height;
  if ((stage || size <= SMALL_TRANSFER) && queue_is_clear(&machine->queue, stream, true)) {
    if (!machine->devices[stream->device].fault) transfer_now(&rows);
    return true;
  }
  Copy *copy = malloc(sizeof *copy + (stage ? size : 0));
  if (!copy) return false;
  *copy = (Copy){{run_copy, .pieces = 1, .most_takers = 1}, rows};
  if (stage) {
    transfer_now(&(Rows){copy->staged, rows.from, rows.width, rows.from_pitch, rows.width, rows.height});
    copy->rows.from = copy->staged;
    copy->rows.from_pitch = rows.width;
  }
  queue_submit(&machine->queue, stream, &copy->operation, NULL, false);
  return true;
}

static void run_callback(Operation *operation) { ((Callback *)operation)->call(((Callback *)operation)->argument); }

void transfer_submit_callback(Machine *machine, Stream *stream, void (*call)(void *argument), const void *argument,
                              size_t size) {
  Callback *callback = heap_allocate(sizeof *callback + size);
  *callback = (Callback){{run_callback, .pieces = 1, .most_takers = 1, .on_host = true}, call};
  memcpy(callback->argument, argument, size);
  queue_submit(&machine->queue, stream, &callback->operation, NULL, false);
}

Operation *transfer_submit_marker(Machine *machine, Stream *stream, Operation *awaited) {
  Operation *marker = heap_allocate(sizeof *marker);
  queue_submit(&machine->queue, stream, marker, awaited, true);
  return marker;
}
