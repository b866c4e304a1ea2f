#include "jit/generator.h"

#include <stdio.h>

#include "support/rig.h"

enum { SHARED_BYTES = 8192, LOCAL_BYTES = 64, VARIABLES = 3, MOST_VALUES = 4096, DEEPEST = 4 };

// The registers of one class that are defined on every path to here. The first few are variables, which are reassigned.
typedef struct {
  uint32_t count, numbers[MOST_VALUES];
} Pool;

typedef struct {
  FILE *out;
  uint64_t random;
  bool races;
  uint32_t registers, labels, budget;
  Pool narrow, wide;
  uint32_t loop; // the innermost one's label, or 0
} Generator;

#define PRINT(...) fprintf(g->out, __VA_ARGS__)
#define PICK(...) (((const char *[]){__VA_ARGS__})[below(g, COUNT(((const char *[]){__VA_ARGS__})))])

static uint32_t below(Generator *g, uint32_t limit) {
  return (uint32_t)((random_next(&g->random) >> 32) * limit >> 32);
}
static uint32_t fresh(Generator *g) { return g->registers++; }
static void add(Pool *pool, uint32_t number) { pool->numbers[pool->count++] = number; }

// Recent values are likelier, so that chains form.
static uint32_t any(Generator *g, const Pool *pool) {
  return pool->numbers[below(g, 2) ? below(g, pool->count) : pool->count - 1 - below(g, LESSER(pool->count, 3U))];
}

static const char *constant(Generator *g) {
  return PICK("0", "1", "2", "3", "4", "5", "8", "16", "31", "32", "33", "64", "255", "-1", "-2", "-32", "0x7ffffff0",
              "0x80000010", "0xffffffe8", "0x3f800000", "0x7f800000");
}

static const char *narrow(Generator *g) { return FORMAT("%%r%u", any(g, &g->narrow)); }
static const char *wide(Generator *g) { return FORMAT("%%d%u", any(g, &g->wide)); }
static const char *narrow_or_constant(Generator *g) { return below(g, 2) ? narrow(g) : constant(g); }
static const char *wide_or_constant(Generator *g) { return below(g, 2) ? wide(g) : constant(g); }

static uint32_t condition(Generator *g) {
  uint32_t p = fresh(g), kind = below(g, 6);
  const char *order = PICK("lt", "le", "gt", "ge", "eq", "ne");
  if (kind == 0) PRINT("setp.%s.%s %%p%u, %s, %s;\n", order, PICK("s64", "u64"), p, wide(g), wide_or_constant(g));
  else if (kind == 1) PRINT("setp.%s.f32 %%p%u, %s, %s;\n", PICK("lt", "geu", "nan", "neu"), p, narrow(g), narrow(g));
  else if (kind == 2)
    PRINT("and.b32 %%r%1$u, %2$s, %3$s;\nsetp.eq.u32 %%p%1$u, %%r%1$u, 0;\n", p, narrow(g), PICK("1", "2", "7", "32"));
  else PRINT("setp.%s.%s %%p%u, %s, %s;\n", order, PICK("s32", "u32"), p, narrow(g), narrow_or_constant(g));
  return p;
}

