// Whole files in, atomic files out, and where Heddle's own files are.
#pragma once
#include <limits.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct {
  const char *data;
  size_t size;
} Bytes;

// Reads a file or a pipe of at most `limit` bytes. A NUL follows the data.
bool file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes, Error *error);

// An output that appears under its name whole, or not at all. A device or pipe is written in place.
typedef struct {
  FILE *stream;
  char path[PATH_MAX], temporary[PATH_MAX];
} Output;
// Whether it could be opened, leaving nothing behind.
bool output_check(const char *path, Error *error);
bool output_open(Output *output, const char *path, Error *error);
bool output_commit(Output *output, Error *error);
void output_discard(Output *output);

// The path of `relative` under the prefix that holds bin/, lib/ and share/, found from this code's own file.
char *file_installed(Arena *arena, const char *relative);
