#include "isa/forms.h"

#include <ctype.h>

enum { BATCH = 48, BLOCK = 256 };

uint64_t draw_integer(uint64_t *random) {
  uint64_t bits = random_next(random), choice = random_next(random), power = 1ULL << bits % 64;
  switch (choice % 6) {
  case 0: return bits % 70;
  case 1: return power + choice / 8 % 3 - 1;
  case 2: return -power + choice / 8 % 3 - 1;
  case 3: return bits >> choice / 8 % 64;
  default: return bits;
  }
}

uint64_t draw_float(uint64_t *random, int exponent_bits, int fraction_bits) {
  uint64_t top = (1ULL << exponent_bits) - 1, choice = random_next(random), bits = random_next(random);
  uint64_t exponents[] = {0,
                          1,
                          top,
                          top - 1,
                          top / 2,
                          bits % (top + 1),
                          top / 2 + bits % 70,
                          top / 2 - bits % 30,
                          top / 2 + bits % 4,
                          top / 2 - bits % 4,
                          top / 2 - 120 - bits % 32 * (exponent_bits > 8)};
  uint64_t fractions[] = {0, 1, UINT64_MAX, bits >> 8, bits >> 8, bits >> 8, bits >> 8 << choice / 512 % 52};
  uint64_t fraction = fractions[choice / 64 % COUNT(fractions)] & ((1ULL << fraction_bits) - 1);
  return (choice >> 63 << exponent_bits | exponents[choice % COUNT(exponents)]) << fraction_bits | fraction;
}

// The register that a form's last instruction writes.
static const char *result_register(const char *text) {
  const char *last = strrchr(text, ';') ? strrchr(text, ';') + 2 : text, *name = strchr(last, ' ') + 1;
  return *name == 'R' ? "R" : *name == 'h' ? "hr" : "r";
}

static const char *kernel_for(const Form *forms, uint32_t count, uint32_t threads) {
  const char *text = PTX_HEADER
      ".entry k(.param .u64 in, .param .u64 out) {\n.reg .b64 from, to, A, B, C, D;\n.reg .b32 i, a, b, c, d;\n"
      ".reg .b16 ha, hb, hc, hd;\nmad.lo.u32 i, %ctaid.x, %ntid.x, %tid.x;\nld.param.u64 from, [in];\nld.param.u64 to, "
      "[out];\n"
      "mad.wide.u32 from, i, 32, from;\nmad.wide.u32 to, i, 8, to;\nld.global.v4.u64 {A, B, C, D}, [from];\n";
  for (const char *name = "abcd"; *name; name++)
    text = FORMAT("%1$scvt.u32.u64 %2$c, %3$c;\nmov.b32 {h%2$c, _}, %2$c;\n", text, *name, toupper(*name));
  for (uint32_t f = 0; f < count; f++) {
    const char *result = result_register(forms[f].text);
    text = FORMAT(
        "%s{\n.reg .b64 R;\n.reg .b32 r, t;\n.reg .b16 hr;\n.reg .pred p, q;\n%s;\nst.global.b%d [to+%u], %s;\n}\n",
        text, forms[f].text,
        *result == 'R'   ? 64
        : *result == 'h' ? 16
                         : 32,
        f * threads * 8, result);
  }
  return FORMAT("%s}\n", text);
}

static void check_results(const Form *form, const uint64_t *sources, const uint64_t *results, const uint64_t *first,
                          uint32_t threads) {
  const char *result = result_register(form->text);
  uint64_t mask = *result == 'R' ? UINT64_MAX : *result == 'h' ? UINT16_MAX : UINT32_MAX;
  for (uint32_t t = 0; t < threads; t++, sources += FORM_SOURCES) {
    uint64_t wanted = first ? first[t] : form->expect ? form->expect(form, sources) & mask : results[t];
    if (results[t] != wanted || (!first && form->accept && !form->accept(form, sources, results[t])))
      fail_msg("%s: %#lx %#lx %#lx %#lx gave %#lx, %s %#lx", form->text, sources[0], sources[1], sources[2], sources[3],
               results[t], first ? "but the interpreter gave" : "not", wanted);
  }
}

// The interpreter is held to the reference, and the JIT to the interpreter's bits: with vectors, and, in blocks of one
// thread, with scalars.
void check_forms(Forms forms, void (*draw)(uint64_t *random, uint64_t *sources)) {
  static const struct {
    Engine engine;
    uint32_t block;
  } ways[] = {{ENGINE_INTERPRETER, BLOCK}, {ENGINE_JIT, BLOCK}, {ENGINE_JIT, 1}};
  uint32_t threads = LESSER(test_scaled(8192), 1U << 18);
  uint64_t random = 1, *sources = NEW(&test_arena, uint64_t, FORM_SOURCES *threads),
           *first = NEW(&test_arena, uint64_t, BATCH *threads);
  for (uint32_t t = 0; t < threads; t++) draw(&random, sources + (size_t)t * FORM_SOURCES);
  for (uint32_t start = 0; start < forms.count; start += BATCH) {
    uint32_t count = LESSER(forms.count - start, (uint32_t)BATCH);
    const char *text = kernel_for(forms.items + start, count, threads);
    for (size_t w = 0; w < COUNT(ways); w++) {
      Rig *rig = rig_open((RigKind){ways[w].engine, true}, text);
      Allocation out = rig_buffer(rig, NULL, sizeof(uint64_t) * count * threads);
      RigResult result = rig_launch(
          rig, (LaunchShape){{threads / ways[w].block, 1, 1}, {ways[w].block, 1, 1}},
          (uint64_t[]){rig_buffer(rig, sources, sizeof(uint64_t[FORM_SOURCES]) * threads).address, out.address});
      assert_int_equal(result.fault, ERROR_NONE);
      assert_int_equal(result.compiled_blocks != 0, ways[w].engine == ENGINE_JIT);
      for (size_t f = 0; f < count; f++)
        check_results(&forms.items[start + f], sources, (uint64_t *)out.host + f * threads,
                      w ? first + f * threads : NULL, threads);
      if (!w) memcpy(first, out.host, out.size);
      rig_close(rig);
    }
  }
}
