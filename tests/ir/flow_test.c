// Convergence and counting, on kernels small enough to work out by hand.
#include "support/rig.h"

#define KERNEL(functions, body)                                                                                        \
  PTX_HEADER functions ".entry k(.param .u64 out) {\n.reg .b32 t, r, i; .reg .b64 d; .reg .pred p;\n"                  \
                       "mov.u32 t, %tid.x; ld.param.u64 d, [out]; mad.wide.u32 d, t, 4, d;\n" body "}\n"

// Runs 40 threads in both engines. `wanted` gives what each thread should store.
static void check(const char *text, uint32_t (*wanted)(uint32_t thread), Counts counts) {
  enum { THREADS = 40 };
  for (Engine engine = ENGINE_INTERPRETER; engine <= ENGINE_JIT; engine++) {
    Rig *rig = rig_open((RigKind){engine, true}, text);
    Allocation out = rig_buffer(rig, NULL, THREADS * sizeof(uint32_t));
    RigResult result = rig_launch(rig, (LaunchShape){{1, 1, 1}, {THREADS, 1, 1}}, &out.address);
    assert_int_equal(result.fault, ERROR_NONE);
    for (uint32_t t = 0; t < THREADS; t++) assert_int_equal(((uint32_t *)out.host)[t], wanted(t));
    if (counts.warps) assert_int_equal(result.warp_instructions, counts.warps);
    if (counts.threads) assert_int_equal(result.thread_instructions, counts.threads);
    rig_close(rig);
  }
}

static uint32_t whole_warp(uint32_t thread) { return thread < 32 ? 0xffffffff : 0xff; }

// Every thread runs 8 instructions, and three of the first warp's run 2 more.
TEST(lanes_rejoin_though_the_cold_block_comes_after_the_join) {
  check(KERNEL("", "setp.lt.u32 p, t, 3; @p bra Cold; Join: activemask.b32 r; st.u32 [d], r; ret; Cold: mov.u32 i, 1; "
                   "bra Join;"),
        whole_warp, (Counts){2 * 8 + 2, 40 * 8 + 3 * 2});
}

TEST(lanes_that_continue_wait_for_the_rest_of_the_loop) {
  check(
      KERNEL(
          "",
          "mov.u32 i, 0; mov.u32 r, -1; Top: .reg .b32 m; activemask.b32 m; and.b32 r, r, m; add.u32 i, i, 1;"
          "setp.gt.u32 p, i, 5; @p bra End; setp.lt.u32 p, t, i; @p bra Top; membar.cta; bra Top; End: st.u32 [d], r;"),
      whole_warp, (Counts){0});
}

static uint32_t survivors(uint32_t thread) { return thread < 10 ? 0 : 30; }

// Ten threads run 5 instructions, the last of them a guarded exit, and thirty run 9.
TEST(exited_lanes_are_neither_counted_nor_waited_for) {
  check(KERNEL("", "setp.lt.u32 p, t, 10; @p exit; bar.red.popc.u32 r, 0, !p; mov.u32 i, r; st.u32 [d], i; ret;"),
        survivors, (Counts){2 * 9, 10 * 5 + 30 * 9});
}

static uint32_t triangle(uint32_t thread) { return thread * (thread + 1) / 2; }

TEST(each_lane_recurses_to_its_own_depth) {
  check(
      KERNEL(
          ".func (.reg .b32 s) sum(.reg .b32 n) { .reg .pred q; .reg .b32 m; mov.u32 s, 0; setp.eq.u32 q, n, 0; @q ret;"
          "sub.u32 m, n, 1; call (s), sum, (m); add.u32 s, s, n; }\n",
          "call (r), sum, (t); st.u32 [d], r;"),
      triangle, (Counts){0});
}

static uint32_t steps(uint32_t thread) { return 11 * (thread / 2 + 1) - thread % 2; }

TEST(a_loop_can_be_entered_in_its_middle) {
  check(KERNEL("", "mov.u32 r, 0; and.b32 i, t, 1; setp.ne.u32 p, i, 0; shr.u32 i, t, 1; @p bra B; A: add.u32 r, r, 1;"
                   "B: add.u32 r, r, 10; setp.ne.u32 p, i, 0; sub.u32 i, i, 1; @p bra A; st.u32 [d], r;"),
        steps, (Counts){0});
}

RUN_TESTS(CASE(lanes_rejoin_though_the_cold_block_comes_after_the_join),
          CASE(lanes_that_continue_wait_for_the_rest_of_the_loop),
          CASE(exited_lanes_are_neither_counted_nor_waited_for), CASE(each_lane_recurses_to_its_own_depth),
          CASE(a_loop_can_be_entered_in_its_middle))
