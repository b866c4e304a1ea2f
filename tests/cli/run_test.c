// The launcher: options, what it leaves to the program, and the statistics.
#include <jansson.h>
#include <signal.h>

#include "base/error.h"
#include "support/test.h"

TEST(the_program_keeps_its_streams_and_status) {
  Outcome outcome = shell("echo in | $HEDDLE run sh -c 'cat; echo \"$1\" >&2; exit 7' sh --stats");
  assert_status(outcome, 7);
  assert_string_equal(outcome.out, "in\n");
  assert_string_equal(outcome.err, "--stats\n");
}

TEST(signals_pass_both_ways) {
  assert_status(shell("$HEDDLE run sh -c 'kill -USR1 $$'; exit"), 128 + SIGUSR1);
  assert_status(shell("$HEDDLE run sh -c 'trap \"exit 9\" TERM; kill -TERM $PPID; while :; do sleep 0.01; done'"), 9);
}

TEST(bad_usage_is_explained) {
  static const char *const cases[][2] = {
      {"", "no command"},
      {"walk", "no command 'walk'"},
      {"run", "no program"},
      {"run --speed 3 true", "no option --speed"},
      {"run --threads", "--threads needs N"},
      {"run --threads=0 true", "from 1 to 1024"},
      {"run --engine fast true", "auto, interp or jit"},
      {"run --timeout soon true", "expected seconds"},
      {"run --gpu h101 true", "`heddle gpus`"},
      {"run --set sms=3 true", "unknown key 'sms'"},
      {"run --set sm_count true", "KEY=VALUE"},
      {"run --stats missing/s.json echo ran", "cannot write missing/s.json"},
      {"run ./missing", "cannot run ./missing"},
  };
  for (size_t c = 0; c < COUNT(cases); c++) {
    Outcome outcome = shell("$HEDDLE %s", cases[c][0]);
    assert_status(outcome, EXIT_HEDDLE);
    assert_contains(outcome.err, cases[c][1]);
    assert_string_equal(outcome.out, "");
  }
  assert_contains(shell("$HEDDLE run --help").out, "--engine");
}

TEST(a_printed_description_can_be_edited_and_used) {
  assert_contains(shell("$HEDDLE gpus").out, "rtx5090");
  Outcome outcome = shell(
      "$HEDDLE gpus A100 | sed 's/^product.*/product = Mine/' >mine.ini; $HEDDLE run --gpu mine.ini $PROGRAMS/small");
  assert_status(outcome, 0);
  assert_contains(outcome.out, "\nMine 0 ");
}

TEST(it_runs_from_a_directory_with_a_space) {
  assert_status(
      shell("mkdir 'a b' && LD_PRELOAD= cp -r \"${HEDDLE%%/bin/*}\"/{bin,lib,share} 'a b' && 'a b/bin/heddle' run "
            "--engine jit $PROGRAMS/kernels"),
      0);
}

static json_t *statistics_of(const char *command) {
  assert_status(shell("$HEDDLE run --stats s.json %s", command), 0);
  json_t *root = json_load_file("s.json", 0, NULL);
  assert_non_null(root);
  return root;
}

TEST(statistics_describe_each_launch) {
  json_t *root = statistics_of("--gpu t4 --engine jit $PROGRAMS/workloads/stencil 64"), *kernels;
  int format, launch, grid[3], block[3];
  const char *gpu, *name;
  json_int_t warps, threads, compiled;
  assert_int_equal(json_unpack(root, "{si ss so}", "format", &format, "gpu", &gpu, "kernels", &kernels), 0);
  assert_int_equal(format, 1);
  assert_string_equal(gpu, "t4");
  assert_int_equal(json_array_size(kernels), 4);
  assert_int_equal(json_unpack(json_array_get(kernels, 3), "{si ss s[iii] s[iii] sI sI sI}", "launch", &launch, "name",
                               &name, "grid", &grid[0], &grid[1], &grid[2], "block", &block[0], &block[1], &block[2],
                               "warp_instructions", &warps, "thread_instructions", &threads, "compiled_blocks",
                               &compiled),
                   0);
  assert_int_equal(launch, 4);
  assert_string_equal(name, "diffuse(int, float const*, float*)");
  assert_memory_equal(grid, ((int[]){2, 8, 1}), sizeof grid);
  assert_memory_equal(block, ((int[]){32, 8, 1}), sizeof block);
  assert_true(warps > 0 && threads == 32 * warps && compiled == 16); // no warp diverges
  json_decref(root);
}

TEST(statistics_keep_the_launches_of_every_process) {
  json_t *root = statistics_of("sh -c '$PROGRAMS/small & $PROGRAMS/small; wait'"),
         *kernels = json_object_get(root, "kernels");
  assert_int_equal(json_array_size(kernels), 2);
  assert_int_equal(json_integer_value(json_object_get(json_array_get(kernels, 1), "process")), 2);
  json_decref(root);
  root = statistics_of("true");
  assert_int_equal(json_array_size(json_object_get(root, "kernels")), 0);
  json_decref(root);
}

RUN_TESTS(CASE(the_program_keeps_its_streams_and_status), CASE(signals_pass_both_ways), CASE(bad_usage_is_explained),
          CASE(a_printed_description_can_be_edited_and_used), CASE(it_runs_from_a_directory_with_a_space),
          CASE(statistics_describe_each_launch), CASE(statistics_keep_the_launches_of_every_process))
