// Handlers for loads, stores and atomics: the fast path where every lane is in one window, else the slow one.
#include "interp/step.h"
#include "isa/atomic.h"

typedef enum { PLACE_UNKNOWN, PLACE_FLAT, PLACE_LOCAL } Place;

// Finds the host memory behind an access. Offsets into local memory are local addresses.
INLINE Place locate(const Step *step, const char *registers, const char *constants, Mask active, const Frame *frame,
                    char **host, u32x32 *offsets) {
  const IrInstruction *instruction = step->instruction;
  const Block *block = frame->block;
  const Lanes *base = SOURCE(step->all[instruction->result_count]);
  Mode space = instruction->mode & MODE_SPACE;
  uint32_t bytes = ir_access_bytes(instruction);
  if (space == SPACE_SHARED) {
    *host = block->shared;
    *offsets = base->b32 + (uint32_t)instruction->offset;
    return isa_inside(*offsets, block->launch->shared_limit, bytes, active) ? PLACE_FLAT : PLACE_UNKNOWN;
  }
  if (space == SPACE_LOCAL) {
    *host = block_local(block, frame->warp);
    *offsets = base->b32 + (uint32_t)instruction->offset;
    return isa_inside(*offsets, block->launch->local_size, bytes, active) ? PLACE_LOCAL : PLACE_UNKNOWN;
  }
  u64x32 addresses = base->b64 + (uint64_t)instruction->offset;
  const Window *window = &block->windows[instruction->site];
  *host = window->host;
  if (LIKELY(isa_locate(window, addresses, bytes, active, offsets))) return PLACE_FLAT;
  Window local = {LOCAL_APERTURE, block->launch->local_size, block_local(block, frame->warp)};
  *host = local.host;
  return space == SPACE_GENERIC && isa_locate(&local, addresses, bytes, active, offsets) ? PLACE_LOCAL : PLACE_UNKNOWN;
}

static HANDLER(slow_access) {
  const IrInstruction *instruction = step->instruction;
  Transfer *transfer = &frame->block->transfer;
  const uint32_t *sources = step->all + instruction->result_count;
  if (ir_sources(instruction)->class == CLASS_B64)
    transfer->address = SOURCE_B64(*sources) + (uint64_t)instruction->offset;
  else transfer->address = LANES_WIDEN(SOURCE_B32(*sources) + (uint32_t)instruction->offset);
  for (uint32_t s = 1; s < instruction->source_count; s++)
    step_read(registers, constants, sources[s], ir_sources(instruction)[s].class, &transfer->value[s - 1]);
  isa_order();
  access_slowly(frame->block, frame->warp, instruction, active, &frame->block->windows[instruction->site]);
  for (uint32_t r = 0; r < instruction->result_count; r++)
    step_write(registers, step->all[r], instruction->operands[r].class, &transfer->value[r], active);
  isa_order();
  GO(step + 1);
}

#define LOCATE()                                                                                                       \
  char *host;                                                                                                          \
  u32x32 offsets;                                                                                                      \
  Place place = locate(step, registers, constants, active, frame, &host, &offsets);                                    \
  if (UNLIKELY(place == PLACE_UNKNOWN || (place == PLACE_LOCAL && step->instruction->op == OP_ATOMIC)))                \
      [[clang::musttail]]                                                                                              \
  return slow_access(step, registers, constants, active, frame)

#define ACCESSES(width, size)                                                                                          \
  static HANDLER(load##size) {                                                                                         \
    LOCATE();                                                                                                          \
    for (uint32_t e = 0; e < step->instruction->result_count; e++, offsets += (size))                                  \
      write_B##width(registers, step->all[e],                                                                          \
                     place == PLACE_FLAT ? isa_load##width(host, offsets, active, size)                                \
                                         : isa_local_load##width(host, offsets, active, size),                         \
                     active);                                                                                          \
    isa_order();                                                                                                       \
    GO(step + 1);                                                                                                      \
  }                                                                                                                    \
  static HANDLER(store##size) {                                                                                        \
    isa_order();                                                                                                       \
    LOCATE();                                                                                                          \
    for (uint32_t e = 1; e < step->instruction->source_count; e++, offsets += (size)) {                                \
      if (place == PLACE_FLAT) isa_store##width(host, offsets, SOURCE_B##width(step->all[e]), active, size);           \
      else isa_local_store##width(host, offsets, SOURCE_B##width(step->all[e]), active, size);                         \
    }                                                                                                                  \
    GO(step + 1);                                                                                                      \
  }
ACCESSES(32, 1)
ACCESSES(32, 2)
ACCESSES(32, 4)
ACCESSES(64, 8)

// Counters are the common case, so their mode is a constant that the lane loop can be specialised on.
#define ATOMIC(name, width, known_mode)                                                                                \
  static HANDLER(name) {                                                                                               \
    LOCATE();                                                                                                          \
    const IrInstruction *instruction = step->instruction;                                                              \
    const uint32_t *sources = step->all + instruction->result_count;                                                   \
    u##width##x32 found =                                                                                              \
        isa_atomic##width(host, offsets, SOURCE_B##width(sources[1]), SOURCE_B##width(sources[2]), active,             \
                          isa_contended(instruction->mode, frame->block->launch->shares_memory), known_mode);          \
    if (instruction->result_count) write_B##width(registers, step->all[0], found, active);                             \
    GO(step + 1);                                                                                                      \
  }
ATOMIC(count32, 32, ATOMIC_ADD | mode_of_size(4))
ATOMIC(atomic32, 32, instruction->mode)
ATOMIC(atomic64, 64, instruction->mode)

Handler *step_for_access(const IrInstruction *instruction) {
  static Handler *const loads[] = {load1, load2, load4, load8}, *const stores[] = {store1, store2, store4, store8};
  Mode mode = instruction->mode;
  if (ir_is_indivisible(instruction)) return slow_access;
  if (instruction->op != OP_ATOMIC)
    return (instruction->op == OP_LOAD ? loads : stores)[__builtin_ctz(mode_size(mode))];
  if (mode_size(mode) == 8) return atomic64;
  return mode_variant(mode) == ATOMIC_ADD && !(mode & MODE_FLOAT) ? count32 : atomic32;
}
