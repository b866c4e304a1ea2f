#include "device/settings.h"

#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

static const struct {
  const char *name;
  size_t offset;
  uint64_t most; // 0 for text
} variables[] = {
    {"HEDDLE_RUN_DESCRIPTION", offsetof(Settings, description)},
    {"HEDDLE_RUN_OVERRIDES", offsetof(Settings, overrides)},
    {"HEDDLE_RUN_JOURNAL", offsetof(Settings, journal)},
    {"HEDDLE_RUN_DEVICES", offsetof(Settings, devices), MOST_DEVICES},
    {"HEDDLE_RUN_THREADS", offsetof(Settings, threads), MOST_THREADS},
    {"HEDDLE_RUN_ENGINE", offsetof(Settings, engine), ENGINE_JIT},
    {"HEDDLE_RUN_TIMEOUT", offsetof(Settings, timeout), UINT64_MAX},
    {"HEDDLE_RUN_COUNTS", offsetof(Settings, counts), 1},
};

void settings_export(const Settings *settings) {
  for (size_t v = 0; v < COUNT(variables); v++) {
    const void *field = (const char *)settings + variables[v].offset;
    char number[24];
    const char *text = number;
    if (variables[v].most) snprintf(number, sizeof number, "%lu", *(const uint64_t *)field);
    else text = *(const char *const *)field;
    if (text) setenv(variables[v].name, text, true);
    else unsetenv(variables[v].name);
  }
}

void settings_import(Settings *settings) {
  *settings = (Settings){0};
  for (size_t v = 0; v < COUNT(variables); v++) {
    void *field = (char *)settings + variables[v].offset;
    const char *text = getenv(variables[v].name);
    if (text && variables[v].most) *(uint64_t *)field = LESSER(strtoull(text, NULL, 10), variables[v].most);
    else if (text) *(const char **)field = strdup(text);
  }
  cpu_set_t cores;
  if (!settings->threads)
    settings->threads = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
  if (!settings->devices) settings->devices = 1;
}
