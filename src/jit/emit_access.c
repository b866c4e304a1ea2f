// Prints loads, stores and atomics. The fast path finds `host`, and with a checked layout each lane's offset `at` from
// it. Element N of the data is `xN`.
#include <stdlib.h>
#include <string.h>

#include "jit/emit_access.h"

// ", first, first + step, ..." for a shuffle.
static const char *indices(Emitter *emitter, uint32_t count, int32_t first, int32_t step) {
  const char *text = "";
  for (int32_t i = 0; i < (int32_t)count; i++) text = TEXT("%s, %d", text, first + i * step);
  return text;
}

// Joins `count` vectors of `length` elements end to end.
static const char *joined(Emitter *emitter, const char *const *parts, uint32_t count, uint32_t length) {
  if (count == 1) return parts[0];
  return TEXT("PICK(%s, %s%s)", joined(emitter, parts, count / 2, length),
              joined(emitter, parts + count / 2, count / 2, length), indices(emitter, count * length, 0, 1));
}

const char *access_run_start(const Access *access, uint32_t lane, uint32_t width) {
  Emitter *emitter = access->emitter;
  if (access->layout.kind == LAYOUT_CHECKED) return width == WARP_SIZE ? "host + start" : TEXT("host + at[%u]", lane);
  return TEXT("host + %s", emit_fixed_lane(emitter, access->site->footprint.offsets, lane));
}

static void load_runs(const Access *access, uint32_t width, int32_t stride) {
  Emitter *emitter = access->emitter;
  int32_t step = stride / (int32_t)access->size, before = step < 0 ? -step * (int32_t)(width - 1) : 0;
  uint32_t length = (uint32_t)abs(step) * (width - 1) + access->count, runs = WARP_SIZE / width;
  while (length & (length - 1)) length++; // whole vectors; the slack allows it
  for (uint32_t r = 0; r < runs; r++)
    PRINT("    __auto_type run%u = RUN(uint%u_t, %u, %s - %d);\n", r, 8 * access->size, length,
          access_run_start(access, r * width, width), before * (int32_t)access->size);
  for (uint32_t e = 0; e < access->count; e++) {
    const char *parts[WARP_SIZE];
    for (uint32_t r = 0; r < runs; r++)
      parts[r] = TEXT("PICK(run%u, run%u%s)", r, r, indices(emitter, width, before + (int32_t)e, step));
    PRINT("    x%u = __builtin_convertvector(%s, u%ux32);\n", e, joined(emitter, parts, runs, width), access->width);
  }
}

const char *access_offsets(const Access *access) {
  return access->layout.kind == LAYOUT_CHECKED ? "at" : emit_vector(access->emitter, access->site->footprint.offsets);
}

// Each element by one of isa/memory.h's functions.
static void each_element(const Access *access, const char *function) {
  Emitter *emitter = access->emitter;
  for (uint32_t e = 0; e < access->count; e++) {
    const char *place =
        TEXT("isa_%s%u(host, %s + %u", function, access->width, access_offsets(access), e * access->size);
    if (access->instruction->op == OP_LOAD) PRINT("    x%u = %s, m, %u);\n", e, place, access->size);
    else PRINT("    %s, x%u, m, %u);\n", place, e, access->size);
  }
}

// Contiguous runs of a full warp.
static void store_runs(const Access *access, uint32_t width) {
  Emitter *emitter = access->emitter;
  const char *elements[MEMORY_MOST_ELEMENTS];
  for (uint32_t e = 0; e < access->count; e++)
    elements[e] = access->size < 4 ? TEXT("__builtin_convertvector(x%u, u%ux32)", e, 8 * access->size) : TEXT("x%u", e);
  PRINT("    __auto_type all = %s;\n", joined(emitter, elements, access->count, WARP_SIZE));
  for (uint32_t first = 0; first < WARP_SIZE; first += width) {
    const char *order = "";
    for (uint32_t lane = first; lane < first + width; lane++)
      order = TEXT("%s%s", order, indices(emitter, access->count, (int32_t)lane, WARP_SIZE));
    PRINT("    STORE_RUN(%s, PICK(all, all%s));\n", access_run_start(access, first, width), order);
  }
}

