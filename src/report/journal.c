#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/map.h"

void journal_write(const char *path, Record record, const char *text) {
  if (!path) return;
  // Opened each time, since a program may close or reuse any descriptor.
  int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  record.process = (uint32_t)getpid();
  record.text_size = (uint32_t)strlen(text) + 1;
  struct iovec parts[] = {{&record, sizeof record}, {(void *)text, record.text_size}};
  if ((file < 0 || writev(file, parts, COUNT(parts)) < 0) && record.kind == RECORD_CARD)
    notice("this process cannot reach the launcher, and will be missing from the statistics: %s", strerror(errno));
  if (file >= 0) close(file);
}

const char *journal_create(Arena *arena, Error *error) {
  int file = memfd_create("heddle-journal", MFD_CLOEXEC);
  if (file >= 0) return arena_format(arena, "/proc/%d/fd/%d", getpid(), file);
  error_set(error, ERROR_INPUT, "cannot make the journal: %s", strerror(errno));
  return NULL;
}

bool journal_read(Arena *arena, const char *path, Journal *journal, Error *error) {
  Bytes bytes;
  if (!file_read(arena, path, SIZE_MAX / 2, &bytes, error)) return false;
  *journal = (Journal){0};
  Map names = {0};
  Record record;
  for (size_t at = 0; at + sizeof record <= bytes.size; at += record.text_size) {
    memcpy(&record, bytes.data + at, sizeof record);
    at += sizeof record;
    const char *text = bytes.data + at;
    if (record.text_size > bytes.size - at) break;
    journal->failed |= record.kind == RECORD_FAILURE;
    if (record.kind == RECORD_CARD && !journal->card) journal->card = text;
    if (record.kind != RECORD_LAUNCH) continue;
    const char *name = map_find(&names, text, record.text_size);
    if (!name) map_add(&names, arena, text, record.text_size, (void *)(name = demangle(arena, text)));
    PUSH(arena, journal->launches, {record, name});
  }
  return true;
}
