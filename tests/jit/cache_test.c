// The disk cache, and what happens where the compiler is missing or fails.
#include "support/test.h"

#define SGEMM "$PROGRAMS/workloads/sgemm"
#define RUN_COMPILED "$HEDDLE run --engine jit --stats s.json " SGEMM " && grep -q '\"compiled_blocks\": 64,' s.json"

static void runs_quietly(const char *command) {
  Outcome outcome = shell("%s", command);
  assert_status(outcome, 0);
  assert_string_equal(outcome.err, "");
}

TEST(processes_can_fill_one_cache_at_once) {
  runs_quietly("export HEDDLE_CACHE=together; for i in 1 2 3 4 5 6; do $HEDDLE run --engine jit " SGEMM
               " >out$i & done; wait");
  assert_string_equal(shell("cat out? | grep -c ' ok '; ls together | sed 's/.*\\.//' | sort | xargs").out,
                      "6\nc hot so\n");
}

TEST(a_damaged_object_is_built_again) {
  runs_quietly(RUN_COMPILED);
  runs_quietly("truncate -s 5000 cache/*.so; " RUN_COMPILED);
  runs_quietly("for f in cache/*.so; do echo junk | LD_PRELOAD= dd of=$f bs=1 seek=4200 conv=notrunc status=none; "
               "done; " RUN_COMPILED);
}

TEST(the_default_engine_builds_in_the_background_for_the_next_run) {
  runs_quietly("export HEDDLE_CACHE=later; $HEDDLE run --threads 1 --stats s.json " SGEMM
               " 512; for i in {1..1200}; do compgen -G 'later/*.so' >/dev/null || sleep 0.05; done;"
               "$HEDDLE run --stats s.json " SGEMM " && grep -q '\"compiled_blocks\": 64,' s.json");
}

static void falls_back(const char *environment, const char *reason) {
  Outcome outcome = shell("%s $HEDDLE run --engine jit $PROGRAMS/kernels", environment);
  assert_status(outcome, 0);
  assert_contains(outcome.err, reason);
  assert_string_equal(strchr(outcome.err, ';'), "; the interpreter serves instead, which is slower\n"); // and only once
}

TEST(without_clang_the_interpreter_serves) { falls_back("HEDDLE_CLANG=no-such-clang", "no-such-clang was not found"); }
TEST(a_failing_compiler_is_reported) { falls_back("HEDDLE_CLANG=false", "the compiler failed"); }

TEST(a_cache_that_others_can_write_is_not_used) {
  falls_back("mkdir -m 777 open; HEDDLE_CACHE=open", "not a private, writable directory");
}

RUN_TESTS(CASE(processes_can_fill_one_cache_at_once), CASE(a_damaged_object_is_built_again),
          CASE(the_default_engine_builds_in_the_background_for_the_next_run),
          CASE(without_clang_the_interpreter_serves), CASE(a_failing_compiler_is_reported),
          CASE(a_cache_that_others_can_write_is_not_used))