static void compute_narrow(Generator *g, uint32_t to) {
  const char *a = narrow(g), *b = narrow_or_constant(g);
  switch (below(g, 12)) {
  case 0: PRINT("mad.lo.s32 %%r%u, %s, %s, %s;\n", to, a, b, narrow(g)); break;
  case 1: PRINT("%s %%r%u, %s, %u;\n", PICK("shl.b32", "shr.u32", "shr.s32"), to, a, below(g, 8)); break;
  case 2: PRINT("%s %%r%u, %s, %s;\n", PICK("and.b32", "or.b32", "xor.b32"), to, a, b); break;
  case 3:
    PRINT("%s %%r%u, %s, %s;\n", PICK("min.s32", "max.u32", "div.s32", "rem.u32", "mul.hi.s32", "shl.b32"), to, a, b);
    break;
  case 4: {
    uint32_t p = condition(g);
    PRINT("selp.b32 %%r%u, %s, %s, %%p%u;\n", to, a, b, p);
    break;
  }
  case 5: PRINT("cvt.u32.u64 %%r%u, %s;\n", to, wide(g)); break;
  case 6:
    PRINT("%s.f32 %%r%u, %s, %s;\n", PICK("add", "mul", "sub", "div.rn", "max", "mul.rz.ftz", "copysign"), to, a,
          narrow(g));
    break;
  case 7:
    PRINT("%s %%r%u, %s;\n",
          PICK("mov.b32", "not.b32", "neg.s32", "neg.f32", "sqrt.rn.f32", "cvt.rn.f32.s32", "cvt.rzi.s32.f32"), to, a);
    break;
  case 8: PRINT("prmt.b32 %%r%u, %s, %s, %s;\n", to, a, b, PICK("0x2104", "0x5410", "0x3254")); break;
  default: PRINT("%s %%r%u, %s, %s;\n", PICK("add.s32", "add.s32", "sub.s32", "mul.lo.s32"), to, a, b);
  }
}

static void compute_wide(Generator *g, uint32_t to) {
  const char *a = wide(g), *b = wide_or_constant(g);
  switch (below(g, 8)) {
  case 0: PRINT("cvt.%s %%d%u, %s;\n", PICK("s64.s32", "u64.u32", "rn.f64.s32", "f64.f32"), to, narrow(g)); break;
  case 1: PRINT("mul.wide.%s %%d%u, %s, %s;\n", PICK("s32", "u32"), to, narrow(g), narrow_or_constant(g)); break;
  case 2: PRINT("%s %%d%u, %s, %u;\n", PICK("shl.b64", "shr.u64", "shr.s64"), to, a, below(g, 40)); break;
  case 3: PRINT("%s %%d%u, %s, %s;\n", PICK("and.b64", "or.b64", "xor.b64", "div.s64", "mul.lo.s64"), to, a, b); break;
  case 4: PRINT("%s.f64 %%d%u, %s, %s;\n", PICK("add", "mul", "sub", "div.rn", "min"), to, a, wide(g)); break;
  default: PRINT("%s %%d%u, %s, %s;\n", PICK("add.s64", "add.s64", "sub.s64"), to, a, b);
  }
}

static void compute(Generator *g) {
  bool is_wide = below(g, 3) == 0, assigns = below(g, 5) == 0;
  Pool *pool = is_wide ? &g->wide : &g->narrow;
  uint32_t to = assigns ? pool->numbers[below(g, VARIABLES)] : fresh(g);
  if (below(g, 4) == 0 && assigns)
    PRINT("add.s%1$d %%%2$c%3$u, %%%2$c%3$u, %4$s;\n", is_wide ? 64 : 32, is_wide ? 'd' : 'r', to, constant(g));
  else (is_wide ? compute_wide : compute_narrow)(g, to);
  if (!assigns) add(pool, to);
}

// A load or store of 1 to 16 bytes at the address in a register.
typedef struct {
  uint32_t size, count;
} Width;

static Width any_width(Generator *g) {
  static const Width widths[] = {{4, 1}, {4, 1}, {4, 1}, {4, 1}, {8, 1}, {8, 1},
                                 {1, 1}, {2, 1}, {4, 2}, {4, 4}, {8, 2}, {1, 4}};
  return widths[below(g, COUNT(widths))];
}

static void access(Generator *g, bool stores, const char *space, const char *address, Width width, bool in_scope) {
  const char *values = "";
  Pool *pool = width.size == 8 ? &g->wide : &g->narrow;
  for (uint32_t e = 0, first = below(g, VARIABLES); e < width.count; e++) {
    uint32_t number = stores ? any(g, pool) : !in_scope && e < 2 ? pool->numbers[(first + e) % VARIABLES] : fresh(g);
    values = FORMAT("%s%s%%%c%u", values, e ? ", " : "", width.size == 8 ? 'd' : 'r', number);
    if (!stores && in_scope) add(pool, number);
  }
  const char *type = FORMAT("%s%s.%c%u", space, width.count == 1 ? "" : FORMAT(".v%u", width.count), "us"[below(g, 2)],
                            8 * width.size);
  if (stores) PRINT("st%s [%s], {%s};\n", type, address, values);
  else PRINT("ld%s {%s}, [%s];\n", type, values, address);
}

