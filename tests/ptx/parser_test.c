// The PTX front end: what it accepts, what it says of what it does not, and that no input harms it.
#include "jit/generator.h"
#include "support/rig.h"

// The body starts on line 6.
#define KERNEL(body)                                                                                                   \
  PTX_HEADER ".entry k(.param .u64 out) {\n.reg .b32 r<4>; .reg .b64 d<4>; .reg .pred p;\n" body "\n}\n"

static bool links(const char *text, Error *error) {
  PtxModule module;
  bool linked = ptx_open(&module, text, error);
  EACH (kernel, module.kernels) linked = linked && ptx_link(&module.arena, &module, *kernel, true, error);
  ptx_close(&module);
  return linked;
}

TEST(errors_give_their_line) {
  static const struct {
    const char *text;
    ErrorKind kind;
    const char *message;
  } cases[] = {
      {"", ERROR_INPUT, "line 1: expected .version, found the end"},
      {".version 10.0", ERROR_INPUT, "line 1: PTX ISA 10.0 is not supported"},
      {PTX_HEADER ".entry k() {\nret;", ERROR_INPUT, "line 4: this '{' is never closed"},
      {PTX_HEADER "/* \n", ERROR_INPUT, "line 4: this comment never ends"},
      {PTX_HEADER ".global .u32 x[2] = {1, 2, 3};", ERROR_INPUT, "line 4: the initialiser does not fit x"},
      {PTX_HEADER ".global .u32 x;\n.global .u32 x;", ERROR_INPUT, "line 5: x is defined twice"},
      {KERNEL("/*\n*/ add.u32 r0, r1;"), ERROR_INPUT, "line 7: too few operands for add.u32"},
      {KERNEL("add.u32 r0, r1, r4;"), ERROR_INPUT, "line 6: 'r4' is not declared"},
      {KERNEL("add.u32 r0, r1, d0;"), ERROR_INPUT, "line 6: d0 is not a register of at most 32 bits"},
      {KERNEL("{ Inner: }\nbra Inner;"), ERROR_INPUT, "line 7: there is no label Inner"},
      {KERNEL("mov.u64 d0, 0x10000000000000000;"), ERROR_INPUT, "is not a 64-bit number"},
      {KERNEL("cvt.s32.f32 r0, r1;"), ERROR_INPUT, "line 6: cvt.s32.f32 has the wrong rounding modifier"},
      {KERNEL("ld.param.u64 d0, [out+4];"), ERROR_INPUT, "outside the kernel's parameters"},
      {KERNEL("max.abs.f32 r0, r1, r2, r3;"), ERROR_INPUT, "needs sm_100"},
      {KERNEL("\nfrobnicate.u32 r0, [r1, {r2}];"), ERROR_UNSUPPORTED,
       "line 7: the instruction frobnicate.u32 is not supported"},
      {KERNEL("add.u32.fast r0, r1, r2;"), ERROR_UNSUPPORTED, "add.u32.fast is not supported"},
      {KERNEL("mov.u32 r0, %pm0;"), ERROR_UNSUPPORTED, "the special register %pm0 is not supported"},
      {PTX_HEADER ".extern .func f();\n.entry k() {\ncall f;\n}", ERROR_UNSUPPORTED,
       "line 6: a call to the external function f"},
  };
  for (size_t c = 0; c < COUNT(cases); c++) {
    Error error;
    assert_false(links(cases[c].text, &error));
    assert_contains(error.message, cases[c].message);
    assert_int_equal(error.kind, cases[c].kind);
  }
}

TEST(only_what_is_reached_is_parsed) {
  assert_true(links(KERNEL("ret;") ".func broken() { ]] \"}\" }\n", &(Error){0}));
}

TEST(deep_nesting_is_refused) {
  enum { DEPTH = 100000 };
  char *opening = memset(NEW(&test_arena, char, DEPTH + 1), '{', DEPTH),
       *closing = memset(NEW(&test_arena, char, DEPTH + 1), '}', DEPTH);
  char *parentheses = memset(NEW(&test_arena, char, DEPTH + 1), '(', DEPTH);
  const char *texts[] = {FORMAT(KERNEL("%s%s"), opening, closing),
                         FORMAT(KERNEL("mov.b32 r0, %s%s;"), opening, closing),
                         FORMAT(KERNEL("mov.b32 r0, %s1;"), parentheses)};
  for (size_t t = 0; t < COUNT(texts); t++) {
    Error error;
    assert_false(links(texts[t], &error));
    assert_contains(error.message, "deeper than the limit");
  }
}

