// The passes that linking runs over each function, in the order that it runs them. What a pass adds to the function
// goes in `arena`.
#pragma once
#include "base/error.h"
#include "ir/ir.h"

// Keeps in registers each frame variable whose address is not taken.
void ir_promote_variables(Arena *arena, IrFunction *function);
// Drops unreachable blocks, and joins those that always run together.
void ir_simplify_flow(Arena *arena, IrFunction *function);
// Makes a generic access a shared or local one where its address can only be that.
void ir_infer_spaces(Arena *arena, IrFunction *function);
// Fuses a multiply with the adds and subtracts that use it, as ptxas does.
void ir_contract(Arena *arena, IrFunction *function);
void ir_remove_dead_code(IrFunction *function);
// Orders the blocks as IrProgram describes, and gives each loop one OP_LOOP block at its end.
bool ir_order_blocks(Arena *arena, IrFunction *function, Error *error);
// Marks the loops that may wait for another thread. Returns whether there are any.
bool ir_find_polling(IrFunction *function);
// Fills each block's `live`.
void ir_find_liveness(Arena *arena, IrFunction *function);
// Fills the program's `slots` and `register_bytes`.
void ir_assign_slots(Arena *arena, IrProgram *program);
