// Linking: from a kernel and the functions that it calls to one program.
#pragma once
#include "base/error.h"
#include "ir/ir.h"

typedef struct {
  // Fills `symbol->function`. Called only for functions that are defined and reached.
  bool (*load)(void *context, IrSymbol *symbol, Error *error);
  void *context;
  bool contract; // fuse multiplies and adds
} IrLoader;

// The program for a kernel, in `arena`, or NULL. It fails on anything unsupported in the code that the kernel reaches.
IrProgram *ir_link(Arena *arena, IrSymbol *kernel, const IrLoader *loader, Error *error);
