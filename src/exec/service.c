// What the device runtime does for a kernel: printf, assert, traps and clocks.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "exec/state.h"

enum { LONGEST_STRING = 1 << 20, WIDEST_FIELD = 1 << 16 };

// One thread's call. What it allocates goes in the block's scratch arena, since a bad pointer jumps out.
typedef struct {
  Block *block;
  uint32_t warp, lane;
  const IrInstruction *instruction;
  uint64_t arguments; // printf's next one
  int argument_count;
} Call;

static uint64_t source(const Call *call, uint32_t index) {
  const Lanes *value = &call->block->transfer.value[index];
  return ir_sources(call->instruction)[index].class == CLASS_B64 ? value->b64[call->lane] : value->b32[call->lane];
}

static const char *read_string(const Call *call, uint64_t address, size_t most) {
  if (!address) return "(null)";
  LIST(char) text = {0};
  for (char next; text.count < most; address++) {
    next = (char)access_read(call->block, call->warp, call->lane, call->instruction, address, 1);
    if (!next) break;
    PUSH(&call->block->scratch, text, next);
  }
  PUSH(&call->block->scratch, text, 0);
  return text.items;
}

static uint64_t next_argument(Call *call, uint32_t size) {
  uint64_t address = align_up(call->arguments, size);
  call->arguments = address + size;
  call->argument_count++;
  return access_read(call->block, call->warp, call->lane, call->instruction, address, size);
}

static int read_field(Call *call, const char **at) {
  char *end = (char *)*at + 1;
  long value = **at == '*'                  ? (int32_t)next_argument(call, 4)
               : **at >= '0' && **at <= '9' ? strtol(*at, &end, 10)
                                            : (end--, 0);
  *at = end;
  return (int)GREATER(-WIDEST_FIELD, LESSER(value, WIDEST_FIELD));
}

// Formats the conversion that starts at `*cursor`, with the host's printf as a GPU's driver does.
static const char *convert(Call *call, const char **cursor) {
  Arena *scratch = &call->block->scratch;
  const char *start = *cursor, *at = start + 1;
  int flags = (int)strspn(at, "#0- +"), precision = -1;
  at += flags;
  int width = read_field(call, &at);
  if (*at == '.') precision = (at++, read_field(call, &at));
  size_t halves = strspn(at, "h"), longs = strspn(at + halves, "lzjtL");
  at += halves + longs;
  char kind = *at;
  *cursor = at + (kind != 0);
  if (kind == '%') return "%";
  if (!kind || !strchr("diouxXcpsaAeEfFgG", kind)) return arena_string(scratch, start, (size_t)(*cursor - start));
  bool integer = strchr("diouxX", kind), wide = integer ? longs : kind != 'c';
  const char *length = !integer ? "" : wide ? "ll" : halves > 1 ? "hh" : halves ? "h" : "";
  const char *format = arena_format(scratch, "%%%.*s*.*%s%c", flags, start + 1, length, kind);
  uint64_t value = next_argument(call, wide ? 8 : 4);
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wformat-nonliteral"
  if (kind == 's')
    return arena_format(scratch, format, width, precision,
                        read_string(call, value, precision < 0 ? LONGEST_STRING : (size_t)precision));
  if (!wide) return arena_format(scratch, format, width, precision, (int)value);
  if (integer || kind == 'p') return arena_format(scratch, format, width, precision, value);
  return arena_format(scratch, format, width, precision, BITS(double, value));
#pragma clang diagnostic pop
}

// Returns the number of arguments, as the device's printf does.
static int print(Call *call) {
  if (!source(call, 0)) return -1;
  call->arguments = source(call, 1);
  LIST(char) line = {0};
  for (const char *at = read_string(call, source(call, 0), LONGEST_STRING); *at;) {
    if (*at != '%') PUSH(&call->block->scratch, line, *at++);
    else
      for (const char *piece = convert(call, &at); *piece; piece++) PUSH(&call->block->scratch, line, *piece);
  }
  if (line.count) printed_add(call->block->launch->printed, line.items, line.count);
  return call->argument_count;
}

// In the words that the driver uses.
static void report_assertion(const Call *call) {
  const uint32_t *index = &call->block->specials[SPECIAL_BLOCK_X];
  const u32x32 *thread = call->block->threads[call->warp];
  fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
          read_string(call, source(call, 1), LONGEST_STRING), (uint32_t)source(call, 2),
          read_string(call, source(call, 3), LONGEST_STRING), index[0], index[1], index[2], thread[0][call->lane],
          thread[1][call->lane], thread[2][call->lane], read_string(call, source(call, 0), LONGEST_STRING));
}

void service_run(Block *block, uint32_t warp, const IrInstruction *instruction, Mask active) {
  Lanes *result = block->transfer.value;
  u32x32 counts = 0;
  switch ((IrService)instruction->offset) {
  case SERVICE_PRINT:
    EACH_BIT (lane, active) {
      counts[lane] = (uint32_t)print(&(Call){block, warp, lane, instruction});
      arena_free(&block->scratch);
    }
    result->b32 = counts;
    return;
  case SERVICE_ASSERT:
    EACH_BIT (lane, active) report_assertion(&(Call){block, warp, lane, instruction});
    block_fault(block, warp, first_lane(active), instruction, ERROR_ASSERT, "an assertion failed");
  case SERVICE_TRAP: block_fault(block, warp, first_lane(active), instruction, ERROR_TRAP, "a trap");
  case SERVICE_CLOCK:
    result->b64 = (uint64_t)((unsigned __int128)clock_nanoseconds() * block->launch->clock_kilohertz / MILLISECOND);
    return;
  case SERVICE_TIME: result->b64 = clock_nanoseconds(); return;
  case SERVICE_SLEEP: return; // the manual allows any time from none to twice what was asked
  }
}
