// What the files of the linker share.
#pragma once
#include "base/map.h"
#include "ir/link.h"

enum {
  LINK_LARGEST_FRAME = 512 * 1024, // CUDA's limit on a thread's local memory
  LINK_FRAME_ALIGNMENT = 32,
};

// The kernel, or a function that is really called, with everything that was inlined into it.
typedef struct {
  IrFunction code;
  uint32_t outgoing;   // the variable at which a callee's frame starts
  uint32_t frame_size; // what the variables cover
  uint32_t stack_size; // with the frames of what it calls
  uint32_t first_block;
  bool visited, open;
} Unit;

typedef struct {
  Arena *arena;
  const IrLoader *loader;
  Error *error;
  IrProgram *program;
  LIST(Unit *) units; // the kernel first
  Map unit_of, place_of;
  uint32_t instruction_count;
} Linker;

// Builds the unit's code from its function, inlining what it can and adding units for the rest.
bool link_expand(Linker *linker, Unit *unit);
// The unit for a function, added if it is new.
Unit *link_unit(Linker *linker, IrSymbol *symbol);
// Saves registers around real calls, and turns frame variables into addresses.
bool link_lay_out_frame(Linker *linker, Unit *unit, bool is_kernel);
// Fails, naming the instruction's line.
[[gnu::format(printf, 4, 5)]] bool link_refuse(Linker *linker, ErrorKind kind, const IrInstruction *instruction,
                                               const char *format, ...);
