// heddle-compile: builds one entry of the cache, and outlives the program that asked for it.
//
//   heddle-compile idle|urgent|wait STEM COMPILER FLAG...
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"

enum { CACHE_LIMIT = 1 << 30, LONGEST_BUILD_SECONDS = 600, PRUNE_ONE_IN = 16 };

typedef struct {
  const char *name;
  time_t used;
  off_t size;
} Entry;

static int newest_first(const void *a, const void *b) {
  time_t x = ((const Entry *)a)->used, y = ((const Entry *)b)->used;
  return (x < y) - (x > y);
}

// Only names that the cache itself makes are ever removed, wherever the user has pointed it.
static void prune(Arena *arena, const char *directory) {
  int handle = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *listing = handle < 0 ? NULL : fdopendir(handle);
  if (!listing) return;
  LIST(Entry) entries = {0};
  for (const struct dirent *item; (item = readdir(listing));) {
    size_t digits = strspn(item->d_name, "0123456789abcdef");
    const char *extension = item->d_name + digits;
    bool ours = digits == 32 ? !strcmp(extension, ".so") || !strcmp(extension, ".c") || !strcmp(extension, ".log")
                             : digits == 16 && !strcmp(extension, ".hot");
    struct stat status;
    if (ours && fstatat(handle, item->d_name, &status, 0) == 0)
      PUSH(arena, entries,
           {arena_format(arena, "%s", item->d_name), status.st_mtime, status.st_size + status.st_blksize});
  }
  if (entries.count) qsort(entries.items, entries.count, sizeof(Entry), newest_first);
  off_t total = 0;
  EACH (entry, entries) {
    total += entry->size;
    if (total > CACHE_LIMIT) unlinkat(handle, entry->name, 0);
  }
  closedir(listing);
}

static bool run_compiler(Arena *arena, char **command, const char *source, const char *object, FILE *log) {
  LIST(const char *) arguments = {0};
  for (char **word = command; *word; word++) PUSH(arena, arguments, *word);
  const char *const rest[] = {source, "-o", object, NULL};
  for (size_t r = 0; r < COUNT(rest); r++) PUSH(arena, arguments, rest[r]);
  pid_t child = fork();
  if (child == 0) {
    dup2(fileno(log), STDERR_FILENO);
    setrlimit(RLIMIT_CPU, &(struct rlimit){LONGEST_BUILD_SECONDS, LONGEST_BUILD_SECONDS});
    execv(arguments.items[0], (char *const *)arguments.items);
    perror(arguments.items[0]);
    _exit(EXIT_FAILURE);
  }
  int status;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// Publishes the object with its hash at the end.
static bool seal(Arena *arena, const char *built, const char *path, Error *error) {
  Bytes object;
  Output output;
  if (!file_read(arena, built, CACHE_LIMIT, &object, error) || !output_open(&output, path, error)) return false;
  uint64_t sum = XXH3_64bits(object.data, object.size);
  fwrite(object.data, 1, object.size, output.stream);
  fwrite(&sum, 1, sizeof sum, output.stream);
  return output_commit(&output, error);
}

static bool build(Arena *arena, const char *stem, char **command) {
  const char *object = arena_format(arena, "%s.so", stem), *built = arena_format(arena, "%s.%d.tmp", stem, getpid());
  if (access(object, F_OK) == 0) return true;
  Error error = {0};
  Output log;
  if (!output_open(&log, arena_format(arena, "%s.log", stem), &error)) return false;
  bool succeeded = run_compiler(arena, command, arena_format(arena, "%s.c", stem), built, log.stream) &&
                   seal(arena, built, object, &error);
  unlink(built);
  if (succeeded) output_discard(&log);
  else {
    fputs(error.message, log.stream);
    output_commit(&log, &error);
  }
  return succeeded;
}

int main(int count, char **arguments) {
  if (count < 4) return EXIT_HEDDLE;
  bool idle = strcmp(arguments[1], "idle") == 0;
  if (strcmp(arguments[1], "wait") != 0 && fork() != 0) _exit(EXIT_SUCCESS);
  Arena arena = {0};
  const char *stem = arguments[2], *directory = dirname(arena_format(&arena, "%s", stem));
  if (idle) sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
  // Idle builds go one at a time. The others wait only for a build of the same source, never for one that may starve.
  int lock = open(idle ? directory : arena_format(&arena, "%s.c", stem), O_RDONLY | O_CLOEXEC);
  if (lock >= 0) flock(lock, LOCK_EX);
  bool built = build(&arena, stem, arguments + 3);
  if (XXH3_64bits(stem, strlen(stem)) % PRUNE_ONE_IN == 0) prune(&arena, directory);
  arena_free(&arena);
  return built ? EXIT_SUCCESS : EXIT_FAILURE;
}
