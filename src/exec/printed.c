#include "exec/printed.h"

#include <stdio.h>
#include <string.h>

enum { CAPACITY = 1 << 20 };

static void write_out(Printed *printed) {
  if (printed->size) fwrite(printed->text, 1, printed->size, stdout);
  printed->size = 0;
}

void printed_add(Printed *printed, const char *text, size_t size) {
  pthread_mutex_lock(&printed->lock);
  if (!printed->text) printed->text = heap_allocate(CAPACITY);
  if (printed->size + size > CAPACITY) write_out(printed);
  if (size > CAPACITY) fwrite(text, 1, size, stdout);
  else {
    memcpy(printed->text + printed->size, text, size);
    printed->size += size;
  }
  pthread_mutex_unlock(&printed->lock);
}

void printed_flush(Printed *printed) {
  if (!printed->size) return;
  pthread_mutex_lock(&printed->lock);
  write_out(printed);
  fflush(stdout);
  pthread_mutex_unlock(&printed->lock);
}
