// cmocka, and what every test shares.
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/arena.h"

#define TEST(name) static void name([[maybe_unused]] void **state)
#define RUN_TESTS(...)                                                                                                 \
  int main(void) {                                                                                                     \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                                                   \
    return cmocka_run_group_tests(tests, test_start, test_end);                                                        \
  }
#define CASE cmocka_unit_test

// Lasts as long as the program.
extern Arena test_arena;
#define FORMAT(...) arena_format(&test_arena, __VA_ARGS__)

// The program runs in a new directory, which holds the JIT's cache too, and is removed at the end.
int test_start(void **state);
int test_end(void **state);

void test_write(const char *path, const char *data, size_t size);
const char *test_read(const char *path, size_t *size);

#define assert_contains(text, part)                                                                                    \
  do {                                                                                                                 \
    const char *text_ = (text), *part_ = (part);                                                                       \
    if (!strstr(text_, part_)) fail_msg("'%s' is not in:\n%s", part_, text_);                                          \
  } while (0)

// SplitMix64.
static inline uint64_t random_next(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

// How many cases a seeded test runs: `quick`, times HEDDLE_TEST_SCALE if that is set.
uint32_t test_scaled(uint32_t quick);

typedef struct {
  int status; // the exit status, or 128 plus the signal
  const char *out, *err;
} Outcome;

// Runs a shell command, in which $HEDDLE is the launcher and $PROGRAMS holds the CUDA test programs.
[[gnu::format(printf, 1, 2)]] Outcome shell(const char *format, ...);
#define assert_status(outcome, wanted)                                                                                 \
  do {                                                                                                                 \
    Outcome outcome_ = (outcome);                                                                                      \
    if (outcome_.status != (wanted))                                                                                   \
      fail_msg("status %d, not %d:\n%s%s", outcome_.status, wanted, outcome_.out, outcome_.err);                       \
  } while (0)