// A run with gaps, as a masked store for each host vector that it crosses.
static void store_spaced(const Access *access) {
  Emitter *emitter = access->emitter;
  uint32_t step = (uint32_t)access->layout.stride / access->size, length = 64 / access->size;
  PRINT("    __auto_type all = __builtin_convertvector(x0, u%ux32);\n", 8 * access->size);
  for (uint32_t first = 0; first <= step * (WARP_SIZE - 1); first += length) {
    const char *order = "";
    uint64_t places = 0;
    for (uint32_t e = first; e < first + length; e++) {
      bool used = e % step == 0 && e / step < WARP_SIZE;
      order = TEXT("%s, %d", order, used ? (int)(e / step) : -1);
      places |= (uint64_t)used << (e - first);
    }
    PRINT("    STORE_SPACED(%u, %s + %u, m >> %u, %#lxul, PICK(all, all%s));\n", 8 * access->size,
          access_run_start(access, 0, WARP_SIZE), first * access->size, (first + step - 1) / step, places, order);
  }
}

// A contiguous run that starts at any lane. The row at `start` has the run's values in its `lanes`.
typedef struct {
  const char *start, *lanes;
} Row;

// The runs among `count` lanes from `first`. They go from the highest start down, so that where two overlap, the
// higher lane's store is the later.
static void find_rows(const Access *access, uint32_t first, uint32_t count, Row *rows) {
  Emitter *emitter = access->emitter;
  Nodes *nodes = &emitter->plan->nodes;
  const Node *lane = node_special(nodes, SPECIAL_LANE), *size = node_constant(nodes, CLASS_B32, access->size);
  const Node *starts = node_subtract(nodes, access->site->footprint.offsets, node_multiply(nodes, lane, size));
  const Node *lowest = node_least(nodes, starts, MODE_SIGNED);
  const Node *within =
      NODE(OP_compare32, COMPARE_LESS, node_subtract(nodes, lane, node_constant(nodes, CLASS_B32, first)),
           node_constant(nodes, CLASS_B32, count));
  const Node *rest = NODE(OP_select32, 0, starts, lowest, within);
  for (uint32_t r = 0; r < access->layout.count; r++) {
    const Node *start = node_greatest(nodes, rest, MODE_SIGNED),
               *lanes = NODE(OP_compare32, COMPARE_EQUAL, starts, start);
    rows[r] = (Row){TEXT("host + (int32_t)%s", emit_scalar(emitter, start)), emit_vector(emitter, lanes)};
    rest = NODE(OP_select32, 0, lowest, rest, lanes);
  }
}

// Each host vector's worth of lanes is put together on its own, from the few runs that cross it.
static void load_ragged(const Access *access) {
  Emitter *emitter = access->emitter;
  uint32_t width = layout_ragged_lanes(access->instruction);
  const char *parts[WARP_SIZE];
  for (uint32_t first = 0; first < WARP_SIZE; first += width) {
    Row rows[LAYOUT_MOST_RAGGED] = {0};
    find_rows(access, first, width, rows);
    PRINT("    u%ux32 part%u = isa_load_row%u(%s, %u);\n", access->width, first, access->width, rows[0].start,
          access->size);
    for (uint32_t r = 1; r < access->layout.count; r++)
      PRINT("    part%5$u = isa_select%1$u(isa_load_row%1$u(%2$s, %3$u), part%5$u, %4$s, 0);\n", access->width,
            rows[r].start, access->size, rows[r].lanes, first);
    parts[first / width] = TEXT("PICK(part%u, part%u%s)", first, first, indices(emitter, width, (int32_t)first, 1));
  }
  PRINT("    x0 = %s;\n", joined(emitter, parts, WARP_SIZE / width, width));
}

static void store_ragged(const Access *access) {
  Emitter *emitter = access->emitter;
  uint32_t width = layout_ragged_lanes(access->instruction);
  for (uint32_t first = 0; first < WARP_SIZE; first += width) {
    Row rows[LAYOUT_MOST_RAGGED] = {0};
    find_rows(access, first, width, rows);
    for (uint32_t r = 0; r < access->layout.count; r++)
      PRINT("    isa_store_row%u(%s, x0, m & %s & %#xu, %u);\n", access->width, rows[r].start, rows[r].lanes,
            lowest_lanes(width) << first, access->size);
  }
}

// Addresses that were computed at run time are often regular all the same: a clamped index, or one from a division.
static void load_checked(const Access *access) {
  Emitter *emitter = access->emitter;
  uint32_t row = emitter->plan->nodes.shape[0];
  bool by_rows = (row == 8 || row == 16) && emitter->plan->nodes.thread_count > row;
  if (by_rows) PRINT("    if (jit_has_runs(at, %u, %u, m)) {\n", row, access->bytes);
  else if (access->count > 1) PRINT("    int32_t start;\n    if (isa_strided(at, %u, m, &start)) {\n", access->bytes);
  if (by_rows || access->count > 1) {
    load_runs(access, by_rows ? row : WARP_SIZE, (int32_t)access->bytes);
    PRINT("    } else\n");
  }
  PRINT("    {\n");
  each_element(access, access->count > 1 ? "gather" : "load");
  PRINT("    }\n");
}

