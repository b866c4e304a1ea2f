// heddle run
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "device/settings.h"
#include "gpu/gpu.h"
#include "report/statistics.h"

typedef struct {
  Arena *arena;
  Settings settings;
  const char *card, *statistics;
} Run;

static bool read_count(const char *text, uint64_t most, uint64_t *value, Error *error) {
  char *end;
  *value = strtoull(text, &end, 10);
  return (!*end && *value >= 1 && *value <= most) ||
         error_set(error, ERROR_INPUT, "expected a number from 1 to %lu, not '%s'", most, text);
}

static bool set_card(Run *run, const char *text, Error *error) {
  run->card = text;
  run->settings.description = gpu_read(run->arena, text, error);
  return run->settings.description != NULL;
}

static bool set_override(Run *run, const char *text, Error *error) {
  run->settings.overrides = arena_format(run->arena, "%s%s\n", run->settings.overrides, text);
  return strchr(text, '=') || error_set(error, ERROR_INPUT, "expected KEY=VALUE, not '%s'", text);
}

static bool set_devices(Run *run, const char *text, Error *error) {
  return read_count(text, MOST_DEVICES, &run->settings.devices, error);
}

static bool set_threads(Run *run, const char *text, Error *error) {
  return read_count(text, MOST_THREADS, &run->settings.threads, error);
}

static bool set_engine(Run *run, const char *text, Error *error) {
  static const char *const names[] = {[ENGINE_AUTO] = "auto", [ENGINE_INTERPRETER] = "interp", [ENGINE_JIT] = "jit"};
  for (run->settings.engine = 0; run->settings.engine < COUNT(names); run->settings.engine++)
    if (strcasecmp(text, names[run->settings.engine]) == 0) return true;
  return error_set(error, ERROR_INPUT, "expected auto, interp or jit, not '%s'", text);
}

static bool set_statistics(Run *run, const char *text, [[maybe_unused]] Error *error) {
  run->statistics = text;
  return run->settings.counts = true;
}

static bool set_timeout(Run *run, const char *text, Error *error) {
  char *end;
  double seconds = strtod(text, &end);
  if (*end || !(seconds >= 1e-3 && seconds <= 1e9))
    return error_set(error, ERROR_INPUT, "expected seconds from 0.001 to 1e9, not '%s'", text);
  run->settings.timeout = (uint64_t)(seconds * SECOND);
  return true;
}

static const struct {
  const char *name, *value, *help;
  bool (*apply)(Run *run, const char *text, Error *error);
} options[] = {
    {"--gpu", "NAME|FILE", "the card, or a description file (default " GPU_DEFAULT ")", set_card},
    {"--set", "KEY=VALUE", "override one field of the description", set_override},
    {"--devices", "N", "how many cards the program sees (default 1)", set_devices},
    {"--threads", "N", "host threads that execute kernels (default: the cores available)", set_threads},
    {"--engine", "auto|interp|jit", "jit waits for the compiler (default auto)", set_engine},
    {"--stats", "FILE", "write the statistics as JSON", set_statistics},
    {"--timeout", "SECONDS", "stop a kernel that runs longer, and say where its warps are", set_timeout},
};

void run_print_options(void) {
  for (size_t o = 0; o < COUNT(options); o++)
    printf("  %-9s %-15s  %s\n", options[o].name, options[o].value, options[o].help);
}

// Returns the program's arguments, or NULL.
static char **read_options(Run *run, char **words, Error *error) {
  while (*words && **words == '-' && strcmp(*words, "--") != 0) {
    const char *word = *words++;
    size_t length = strcspn(word, "="), o = 0;
    while (o < COUNT(options) && (strncmp(word, options[o].name, length) != 0 || options[o].name[length])) o++;
    const char *value = word[length] ? word + length + 1 : *words && strcmp(*words, "--") != 0 ? *words++ : NULL;
    if (o == COUNT(options))
      error_set(error, ERROR_INPUT, "there is no option %.*s; `heddle --help` lists them", (int)length, word);
    else if (!value) error_set(error, ERROR_INPUT, "%s needs %s", word, options[o].value);
    else if (options[o].apply(run, value, error)) continue;
    else error_prefix(error, "%s: ", options[o].name);
    return NULL;
  }
  words += *words && strcmp(*words, "--") == 0;
  if (!*words) error_set(error, ERROR_INPUT, "no program was given; usage: heddle run [OPTIONS] [--] PROGRAM [ARG...]");
  return *words ? words : NULL;
}

static void add_to_variable(Arena *arena, const char *name, const char *before, const char *after) {
  const char *old = getenv(name);
  if (!old) old = "";
  setenv(name,
         arena_format(arena, "%s%s%s%s%s", before, *before && *old ? ":" : "", old, *after && *old ? ":" : "", after),
         true);
}

// LD_LIBRARY_PATH would lose to a program's RPATH, so the libraries are preloaded under their real names.
static bool preload(Arena *arena, Error *error) {
  static const char *const libraries[] = {HEDDLE_RUNTIME_LIBRARY, "libcuda.so.1"};
  const char *directory = file_installed(arena, "lib/heddle");
  // LD_PRELOAD cannot quote, so such a directory is reached through a descriptor.
  if (strpbrk(directory, " :$"))
    directory = arena_format(arena, "/proc/%d/fd/%d", getpid(), open(directory, O_PATH | O_CLOEXEC));
  for (size_t l = 0; l < COUNT(libraries); l++) {
    const char *path = arena_format(arena, "%s/%s", directory, libraries[l]);
    if (access(path, R_OK) != 0) return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    add_to_variable(arena, "LD_PRELOAD", "", path);
  }
  add_to_variable(arena, "ASAN_OPTIONS", "verify_asan_link_order=0", "");
  return true;
}

static bool prepare(Run *run, Gpu *gpu, Error *error) {
  Settings *settings = &run->settings;
  bool loaded = run->card ? gpu_parse(gpu, settings->description, run->card, error) : gpu_load(gpu, GPU_DEFAULT, error);
  if (!loaded || !gpu_override(gpu, settings->overrides, error) || !preload(run->arena, error)) return false;
  // Better to learn now than after a long run that the statistics cannot be written.
  if (run->statistics && !output_check(run->statistics, error)) return false;
  settings->journal = journal_create(run->arena, error);
  settings_export(settings);
  return settings->journal != NULL;
}

static bool write_statistics(const Run *run, const Gpu *gpu, Journal *journal, Error *error) {
  Output output;
  if (!output_open(&output, run->statistics, error)) return false;
  statistics_write(output.stream, journal->card ? journal->card : gpu->name, journal);
  return output_commit(&output, error);
}

int command_run(Arena *arena, [[maybe_unused]] int count, char **arguments) {
  Run run = {arena, {.overrides = ""}};
  Error error;
  Gpu gpu;
  Journal journal;
  int status;
  char **program = read_options(&run, arguments, &error);
  if (!program || !prepare(&run, &gpu, &error) || !process_run(program, &status, &error) ||
      !journal_read(arena, run.settings.journal, &journal, &error) ||
      (run.statistics && !write_statistics(&run, &gpu, &journal, &error)))
    return cli_fail(&error);
  return journal.failed ? EXIT_HEDDLE : process_imitate(status);
}
