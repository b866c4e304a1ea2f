// The warp interpreter. It starts at once, and runs anything.
#pragma once
#include "exec/state.h"

// A program decoded for the interpreter. It is immutable, so threads share it.
typedef struct InterpCode InterpCode;
InterpCode *interp_decode(Arena *arena, const IrProgram *program);

// Puts a warp at the start of the kernel.
void interp_start(Block *block, uint32_t warp);
// Gives a warp its turn. A fault jumps to the block's `escape`.
Turn interp_run(const InterpCode *code, Block *block, uint32_t warp);

// Writes some lanes of a register.
void interp_write(Block *block, uint32_t warp, uint32_t index, const Lanes *value, Mask lanes);
// Applies a pure operation to all 32 lanes.
void interp_evaluate(IrOp op, Mode mode, Lanes *result, const Lanes *const sources[]);
