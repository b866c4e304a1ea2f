// A kernel's faults give the CUDA error that a GPU gives, and a message that says where. The program checks the error.
#include <signal.h>

#include "support/test.h"

// "faults.cu:N" for the line that ends with this comment.
static const char *place(const char *comment) {
  const char *text = test_read(TEST_SOURCES "/tests/cuda/programs/faults.cu", NULL),
             *found = strstr(text, FORMAT("// %s\n", comment));
  assert_non_null(found);
  int line = 1;
  for (; text < found; text++) line += *text == '\n';
  return FORMAT("faults.cu:%d ", line);
}

static void reports(const char *name, const char *const *parts) {
  static const char *const ways[] = {"--engine interp -- $PROGRAMS/faults", "--engine jit -- $PROGRAMS/faults",
                                     "--engine jit -- $PROGRAMS/faults-debug"};
  for (size_t w = 0; w < COUNT(ways); w++) {
    Outcome outcome = shell("$HEDDLE run --timeout %s %s %s", strcmp(name, "endless") ? "100" : "0.2", ways[w], name);
    assert_status(outcome, 0);
    assert_string_equal(outcome.out, "passed\n");
    for (const char *const *part = parts; *part; part++) assert_contains(outcome.err, *part);
  }
}
#define REPORTS(name, ...) reports(name, (const char *[]){__VA_ARGS__, NULL})

TEST(stores_outside_device_memory_are_illegal) {
  static const char *const cases[][2] = {{"wild", "not device"},
                                         {"null", "null pointer"},
                                         {"heap", "not device"},
                                         {"freed", "not device"},
                                         {"stack", "host's stack"}};
  for (size_t c = 0; c < COUNT(cases); c++)
    REPORTS(cases[c][0], "illegal 4-byte write", cases[c][1], "kernel store(int*, long long)",
            "thread (37,0,0) of block (1,0,0)", place("store"));
}

TEST(a_misaligned_load_names_its_thread) {
  REPORTS("misaligned", "misaligned 4-byte read", "thread (5,0,0)", place("misaligned"));
}
TEST(a_loop_may_read_to_the_end_and_no_further) {
  REPORTS("rows", "illegal 4-byte read", "launch 2", "thread (37,0,0) of block (1,0,0)", place("row"));
}
TEST(shared_memory_has_an_end) { REPORTS("shared", "shared memory", "thread (1,0,0)", place("shared")); }
TEST(local_memory_has_an_end) { REPORTS("local", "local memory", "thread (1,0,0)", place("local")); }
TEST(a_fault_in_a_header_names_the_users_line) { REPORTS("atomic", "4-byte atomic", place("atomic")); }
TEST(barriers_that_never_meet_are_named) {
  REPORTS("barriers", "deadlock", "never_meet()", place("first barrier"), place("second barrier"));
}
TEST(a_shuffle_that_never_meets_is_named) {
  REPORTS("shuffle", "deadlock", "16 threads from (0,0,0) wait at", place("shuffle"));
}
TEST(a_trap_is_named) { REPORTS("trapped", "a trap", place("trap")); }
TEST(endless_recursion_overflows_the_stack) { REPORTS("recursion", "cudaLimitStackSize", "overflow(int*)"); }
TEST(a_timeout_says_where_the_warps_are) { REPORTS("endless", "--timeout", place("forever")); }

TEST(an_assertion_is_reported_in_the_drivers_words) {
  REPORTS("assertion", "void check(int): block: [0,0,0], thread: [3,0,0] Assertion `threadIdx.x < limit` failed.");
}

TEST(an_invalid_launch_says_why) {
  REPORTS("invalid", "invalid launch of kernel store(int*, long long)", "at most 1024 threads", "no dimension may be 0",
          "65535", "cudaFuncSetAttribute", "__launch_bounds__ allow 64");
}

TEST(the_host_cannot_read_a_device_pointer) {
  assert_status(shell("ASAN_OPTIONS=handle_segv=0 $HEDDLE run -- $PROGRAMS/faults host_reads_device; exit"),
                128 + SIGSEGV);
}

RUN_TESTS(CASE(stores_outside_device_memory_are_illegal), CASE(a_misaligned_load_names_its_thread),
          CASE(a_loop_may_read_to_the_end_and_no_further), CASE(shared_memory_has_an_end),
          CASE(local_memory_has_an_end), CASE(a_fault_in_a_header_names_the_users_line),
          CASE(barriers_that_never_meet_are_named), CASE(a_shuffle_that_never_meets_is_named), CASE(a_trap_is_named),
          CASE(endless_recursion_overflows_the_stack), CASE(a_timeout_says_where_the_warps_are),
          CASE(an_assertion_is_reported_in_the_drivers_words), CASE(an_invalid_launch_says_why),
          CASE(the_host_cannot_read_a_device_pointer))