// An access at base + scale * extend(index + bias) - scale * bias, by the lanes for which that is in range.
static void global_access(Generator *g, bool stores, const char *base, uint32_t limit) {
  Width width = any_width(g);
  uint32_t t = fresh(g), u = fresh(g), skip = ++g->labels,
           scale = width.size * width.count * (below(g, 3) ? 1 : 1 + below(g, 3));
  bool is_signed = below(g, 2), masked = below(g, 4) == 0;
  uint32_t bias = masked || below(g, 2) ? 0 : (is_signed ? 0x80000000U : 0) - below(g, 48);
  if (masked) PRINT("and.b32 %%r%u, %s, %u;\n", t, narrow(g), limit / 64 - 1);
  else PRINT("add.s32 %%r%u, %s, %u;\n", t, narrow(g), bias);
  PRINT("mul.wide.%c32 %%d%u, %%r%u, %u;\n", is_signed ? 's' : 'u', t, t, scale);
  PRINT("add.s64 %%d%u, %%d%u, %ld;\n", u, t, -(is_signed ? (int64_t)(int32_t)bias : (int64_t)bias) * scale);
  uint32_t offset = u;
  if (!masked && below(g, 3) == 0)
    PRINT("mad.wide.s32 %%d%u, %s, %u, %%d%u;\n", offset = fresh(g), narrow(g), 16 << below(g, 4), u);
  if (!masked) PRINT("setp.ge.u64 %%p%1$u, %%d%2$u, %3$u;\n@%%p%1$u bra L%4$u;\n", t, offset, limit - 64, skip);
  uint32_t address = fresh(g);
  PRINT("add.s64 %%d%u, %s, %%d%u;\n", address, base, offset);
  for (uint32_t count = 1 + below(g, 2) * below(g, 4), at = 0; count--;
       at += width.size * width.count * (width.count == 1))
    access(g, stores, PICK(".global", ""), FORMAT("%%d%u+%u", address, at), width, masked);
  PRINT("L%u:\n", skip);
}

static void windowed_access(Generator *g, bool stores, bool shared) {
  Width width = any_width(g);
  uint32_t t = fresh(g), u = fresh(g), skip = ++g->labels, bytes = width.size * width.count,
           count = (shared ? SHARED_BYTES : LOCAL_BYTES) / bytes;
  bool masked = !shared || below(g, 3) == 0;
  const char *space = shared ? ".shared" : ".local";
  PRINT("and.b32 %%r%u, %s, %d;\n", t, narrow(g), masked ? (int)count - 1 : -1);
  if (!masked) PRINT("setp.ge.u32 %%p%1$u, %%r%1$u, %2$u;\n@%%p%1$u bra L%3$u;\n", t, count, skip);
  PRINT("mad.lo.s32 %%r%u, %%r%u, %u, %s;\n", u, t, bytes, shared ? "%shared" : "%local");
  uint32_t way = below(g, 4);
  if (way < 2) PRINT("cvt.u64.u32 %%d%1$u, %%r%2$u;\ncvta%3$s.u64 %%d%2$u, %%d%1$u;\n", t, u, space);
  if (way == 0) PRINT("or.b64 %%d%1$u, %%d%1$u, 0;\n", u); // hides the space
  access(g, stores, way < 2 ? "" : space, FORMAT("%%%c%u", way < 2 ? 'd' : 'r', u), width, masked);
  PRINT("L%u:\n", skip);
}

static void record(Generator *g, uint32_t slot, const char *value) {
  PRINT("st.global.b%d [%%own+%u], %s;\n", value[1] == 'd' ? 64 : 32, slot * 8 * GENERATED_MOST_THREADS, value);
}

