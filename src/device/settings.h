// What the launcher tells the processes of a run, through their environment.
#pragma once
#include "base/error.h"

typedef enum { ENGINE_AUTO, ENGINE_INTERPRETER, ENGINE_JIT } Engine;

enum { MOST_DEVICES = 16, MOST_THREADS = 1024 };

typedef struct {
  const char *description; // the text of the card that was named, or NULL
  const char *overrides;   // KEY=VALUE lines, or NULL
  const char *journal;     // its path, or NULL
  uint64_t devices, threads, engine;
  uint64_t timeout; // nanoseconds, or 0
  uint64_t counts;  // whether statistics are wanted
} Settings;

void settings_export(const Settings *settings);
// What is not in the environment takes its default.
void settings_import(Settings *settings);
