#include "support/test.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum { LARGEST_FILE = 1 << 28 };

Arena test_arena;
static char *directory;

int test_start([[maybe_unused]] void **state) {
  directory = mkdtemp(FORMAT("%s/heddle-test-XXXXXX", P_tmpdir));
  if (!directory || chdir(directory) != 0) return 1;
  setenv("HEDDLE_CACHE", FORMAT("%s/cache", directory), true);
  setenv("HEDDLE", file_installed(&test_arena, "bin/heddle"), true);
  setenv("PROGRAMS", TEST_PROGRAMS, true);
  return 0;
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *status, [[maybe_unused]] int type,
                        [[maybe_unused]] struct FTW *walk) {
  remove(path);
  return 0;
}

int test_end([[maybe_unused]] void **state) { return nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

void test_write(const char *path, const char *data, size_t size) {
  FILE *file = fopen(path, "w");
  assert_true(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

const char *test_read(const char *path, size_t *size) {
  Bytes bytes;
  Error error;
  if (!file_read(&test_arena, path, LARGEST_FILE, &bytes, &error)) fail_msg("%s", error.message);
  if (size) *size = bytes.size;
  return bytes.data;
}

uint32_t test_scaled(uint32_t quick) {
  const char *scale = getenv("HEDDLE_TEST_SCALE");
  return quick * (scale ? (uint32_t)strtoul(scale, NULL, 10) : 1);
}

Outcome shell(const char *format, ...) {
  char command[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(command, sizeof command, format, arguments);
  va_end(arguments);
  // The sanitizer's runtime must come first in a CUDA program, which was not linked with it. That puts it in the
  // system's tools too, which leak.
  setenv("COMMAND", FORMAT("export LD_PRELOAD='%s' ASAN_OPTIONS=detect_leaks=0; %s", TEST_PRELOAD, command), true);
  int status =
      system("timeout -s KILL 300 bash -c \"$COMMAND\" </dev/null >shell.out 2>shell.err"); // NOLINT(cert-env33-c)
  return (Outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), test_read("shell.out", NULL),
                   test_read("shell.err", NULL)};
}
