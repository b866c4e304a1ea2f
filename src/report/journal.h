// The journal: how the processes of a run tell the launcher what they did. It is an unnamed file that they all append
// to, a record at a time, so nothing is lost when one crashes and none overwrites another. It is never stored.
#pragma once
#include "base/file.h"

typedef enum { RECORD_FAILURE, RECORD_CARD, RECORD_LAUNCH } RecordKind;

typedef struct {
  RecordKind kind;
  uint32_t process;
  uint32_t text_size; // of what follows, with its NUL: the name of the card or kernel
  uint32_t device, grid[3], block[3];
  uint64_t launch, warp_instructions, thread_instructions, compiled_blocks;
} Record;

// Appends to the journal at `path`, if there is one. It is thread-safe.
void journal_write(const char *path, Record record, const char *text);

typedef struct {
  Record record;
  const char *name;
} JournalLaunch;

typedef struct {
  bool failed;
  const char *card; // NULL if no process used one
  LIST(JournalLaunch) launches;
} Journal;

// For the launcher: makes a journal, and gives the path at which other processes reach it, or NULL.
const char *journal_create(Arena *arena, Error *error);
bool journal_read(Arena *arena, const char *path, Journal *journal, Error *error);