static void load(const Access *access) {
  Emitter *emitter = access->emitter;
  Layout layout = access->layout;
  for (uint32_t e = 0; e < access->count && (access->uniform || layout.kind == LAYOUT_NEAR); e++) {
    if (access->uniform) PRINT("    x%u = isa_read(host + %u, %u);\n", e, e * access->size, access->size);
    else
      PRINT("    x%u = jit_load_near(host, %s + %u, %u);\n", e, access_offsets(access), e * access->size, layout.count);
  }
  if (access->uniform || layout.kind == LAYOUT_NEAR) return;
  if (layout.kind == LAYOUT_RUNS) load_runs(access, layout.count, layout.stride);
  else if (layout.kind == LAYOUT_RAGGED) load_ragged(access);
  else if (layout.kind == LAYOUT_SCATTERED) each_element(access, "gather");
  else load_checked(access);
}

static void store(const Access *access) {
  Emitter *emitter = access->emitter;
  Layout layout = access->layout;
  bool runs = layout.kind == LAYOUT_RUNS, checked = layout.kind == LAYOUT_CHECKED;
  if (runs && !layout.stride) {
    for (uint32_t e = 0; e < access->count; e++)
      PRINT("    isa_write(host + %u, x%u[last_lane(m)], %u);\n", e * access->size, e, access->size);
  } else if (runs && layout.stride != (int32_t)access->bytes) {
    store_spaced(access);
  } else if (layout.kind == LAYOUT_RAGGED) {
    store_ragged(access);
  } else if (layout.kind == LAYOUT_SCATTERED || (checked && access->count == 1)) {
    each_element(access, checked ? "store" : "scatter");
  } else {
    if (checked) PRINT("    int32_t start;\n");
    PRINT("    if (LIKELY(m == ALL_LANES)%s) {\n",
          checked ? TEXT(" && isa_strided(at, %u, m, &start)", access->bytes) : "");
    store_runs(access, checked ? WARP_SIZE : layout.count);
    PRINT("    } else {\n");
    for (uint32_t first = 0; runs && access->count == 1 && layout.count >= 16 && first < WARP_SIZE;
         first += layout.count)
      PRINT("    isa_store_row%u(%s - %u, x0, m & %#xu, %u);\n", access->width,
            access_run_start(access, first, layout.count), first * access->size, lowest_lanes(layout.count) << first,
            access->size);
    if (!runs || access->count > 1 || layout.count < 16) each_element(access, "scatter");
    PRINT("    }\n");
  }
}

static void fast_path(const Access *access) {
  Emitter *emitter = access->emitter;
  const IrInstruction *instruction = access->instruction;
  emit_prefetch(access);
  if (instruction->op == OP_ATOMIC)
    PRINT("    x0 = isa_atomic%1$u(host, %2$s, x0, x1, m, isa_contended(%3$#x, frame->shares_memory), %3$#x);\n",
          access->width, access_offsets(access), instruction->mode);
  else if (access->space == SPACE_LOCAL)
    each_element(access, instruction->op == OP_LOAD ? "local_load" : "local_store");
  else if (instruction->op == OP_LOAD) load(access);
  else store(access);
}

// Declares `host` and `at`, and gives the condition for the fast path.
static const char *locate_checked(const Access *access) {
  Emitter *emitter = access->emitter;
  const Pattern *address = &access->site->address;
  const Node *value = access->site->value;
  if (access->space == SPACE_SHARED || access->space == SPACE_LOCAL) {
    bool local = access->space == SPACE_LOCAL;
    const char *limit = local ? "frame->local_size" : "frame->shared_limit";
    PRINT("    char *host = %s;\n    u32x32 at = %s;\n",
          local ? "local + (size_t)warp * WARP_SIZE * frame->local_size" : "shared", emit_vector(emitter, value));
    if (value->key.kind == NODE_CONSTANT && local && !(value->key.value & (access->bytes - 1)) &&
        value->key.value < emitter->plan->program->local_size)
      return "true";
    return value->uniform ? TEXT("at[0] < %s && at[0] %% %u == 0", limit, access->bytes)
                          : TEXT("isa_inside(at, %s, %u, m)", limit, access->bytes);
  }
  PRINT("    const Window *window = &frame->windows[%u];\n    char *host = window->host;\n    u32x32 at;\n",
        access->instruction->site);
  const Term *term = address->terms;
  if (address->term_count && !term->base->uniform && !(term->scale->key.value & (access->bytes - 1)))
    return TEXT("jit_locate_indexed(window, %s, %lu, %s, %d, %u, m, &at)", emit_scalar(emitter, address->base),
                term->scale->key.value, emit_vector(emitter, term->base), term->sign != 0, access->bytes);
  return TEXT("isa_locate(window, %s, %u, m, &at)", emit_vector(emitter, value), access->bytes);
}

