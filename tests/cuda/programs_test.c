// Whole CUDA programs that check themselves, under both engines.
#include <glob.h>

#include "support/test.h"

static const char *const engines[] = {"interp", "jit"};

static void passes(const char *program, const char *options) {
  for (size_t e = 0; e < COUNT(engines); e++)
    for (int threads = 1; threads <= 3; threads += 2) {
      Outcome outcome = shell("ASAN_OPTIONS=detect_leaks=1 $HEDDLE run --engine %s --threads %d %s -- $PROGRAMS/%s",
                              engines[e], threads, options, program);
      assert_status(outcome, 0);
      assert_string_equal(outcome.out, "passed\n");
      assert_string_equal(outcome.err, "");
    }
}

TEST(memory_with_a_static_runtime) { passes("memory", ""); }
TEST(memory_with_a_shared_runtime_and_three_devices) { passes("memory-shared", "--devices 3"); }
TEST(streams) { passes("streams", ""); }
TEST(per_thread_streams) { passes("streams-per-thread", ""); }
TEST(kernels) { passes("kernels", ""); }
TEST(debug_kernels) { passes("kernels-debug", ""); }

TEST(every_build_of_every_workload_passes) {
  glob_t found;
  assert_int_equal(glob(TEST_PROGRAMS "/workloads/*", 0, NULL, &found), 0);
  for (size_t p = 0; p < found.gl_pathc; p++)
    for (size_t e = 0; e < COUNT(engines); e++) {
      Outcome outcome = shell("$HEDDLE run --engine %s -- '%s'", engines[e], found.gl_pathv[p]);
      assert_status(outcome, 0);
      assert_contains(outcome.out, " ok wrong=0 ");
      assert_string_equal(outcome.err, "");
    }
  globfree(&found);
}

TEST(the_reservation_shrinks_under_an_address_space_limit) {
  if (*TEST_PRELOAD) skip(); // the sanitizer needs terabytes
  assert_status(shell("ulimit -v 1000000; $HEDDLE run -- $PROGRAMS/workloads/saxpy"), 0);
}

RUN_TESTS(CASE(memory_with_a_static_runtime), CASE(memory_with_a_shared_runtime_and_three_devices), CASE(streams),
          CASE(per_thread_streams), CASE(kernels), CASE(debug_kernels), CASE(every_build_of_every_workload_passes),
          CASE(the_reservation_shrinks_under_an_address_space_limit))