static void collective(Generator *g) {
  uint32_t to = fresh(g), members = fresh(g), p = condition(g);
  PRINT(below(g, 4) ? "activemask.b32 %%r%u;\n" : "mov.b32 %%r%u, -1;\n", members);
  if (below(g, 3) == 0) PRINT("vote.sync.ballot.b32 %%r%u, %%p%u, %%r%u;\n", to, p, members);
  else if (below(g, 3) == 0)
    PRINT("vote.sync.%1$s.pred %%p%2$u, %%p%3$u, %%r%4$u;\nselp.b32 %%r%2$u, 1, 0, %%p%2$u;\n",
          PICK("all", "any", "uni"), to, p, members);
  else
    PRINT("shfl.sync.%s.b32 %%r%u|%%p%u, %s, %s, %s, %%r%u;\n", PICK("up", "down", "bfly", "idx"), to, to, narrow(g),
          narrow_or_constant(g), PICK("31", "0", "0x101f", "0x1800"), members);
  add(&g->narrow, to);
}

static void atomic(Generator *g) {
  uint32_t t = fresh(g), to = fresh(g);
  PRINT("and.b32 %%r%1$u, %2$s, %3$s;\nmad.wide.u32 %%d%1$u, %%r%1$u, 4, %%common;\n", t, narrow(g),
        PICK("0", "3", "255"));
  PRINT("atom.global.%s %%r%u, [%%d%u], %s;\n", PICK("add.u32", "add.f32", "max.s32", "exch.b32", "inc.u32"), to, t,
        narrow(g));
  add(&g->narrow, to);
}

static void statements(Generator *g, uint32_t depth, uint32_t count);

static void scope(Generator *g, uint32_t depth) {
  uint32_t narrow_count = g->narrow.count, wide_count = g->wide.count;
  statements(g, depth + 1, 1 + below(g, 6));
  record(g, 2 * VARIABLES + below(g, GENERATED_SLOTS - 2 * VARIABLES), below(g, 3) ? narrow(g) : wide(g));
  g->narrow.count = narrow_count;
  g->wide.count = wide_count;
}

static void branch(Generator *g, uint32_t depth) {
  uint32_t label = ++g->labels, p = condition(g);
  PRINT("@%s%%p%u bra L%u;\n", PICK("", "!"), p, label);
  scope(g, depth);
  PRINT("bra.uni E%1$u;\nL%1$u:\n", label);
  if (below(g, 2)) scope(g, depth);
  PRINT("E%u:\n", label);
}

static void loop(Generator *g, uint32_t depth) {
  uint32_t label = ++g->labels, outer = g->loop, counter = fresh(g), limit = fresh(g), index = fresh(g);
  PRINT("mov.u32 %%r%u, 0;\nand.b32 %%r%u, %s, %s;\nmov.u32 %%r%u, %s;\n", counter, limit, narrow_or_constant(g),
        PICK("3", "7"), index, narrow(g));
  add(&g->narrow, counter);
  add(&g->narrow, index);
  if (below(g, 6) == 0) {
    uint32_t p = condition(g);
    PRINT("@%%p%u bra M%u;\n", p, label); // a second way in
  }
  g->loop = label;
  PRINT("L%u:\n", label);
  scope(g, depth);
  PRINT("M%u:\n", label);
  if (below(g, 2)) scope(g, depth);
  PRINT(
      "C%1$u:\nadd.s32 %%r%2$u, %%r%2$u, 1;\nadd.s32 %%r%3$u, %%r%3$u, %5$s;\nsetp.le.u32 %%p%2$u, %%r%2$u, %%r%4$u;\n"
      "@%%p%2$u bra L%1$u;\nE%1$u:\n",
      label, counter, index, limit, PICK("1", "32", "-7", "%a", "256"));
  g->loop = outer;
  g->narrow.count -= below(g, 2) * 2;
}

