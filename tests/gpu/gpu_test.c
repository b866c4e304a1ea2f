// GPU descriptions.
#include "gpu/gpu.h"

#include "support/test.h"

// The first release's format, which must always open.
static const char format1[] =
    "[card]\nformat = 1\nname = x\nproduct = Card X\ncompute_capability = 8.6\n[multiprocessors]\nsm_count = 82\n"
    "clock = 1695 MHz\nthreads_per_sm = 1536\nblocks_per_sm = 16\nregisters_per_sm = 65536\n"
    "shared_per_sm = 100 KiB\nshared_per_block = 99 KiB\nshared_reserved = 1 KiB\nsingle_to_double_ratio = 64\n"
    "[memory]\nl2_size = 4.5 MiB\nmemory_size = 24 GiB\nmemory_clock = 9751 MHz\nmemory_bus = 384 bit\n";

static const char *replaced(const char *from, const char *to) {
  const char *text = "";
  for (const char *rest = format1, *found;; rest = found + strlen(from)) {
    found = strstr(rest, from);
    if (!found) return FORMAT("%s%s", text, rest);
    text = FORMAT("%s%.*s%s", text, (int)(found - rest), rest, to);
  }
}

TEST(units_are_applied) {
  Gpu gpu;
  assert_true(gpu_parse(&gpu, format1, "x", &(Error){0}));
  assert_true(gpu.compute_capability == 86 && gpu.clock == 1695000 && gpu.l2_size == 4718592 &&
              gpu.memory_size == 24ULL << 30);
  assert_string_equal(gpu.product, "Card X");
}

TEST(files_as_people_save_them_read_the_same) {
  const char *variants[] = {replaced("\n", "\r\n"),
                            replaced("\n", "\r"),
                            replaced("\n", "\n\n  \t"),
                            replaced("\n", " # note\n"),
                            replaced(" = ", "="),
                            replaced("sm_count", "SM_Count"),
                            replaced(" KiB", "kib"),
                            replaced("1695 MHz", "1.695 GHz"),
                            FORMAT("\xef\xbb\xbf%s", format1),
                            FORMAT("; %0500d\n%s", 0, format1)};
  Gpu clean, other;
  Error error;
  assert_true(gpu_parse(&clean, format1, "x", &error));
  for (size_t v = 0; v < COUNT(variants); v++) {
    if (!gpu_parse(&other, variants[v], "x", &error)) fail_msg("variant %zu: %s", v, error.message);
    assert_memory_equal(&clean, &other, sizeof clean);
  }
}

TEST(mistakes_are_named_with_their_line) {
  static const char *const cases[][3] = {
      {"sm_count", "sms", "x:7: unknown key 'sms'"},
      {"= 82", "= 0", "x:7: sm_count must be from 1 to 4096"},
      {"= 82", "= 8.2", "x:7: sm_count must be a whole number"},
      {"= 82", "= 82\nsm_count = 83", "x:8: sm_count is given twice"},
      {"= 82", "82", "x:7: expected KEY = VALUE"},
      {"1695 MHz", "1695", "x:8: clock must be a clock in kHz, MHz or GHz"},
      {"24 GiB", "24 GB", "x:18: memory_size must be a size in B, KiB, MiB or GiB"},
      {"4.5", "4,5", "x:17: l2_size must be"},
      {"format = 1", "format = 2", "x:2: format must be from 1 to 1"},
      {"name = x\n", "", "x: name is missing"},
      {"99 KiB", "100 KiB", "more than shared_per_sm"},
  };
  for (size_t c = 0; c < COUNT(cases); c++) {
    Error error;
    assert_false(gpu_parse(&(Gpu){0}, replaced(cases[c][0], cases[c][1]), "x", &error));
    assert_contains(error.message, cases[c][2]);
  }
}

TEST(the_seven_cards_are_listed_oldest_first) {
  GpuList cards;
  assert_true(gpu_list(&test_arena, &cards, &(Error){0}));
  const char *names = "";
  EACH (gpu, cards) names = FORMAT("%s%s ", names, gpu->name);
  assert_string_equal(names, "titanv v100 t4 a100 rtx3090 h100 rtx5090 ");
}

TEST(specific_and_family_targets_run_only_there) {
  Gpu hopper = {.compute_capability = 90}, later = {.compute_capability = 121};
  assert_true(gpu_runs(&hopper, 90, 'a') && gpu_runs(&later, 90, 0) && gpu_runs(&later, 120, 'f'));
  assert_false(gpu_runs(&later, 90, 'a') || gpu_runs(&later, 100, 'f') || gpu_runs(&hopper, 100, 0));
}

RUN_TESTS(CASE(units_are_applied), CASE(files_as_people_save_them_read_the_same),
          CASE(mistakes_are_named_with_their_line), CASE(the_seven_cards_are_listed_oldest_first),
          CASE(specific_and_family_targets_run_only_there))
