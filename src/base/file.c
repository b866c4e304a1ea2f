#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes, Error *error) {
  FILE *file = fopen(path, "re");
  if (!file) return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  struct stat status;
  size_t room = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : limit;
  bool fits = room <= limit;
  int failure = 0;
  if (fits) {
    char *data = NEW(arena, char, room + 2);
    *bytes = (Bytes){data, fread(data, 1, room + 1, file)};
    fits = bytes->size <= limit;
    failure = ferror(file) ? errno : 0;
  }
  fclose(file);
  if (failure) return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(failure));
  return fits || error_set(error, ERROR_INPUT, "%s is larger than the limit of %zu bytes", path, limit);
}

bool output_open(Output *output, const char *path, Error *error) {
  *output = (Output){0};
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (!exists || !realpath(path, output->path)) snprintf(output->path, PATH_MAX, "%s", path);
  // /dev/stdout may lead to a file that already holds the program's output.
  if (exists && (!S_ISREG(status.st_mode) || strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0)) {
    output->stream = fopen(path, "ae");
  } else {
    uint32_t unique = 0;
    (void)!getrandom(&unique, sizeof unique, 0);
    errno = *path ? ENAMETOOLONG : ENOENT;
    if (*path && snprintf(output->temporary, PATH_MAX, "%s.%08x.tmp", output->path, unique) < PATH_MAX)
      output->stream = fopen(output->temporary, "wxe");
    if (output->stream && exists) fchmod(fileno(output->stream), status.st_mode & ACCESSPERMS);
  }
  return output->stream || error_set(error, ERROR_INPUT, "cannot write %s: %s", path, strerror(errno));
}

bool output_check(const char *path, Error *error) {
  struct stat status;
  if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)) return true; // opening it would end its reader's input
  Output output;
  if (!output_open(&output, path, error)) return false;
  output_discard(&output);
  return true;
}

bool output_commit(Output *output, Error *error) {
  bool written = !ferror(output->stream);
  written &= fclose(output->stream) == 0;
  output->stream = NULL;
  if (written && (!*output->temporary || rename(output->temporary, output->path) == 0)) return true;
  error_set(error, ERROR_INPUT, "cannot write %s: %s", output->path, strerror(errno));
  output_discard(output);
  return false;
}

void output_discard(Output *output) {
  if (output->stream) fclose(output->stream);
  if (*output->temporary) unlink(output->temporary);
  output->stream = NULL;
}

char *file_installed(Arena *arena, const char *relative) {
  Dl_info symbol;
  struct link_map *object = NULL;
  dladdr1((void *)file_installed, &symbol, (void **)&object, RTLD_DL_LINKMAP);
  bool library = object && *object->l_name;
  char prefix[PATH_MAX] = "";
  (void)!realpath(library ? object->l_name : "/proc/self/exe", prefix);
  // A program is PREFIX/bin/NAME, and a library PREFIX/lib/heddle/NAME.
  for (int level = library ? 3 : 2; level > 0; level--) {
    char *slash = strrchr(prefix, '/');
    if (slash) *slash = 0;
  }
  return arena_format(arena, "%s/%s", prefix, relative);
}
