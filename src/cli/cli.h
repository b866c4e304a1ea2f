// The heddle command. Each subcommand gets the arguments after its name, and returns the exit status.
#pragma once
#include "base/arena.h"
#include "base/error.h"

typedef int Command(Arena *arena, int count, char **arguments);
Command command_run, command_gpus, command_inspect;

// Prints the options of `heddle run`.
void run_print_options(void);

// Prints the error, and returns the exit status for it.
int cli_fail(const Error *error);

// process.c
// Runs a program to its end with this process's streams, passing signals on. Gives its wait status.
bool process_run(char **arguments, int *status, Error *error);
// Ends this process as that one ended.
int process_imitate(int status);
