#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

static const struct {
  const char *name, *arguments, *summary;
  Command *run;
} commands[] = {
    {"run", "[OPTIONS] [--] PROGRAM [ARG...]", "run a CUDA program on a simulated GPU", command_run},
    {"inspect", "FILE", "list the kernels of a binary or .ptx, and anything unsupported", command_inspect},
    {"gpus", "[NAME]", "list the cards, or print one's description", command_gpus},
};

int cli_fail(const Error *error) {
  notice("%s", error->message);
  return EXIT_HEDDLE;
}

static bool asks_for_help(const char *word) {
  return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

static int print_help(void) {
  puts("Heddle runs CUDA programs with no GPU.\n");
  for (size_t c = 0; c < COUNT(commands); c++)
    printf("  heddle %-7s %-31s  %s\n", commands[c].name, commands[c].arguments, commands[c].summary);
  puts("\nOptions of run:");
  run_print_options();
  puts("\nExample:\n  nvcc app.cu -o app && heddle run -- ./app");
  return 0;
}

static int dispatch(int count, char **arguments) {
  const char *name = count > 1 ? arguments[1] : "";
  if (asks_for_help(name) || (count > 2 && *arguments[2] == '-' && asks_for_help(arguments[2]))) return print_help();
  if (strcmp(name, "--version") == 0) return puts("heddle " HEDDLE_VERSION) < 0;
  for (size_t c = 0; c < COUNT(commands); c++) {
    if (strcmp(name, commands[c].name) != 0) continue;
    Arena arena = {0};
    int status = commands[c].run(&arena, count - 2, arguments + 2);
    arena_free(&arena);
    return status;
  }
  if (*name) notice("there is no command '%s'; `heddle --help` lists them", name);
  else notice("no command was given; `heddle --help` lists them");
  return EXIT_HEDDLE;
}

int main(int count, char **arguments) {
  int status = dispatch(count, arguments);
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  notice("cannot write the output");
  return EXIT_HEDDLE;
}