// What one thread leaves in d0.
static uint64_t result_of(const char *declarations, const char *body) {
  Rig *rig = rig_open(
      (RigKind){ENGINE_INTERPRETER},
      FORMAT(PTX_HEADER
             "%s\n.entry k(.param .u64 .ptr.global.align 16 out) .maxntid 32 {\n.reg .b32 r<4>; .reg .b64 d<4>;"
             ".reg .pred p;\n%s\nld.param.u64 d1, [out]; st.u64 [d1], d0; }",
             declarations, body));
  Allocation out = rig_buffer(rig, NULL, sizeof(uint64_t));
  assert_int_equal(rig_launch(rig, (LaunchShape){{1, 1, 1}, {1, 1, 1}}, &out.address).fault, ERROR_NONE);
  uint64_t result = *(uint64_t *)out.host;
  rig_close(rig);
  return result;
}

TEST(the_languages_corners_mean_what_the_manual_says) {
  static const struct {
    const char *declarations, *body;
    uint64_t result;
  } cases[] = {
      {"", "mov.u64 d0, 0xfedcba9876543210U;", 0xfedcba9876543210},
      {"", "mov.u64 d0, 010 + 0b11 * (1 << 4) - (WARP_SZ > 31 ? -7 / 2 : 0);", 59},
      {"", "mov.f64 d0, -1.5e1;", 0xc02e000000000000},
      {"", "mov.f32 r0, .1; mov.b64 d0, {r0, 0f3F800000};", 0x3f8000003dcccccd},
      {"", "mov .u32 r0, 1;\r\n{ .reg .b32 r0; mov.u32 r0, 2; L: } { bra L; L: } cvt.u64.u32 d0, r0;", 1},
      {"", ".reg .v2 .b32 v; mov.b32 v.x, 1; mov.b32 v.g, 2; mov.b64 d0, v;", 0x200000001},
      {"", ".reg .b16 h<4>; mov.b64 {h0, h1, _, h3}, 0x4444333322221111; mov.b64 d0, {h3, h0, h1, h0};",
       0x1111222211114444},
      {"", "T: .branchtargets A, B, C; brx.idx 1, T; A: add.u64 d0, d0, 1; B: add.u64 d0, d0, 2; C: add.u64 d0, d0, 4;",
       6},
      {"", "mov.u32 r0, %lanemask_ge; mov.u32 r1, %lanemask_le; mov.b64 d0, {r0, r1};", 0x1ffffffff},
      {".const .s16 t[][2] = {{1}, {-2, 3}};", "ld.const.s16 d0, [t+4];", (uint64_t)-2},
      {".global .u8 x[3] = {5, 6}; .global .u64 at = generic(x) + 1;", "ld.global.u64 d0, [at]; ld.u8 d0, [d0];", 6},
      {".func (.reg .b64 r) f(.reg .b32 a) { cvt.s64.s32 r, a; } .func (.reg .b64 r) g(.reg .b32 a); .alias g, f;",
       "call (d0), g, (-3);", (uint64_t)-3},
      {".file 1 \"a\\\"b.cu\", 0, 0",
       ".loc 1 2 3, function_name $L__info_string0, inlined_at 1 9 5\n.pragma \"nounroll\"; mov.u64 d0, 4;", 4},
  };
  for (size_t c = 0; c < COUNT(cases); c++)
    assert_int_equal(result_of(cases[c].declarations, cases[c].body), cases[c].result);
}

// Whatever it makes of a damaged module, it must neither crash nor fail without a message.
TEST(damaged_text_is_survived) {
  static const char marks[] = "{}[]();,.%-019a \n\"/*:@!|<";
  uint32_t refused = 0, count = test_scaled(1500);
  for (uint64_t seed = 0; seed < count; seed++) {
    uint64_t random = seed;
    char *text = generate_kernel(seed % 50, true);
    size_t length = strlen(text), at = random_next(&random) % length, from = random_next(&random) % length;
    size_t span = LESSER(seed / 3 % 12, length - GREATER(at, from));
    if (seed % 3 == 0) text[at] = marks[from % (sizeof marks - 1)];
    else if (seed % 3 == 1) memmove(text + at, text + from, span);
    else memset(text + at, ' ', span);
    Error error = {0};
    if (!links(text, &error)) {
      assert_true(error.kind && *error.message);
      refused++;
    }
    free(text);
  }
  assert_true(refused > count / 2);
}

RUN_TESTS(CASE(errors_give_their_line), CASE(only_what_is_reached_is_parsed), CASE(deep_nesting_is_refused),
          CASE(the_languages_corners_mean_what_the_manual_says), CASE(damaged_text_is_survived))
