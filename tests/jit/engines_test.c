// The two engines give the same bits, faults and counts on random kernels.
#include <stdio.h>

#include "jit/generator.h"
#include "support/rig.h"

enum { LAUNCHES = 2 };

static const uint32_t shapes[][3] = {{32, 1, 1}, {256, 1, 1}, {64, 1, 1}, {100, 1, 1}, {1, 1, 1},
                                     {7, 1, 1},  {16, 16, 1}, {8, 8, 2},  {32, 4, 1},  {20, 12, 1},
                                     {5, 3, 7},  {4, 8, 1},   {33, 2, 1}, {1, 64, 1},  {1024, 1, 1}};
static const uint32_t scalars[] = {0, 1, 3, 16, 40, 64, 1000, 0x7fffffe0, 0xfffffff0};

typedef struct {
  RigResult results[LAUNCHES];
  char *outputs[LAUNCHES];
} Observed;

static Observed observe(uint64_t seed, const char *text, RigKind kind) {
  uint64_t random = seed;
  uint32_t input[GENERATED_INPUT_BYTES / 4];
  for (size_t i = 0; i < COUNT(input); i++) input[i] = (uint32_t)random_next(&random) >> (i % 3 ? 0 : 24);
  const uint32_t *block = shapes[random_next(&random) % COUNT(shapes)];
  Rig *rig = rig_open(kind, text);
  Observed observed;
  for (int l = 0; l < LAUNCHES; l++) {
    Allocation output = rig_buffer(rig, NULL, GENERATED_OUTPUT_BYTES);
    uint64_t a = scalars[random_next(&random) % COUNT(scalars)], b = scalars[random_next(&random) % COUNT(scalars)];
    observed.results[l] = rig_launch(rig, (LaunchShape){{3, 1, 1}, {block[0], block[1], block[2]}},
                                     (uint64_t[]){rig_buffer(rig, input, sizeof input).address, output.address, a, b});
    observed.outputs[l] = memcpy(heap_allocate(GENERATED_OUTPUT_BYTES), output.host, GENERATED_OUTPUT_BYTES);
  }
  rig_close(rig);
  return observed;
}

static const char *difference(RigResult want, RigResult got, const char *wanted, const char *output, bool counts) {
  if (want.fault && want.fault != ERROR_TIMEOUT) return "the generator made a kernel that faults";
  if (want.fault != got.fault) return FORMAT("fault %d, not %d", got.fault, want.fault);
  for (size_t at = 0; at < GENERATED_OUTPUT_BYTES; at++)
    if (wanted[at] != output[at])
      return FORMAT("slot %zu of thread %zu", at / 8 / GENERATED_MOST_THREADS, at / 8 % GENERATED_MOST_THREADS);
  if (counts && !got.compiled_blocks) return "nothing was compiled";
  bool same = want.warp_instructions == got.warp_instructions && want.thread_instructions == got.thread_instructions;
  return same ? NULL : "the instruction counts";
}

// With one thread both engines follow one schedule, so even races must agree. Code that does not count may run a loop
// a thread at a time, so it gets kernels without them.
static void compare_engines(uint64_t first_seed, bool counts) {
  uint32_t finished = 0, count = test_scaled(25);
  for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
    char *text = generate_kernel(seed, counts);
    Observed want = observe(seed, text, (RigKind){ENGINE_INTERPRETER, counts}),
             got = observe(seed, text, (RigKind){ENGINE_JIT, counts});
    for (int l = 0; l < LAUNCHES; l++) {
      const char *differs = difference(want.results[l], got.results[l], want.outputs[l], got.outputs[l], counts);
      if (differs) {
        fputs(text, stderr);
        fail_msg("seed %lu, launch %d: %s", seed, l, differs);
      }
      finished += !want.results[l].fault;
      free(want.outputs[l]);
      free(got.outputs[l]);
    }
    free(text);
  }
  assert_string_equal(shell("cat cache/*.log").out, ""); // where the compiler fails, the interpreter stands in
  assert_true(finished > count * LAUNCHES * 3 / 4);      // the rest deadlock
}

TEST(engines_agree_on_kernels_with_races) { compare_engines(1, true); }
TEST(engines_agree_on_kernels_without_races) { compare_engines(1000001, false); }

RUN_TESTS(CASE(engines_agree_on_kernels_with_races), CASE(engines_agree_on_kernels_without_races))