// One check covers the whole footprint. The window of such a site has been shortened by the greatest extent.
static const char *locate_footprint(const Access *access) {
  Emitter *emitter = access->emitter;
  const Footprint *footprint = &access->site->footprint;
  const char *start = emit_scalar(emitter, footprint->start);
  if (access->space == SPACE_SHARED) {
    PRINT("    uint64_t offset = %s;\n    char *host = shared + offset;\n", start);
    if (access->layout.proved) return "true";
    return TEXT("offset + %s < frame->shared_limit && offset %% %u == 0", emit_scalar(emitter, footprint->extent),
                access->bytes);
  }
  PRINT("    const Window *window = &frame->windows[%u];\n    uint64_t start = %s, offset = start - window->low;\n"
        "    char *host = window->host + offset;\n",
        access->instruction->site, start);
  return TEXT("offset < window->span && start %% %u == 0 && %s", access->bytes,
              footprint->guard ? emit_scalar(emitter, footprint->guard) : "true");
}

static void slow_path(const Access *access) {
  Emitter *emitter = access->emitter;
  const IrInstruction *instruction = access->instruction;
  bool windowed = access->space == SPACE_GENERIC || access->space == SPACE_GLOBAL;
  bool faults = !windowed && (access->layout.kind == LAYOUT_CHECKED || access->site->value->uniform);
  if (ir_sources(instruction)->kind == OPERAND_REGISTER)
    emit_copy(emitter, ir_sources(instruction)->index, SAVE_SPILLED);
  emit_transfer(emitter, instruction, 1);
  PRINT("    jit_%s(frame, warp, %u, m);\n", faults ? "fault" : "slowly", emitter->pc);
  for (uint32_t r = 0; r < instruction->result_count && !faults; r++)
    PRINT("    x%u = %s;\n", r, emit_transferred(emitter, r, access->class, access->uniform));
}

void emit_access(Emitter *emitter, const IrInstruction *instruction) {
  uint32_t size = mode_size(instruction->mode);
  Access access = {emitter,
                   instruction,
                   &emitter->plan->sites[instruction->site],
                   emitter->layouts[instruction->site],
                   instruction->mode & MODE_SPACE,
                   size,
                   ir_access_count(instruction),
                   ir_access_bytes(instruction),
                   size == 8 ? 64 : 32,
                   size == 8 ? CLASS_B64 : CLASS_B32,
                   instruction->op == OP_LOAD && plan_result_is_uniform(emitter->plan, instruction, 0)};
  const char *type = emit_type(access.class, access.uniform),
             *order = instruction->mode & MODE_ORDERED ? " isa_order();" : "";
  PRINT("  {%s\n", order);
  for (uint32_t r = 0; r < instruction->result_count && instruction->op == OP_LOAD; r++)
    PRINT("    %s x%u;\n", type, r);
  for (uint32_t s = 1; s < instruction->source_count; s++)
    PRINT("    %s x%u = %s;\n", type, s - 1, emit_source_vector(emitter, instruction, s));
  const char *condition = access.layout.kind == LAYOUT_CHECKED ? locate_checked(&access) : locate_footprint(&access);
  if (access.uniform && access.layout.kind == LAYOUT_CHECKED) PRINT("    host += at[0];\n");
  if (ir_is_indivisible(instruction)) condition = "false";
  PRINT("    if (LIKELY(%s)) {\n", condition);
  fast_path(&access);
  if (strcmp(condition, "true") != 0) {
    PRINT("    } else {\n");
    slow_path(&access);
  }
  PRINT("    }%s\n", order);
  for (uint32_t r = 0; r < instruction->result_count; r++)
    emit_set(emitter, &instruction->operands[r], TEXT("x%u", r), access.uniform);
  PRINT("  }\n");
}