// Each thread walks a stretch of the input of its own length, chasing what it finds.
static void walk(Generator *g) {
  uint32_t label = ++g->labels, pointer = fresh(g), left = fresh(g), sum = g->narrow.numbers[below(g, VARIABLES)];
  PRINT("xor.b32 %%r%1$u, %2$s, %%r0;\nand.b32 %%r%3$u, %%r%1$u, 7;\nand.b32 %%r%1$u, %%r%1$u, 1023;\n"
        "mad.wide.u32 %%d%1$u, %%r%1$u, 8, %%input;\n",
        pointer, narrow(g), left);
  PRINT("add.s64 %%d%2$u, %%d%2$u, 16;\nL%1$u:\n", label, pointer);
  for (uint32_t steps = 1 + below(g, 4); steps; steps--) {
    uint32_t t = fresh(g);
    PRINT(
        "ld.global.u32 %%r%1$u, [%%d%2$u+%3$d];\nxor.b32 %%r%4$u, %%r%4$u, %%r%1$u;\nand.b32 %%r%1$u, %%r%1$u, 1023;\n"
        "mul.wide.u32 %%d%1$u, %%r%1$u, 4;\nadd.s64 %%d%1$u, %%input, %%d%1$u;\n",
        t, pointer, 4 * (int)below(g, 9) - 16, sum);
    PRINT("ld.global.u32 %%r%1$u, [%%d%1$u];\n%3$s %%r%2$u, %%r%2$u, %%r%1$u;\n", t, sum, PICK("add.s32", "add.f32"));
    if (!below(g, 4)) PRINT("add.s64 %%d%1$u, %%d%1$u, 4;\n", pointer);
  }
  statements(g, DEEPEST, below(g, 3));
  PRINT("add.s64 %%d%2$u, %%d%2$u, 4;\nadd.s32 %%r%3$u, %%r%3$u, -1;\nsetp.ge.s32 %%p%3$u, %%r%3$u, 0;\n@%%p%3$u bra "
        "L%1$u;\n",
        label, pointer, left);
}

static void jump_away(Generator *g) {
  uint32_t p = condition(g), q = condition(g);
  PRINT("and.pred %%p%1$u, %%p%1$u, %%p%2$u;\n@%%p%1$u ", p, q);
  if (g->loop && below(g, 4)) PRINT("bra %s%u;\n", PICK("C", "E"), g->loop);
  else PRINT("%s;\n", PICK("ret", "bra Done", "bra Done"));
}

static void synchronise(Generator *g) {
  uint32_t to = fresh(g), p = condition(g);
  if (below(g, 3)) PRINT("barrier.sync 0;\nmov.b32 %%r%u, 0;\n", to);
  else PRINT("barrier.red.popc.u32 %%r%u, 0, %%p%u;\n", to, p);
  add(&g->narrow, to);
}

static void call(Generator *g) {
  uint32_t to = fresh(g);
  PRINT("and.b32 %%r%1$u, %2$s, 3;\ncall (%%r%1$u), nest, (%%r%1$u, %3$s);\n", to, narrow(g), narrow(g));
  add(&g->narrow, to);
}

static void statement(Generator *g, uint32_t depth) {
  uint32_t kind = below(g, 100);
  if (kind < 8 && depth < DEEPEST) branch(g, depth);
  else if (kind < 14 && depth < DEEPEST) loop(g, depth);
  else if (kind < 17 && depth < DEEPEST) walk(g);
  else if (kind < 21) jump_away(g);
  else if (kind < 32) global_access(g, false, "%input", GENERATED_INPUT_BYTES);
  else if (kind < 37) windowed_access(g, false, true);
  else if (kind < 41) windowed_access(g, below(g, 2), false);
  else if (kind < 45) synchronise(g);
  else if (kind < 49) collective(g);
  else if (kind < 50 && below(g, 2)) call(g);
  else if (kind < 52 && g->races) atomic(g);
  else if (kind < 56 && g->races) windowed_access(g, true, true);
  else if (kind < 62 && g->races) global_access(g, below(g, 4), "%common", GENERATED_COMMON_BYTES);
  else compute(g);
}

static void statements(Generator *g, uint32_t depth, uint32_t count) {
  for (; count && g->budget; count--) {
    g->budget--;
    statement(g, depth);
  }
}

