// How programs are taken over and their PTX found, and what is said when that cannot be done.
#include "base/error.h"
#include "support/test.h"

// The host's own printf comes first, as on a GPU. Fused, (1 + 2^-13)^2 - 1 keeps its 2^-26.
#define GREETING(card, difference)                                                                                     \
  "launched\n" card " -1  3.14|ff  |z -1099511627776   7% ab\n" card                                                   \
  " 0  3.14|ff  |z -1099511627776   7% ab\n" difference "\n"
#define H100 "NVIDIA H100 80GB HBM3"

static void prints(const char *command, const char *out, const char *err) {
  Outcome outcome = shell("$HEDDLE run %s", command);
  assert_status(outcome, 0);
  assert_string_equal(outcome.out, out);
  assert_string_equal(outcome.err, err);
}

TEST(every_packaging_runs) {
  static const char *const builds[] = {"small", "small-plain", "small-lz4", "small-fixed", "small-stripped-shared"};
  for (size_t b = 0; b < COUNT(builds); b++)
    prints(FORMAT("$PROGRAMS/%s", builds[b]), GREETING(H100, "0x1.0004p-12"), "");
  prints("--engine jit $PROGRAMS/small", GREETING(H100, "0x1.0004p-12"), "");
}

TEST(a_library_with_a_static_runtime_runs_when_opened) {
  prints("python3 -c \"import ctypes; ctypes.CDLL('$PROGRAMS/small.so').run(b'')\"", GREETING(H100, "0x1.0004p-12"),
         "");
}

TEST(fmad_false_is_honoured) { prints("$PROGRAMS/small-unfused", GREETING(H100, "0x1p-12"), ""); }
TEST(volta_takes_the_oldest_ptx) {
  prints("--gpu titanv $PROGRAMS/small", GREETING("NVIDIA TITAN V", "0x1.0004p-12"), "");
}

TEST(the_default_card_gives_way_to_one_that_can) {
  prints("$PROGRAMS/small-blackwell", GREETING("NVIDIA GeForce RTX 5090", "0x1.0004p-12"),
         "heddle: h100 cannot run this program's PTX for sm_120, so the card is rtx5090\n");
  prints("--gpu h100 --set compute_capability=12.0 $PROGRAMS/small-blackwell", GREETING(H100, "0x1.0004p-12"), "");
}

TEST(printf_needs_a_synchronise) {
  prints("$PROGRAMS/small hasty", "launched\n",
         "heddle: the program ended without synchronising, so its device printf output is lost, as it is on a GPU\n");
}

// The program returns 0 regardless.
static void refuses(const char *command, const char *const *parts) {
  Outcome outcome = shell("$HEDDLE %s 2>&1", command);
  assert_status(outcome, EXIT_HEDDLE);
  for (; *parts; parts++) assert_contains(outcome.out, *parts);
}
#define REFUSES(command, ...) refuses(command, (const char *[]){__VA_ARGS__, NULL})
#define BOTH_REFUSE(program, ...)                                                                                      \
  REFUSES("run " program, __VA_ARGS__);                                                                                \
  REFUSES("inspect " program, __VA_ARGS__)

#define ADD_PTX "nvcc -gencode arch=compute_90,code=compute_90", "-DCMAKE_CUDA_ARCHITECTURES=90"

TEST(a_stripped_static_runtime_is_refused) {
  BOTH_REFUSE("$PROGRAMS/small-stripped", "stripped", "nvcc -cudart shared", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared");
}

TEST(a_program_with_no_ptx_is_refused) { BOTH_REFUSE("$PROGRAMS/small-no-ptx", "no PTX", ADD_PTX); }
TEST(a_named_card_refuses_newer_ptx) {
  REFUSES("run --gpu h100 $PROGRAMS/small-blackwell", "sm_120", "--gpu", ADD_PTX);
}
TEST(separate_compilation_is_refused) {
  BOTH_REFUSE("$PROGRAMS/small-separate", "-rdc=true", "CUDA_SEPARABLE_COMPILATION");
}
TEST(an_unsupported_call_is_named) { REFUSES("run $PROGRAMS/small array", "cudaMallocArray is not supported"); }
TEST(a_failure_shows_through_a_script) { REFUSES("run sh -c '$PROGRAMS/small array; true'", "cudaMallocArray"); }

TEST(an_unsupported_instruction_is_named) {
  BOTH_REFUSE("$PROGRAMS/small-unsupported", "sample(unsigned long long)", "PTX line ",
              "sust.b.1d.b32.trap is not supported");
  REFUSES("run $PROGRAMS/small-unsupported", "nvcc -arch=", "-DCMAKE_CUDA_ARCHITECTURES=");
}

// Copies a program to ./damaged, with the bytes `offset` after a mark overwritten.
static void damage(const char *program, const char *mark, size_t offset, const char *with) {
  size_t size;
  char *bytes = (char *)test_read(FORMAT("%s/%s", TEST_PROGRAMS, program), &size),
       *at = memmem(bytes, size, mark, strlen(mark));
  assert_non_null(at);
  for (at += offset; *with;) *at++ = *with++;
  test_write("damaged", bytes, size);
  assert_status(shell("chmod +x damaged"), 0);
}

TEST(damaged_ptx_is_refused) {
  damage("small-plain", "ld.param.f32", 13, "]]");
  BOTH_REFUSE("./damaged", "PTX line ", "expected ");
  REFUSES("run ./damaged", "damaged", ADD_PTX);
  damage("small", "\x28\xb5\x2f\xfd", 4, "\xff\xff\xff\xff\xff\xff\xff\xff");
  BOTH_REFUSE("./damaged", "compressed PTX for sm_75 is damaged");
}

TEST(inspect_lists_kernels_and_targets) {
  Outcome outcome = shell("$HEDDLE inspect $PROGRAMS/workloads/sgemm-sm80");
  assert_status(outcome, 0);
  assert_contains(outcome.out, " for sm_80\n  kernel sgemm(int, float const*, float const*, float*): 32 parameter "
                               "bytes, 2048 shared, 0 local\n");
  assert_contains(outcome.out, "1 kernel, 0 problems\n");
  REFUSES("inspect /bin/sh", "has no CUDA code");
  REFUSES("inspect missing", "cannot read missing");
}

RUN_TESTS(CASE(every_packaging_runs), CASE(a_library_with_a_static_runtime_runs_when_opened),
          CASE(fmad_false_is_honoured), CASE(volta_takes_the_oldest_ptx),
          CASE(the_default_card_gives_way_to_one_that_can), CASE(printf_needs_a_synchronise),
          CASE(a_stripped_static_runtime_is_refused), CASE(a_program_with_no_ptx_is_refused),
          CASE(a_named_card_refuses_newer_ptx), CASE(separate_compilation_is_refused),
          CASE(an_unsupported_call_is_named), CASE(a_failure_shows_through_a_script),
          CASE(an_unsupported_instruction_is_named), CASE(damaged_ptx_is_refused),
          CASE(inspect_lists_kernels_and_targets))
