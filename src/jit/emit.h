// The C emitter.
#pragma once
#include <stdio.h>

#include "jit/plan.h"

// A value that compiled code reads from its warp's table.
typedef struct {
  const Node *node;
  uint32_t offset;
} TableEntry;

typedef struct {
  char *text; // release it with free()
  size_t size;
  LIST(TableEntry) entries;
  uint32_t table_size;
} Emitted;

// The C source for a plan with these layouts, by site. The entries go in the plan's arena.
Emitted emit_kernel(Plan *plan, const Layout *layouts, bool counts);

// The rest is for the emitter's own files. In the emitted code, `m` is the mask of active lanes, `wN` that of the lanes
// parked at block N, and `rN_C` component C of register N.
typedef struct {
  Plan *plan;
  const Layout *layouts;
  bool counts;
  FILE *out;
  Arena scratch;
  Emitted emitted;
  Map entry_of;
  uint32_t next_scalar; // in the table
  uint32_t block, pc;
} Emitter;

// Elements to prefetch by where threads walk memory: about what the next warps will read.
enum { WALK_AHEAD = 1024 };

#define PRINT(...) fprintf(emitter->out, __VA_ARGS__)
#define TEXT(...) arena_format(&emitter->scratch, __VA_ARGS__)

// emit_value.c
const char *emit_type(IrClass class, bool uniform);
// An expression as one value, which needs it to be uniform, or with a value for each lane.
const char *emit_scalar(Emitter *emitter, const Node *node);
const char *emit_vector(Emitter *emitter, const Node *node);
const char *emit_source_vector(Emitter *emitter, const IrInstruction *instruction, uint32_t index);
// One lane of a fixed 32-bit expression.
const char *emit_fixed_lane(Emitter *emitter, const Node *node, uint32_t lane);
// Assigns C text, which is a scalar if `uniform`, to a register.
void emit_set(Emitter *emitter, const IrOperand *target, const char *text, bool uniform);
void emit_pure(Emitter *emitter, const IrInstruction *instruction);
typedef enum { SAVE_KEPT, RESTORE_KEPT, SAVE_SPILLED } Copy;
void emit_copy(Emitter *emitter, uint32_t index, Copy copy);
// Puts the sources from `first` on into the transfer's values, and gives the text for one of those.
void emit_transfer(Emitter *emitter, const IrInstruction *instruction, uint32_t first);
const char *emit_transferred(Emitter *emitter, uint32_t index, IrClass class, bool uniform);

// emit_access.c
void emit_access(Emitter *emitter, const IrInstruction *instruction);

// emit_serial.c
void emit_serial(Emitter *emitter, const Span *span);

// emit_serial_block.c
void emit_serial_block(Emitter *emitter, const Span *span, uint32_t index);
const char *emit_serial_window(Emitter *emitter, const IrInstruction *instruction);