static const char prologue[] = PTX_HEADER
    ".func (.reg .b32 sum) nest(.reg .b32 depth, .reg .b32 x) {\n.reg .pred p;\n.reg .b32 less;\nmov.b32 sum, x;\n"
    "setp.eq.u32 p, depth, 0;\n@p ret;\nsub.u32 less, depth, 1;\ncall (sum), nest, (less, x);\nmad.lo.u32 sum, sum, 3, "
    "depth;\n}\n"
    ".entry k(.param .u64 input, .param .u64 output, .param .u32 a, .param .u32 b) {\n"
    ".reg .b32 %r<4096>, %a, %shared, %local, %t<8>;\n.reg .b64 %d<4096>, %input, %own, %common;\n.reg .pred %p<4096>, "
    "%more;\n"
    ".shared .align 16 .b8 tile[8192];\n.local .align 16 .b8 frame[64];\n"
    "mov.u32 %shared, tile;\nmov.u32 %local, frame;\nld.param.u64 %input, [input];\nld.param.u64 %own, [output];\n"
    "ld.param.u32 %a, [a];\nmov.u32 %r3, %a;\nld.param.u32 %r4, [b];\nmov.u32 %r5, %ctaid.x;\nmov.u32 %r6, %tid.z;\n"
    "mov.u32 %r7, %tid.y;\nmov.u32 %r8, %tid.x;\nmad.lo.s32 %r9, %r5, %ntid.x, %r8;\nmad.lo.s32 %r10, %r7, %a, %r9;\n"
    "mad.lo.s32 %t0, %r6, %ntid.y, %r7;\nmad.lo.s32 %r11, %t0, %ntid.x, %r8;\n"
    "mul.lo.s32 %t1, %ntid.x, %ntid.y;\nmul.lo.s32 %t2, %t1, %ntid.z;\nmad.lo.s32 %r12, %r5, %t2, %r11;\n"
    "add.s64 %common, %own, 524288;\nmad.wide.u32 %own, %r12, 8, %own;\n"
    "mul.lo.u32 %r0, %r12, %r12;\nmov.u32 %r1, %r9;\nmov.u32 %r2, %r4;\n"
    "cvt.u64.u32 %d0, %r0;\ncvt.s64.s32 %d1, %r9;\ncvt.u64.u32 %d2, %r4;\n"
    "mov.u32 %t3, %r11;\nFill:\nmad.lo.s32 %t4, %t3, 4, %shared;\nmul.lo.u32 %t5, %t3, 0x01000193;\nst.shared.u32 "
    "[%t4], %t5;\n"
    "add.u32 %t3, %t3, %t2;\nsetp.lt.u32 %more, %t3, 2048;\n@%more bra Fill;\nbar.sync 0;\n";
static_assert(GENERATED_OUTPUT_BYTES - GENERATED_COMMON_BYTES == 524288 && SHARED_BYTES == 8192 && LOCAL_BYTES == 64);

char *generate_kernel(uint64_t seed, bool races) {
  char *text;
  size_t size;
  Generator *g = &(Generator){open_memstream(&text, &size), seed, races, .registers = 13, .budget = 45};
  fputs(prologue, g->out);
  for (uint32_t at = 0; at < LOCAL_BYTES; at += 4) PRINT("st.local.u32 [frame+%u], %%r%u;\n", at, at / 4 % 13);
  for (uint32_t r = 0; r < g->registers; r++) add(&g->narrow, r);
  for (uint32_t r = 0; r < VARIABLES; r++) add(&g->wide, r);
  statements(g, 0, g->budget);
  record(g, GENERATED_SLOTS - 1, narrow(g));
  PRINT("Done:\n");
  for (uint32_t v = 0; v < VARIABLES; v++) {
    record(g, 2 * v, FORMAT("%%r%u", v));
    record(g, 2 * v + 1, FORMAT("%%d%u", v));
  }
  PRINT("ret;\n}\n");
  fclose(g->out);
  return text;
}
