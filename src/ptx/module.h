// A PTX module. Opening it reads only the declarations; a function's body is parsed when something reaches it.
#pragma once
#include "base/map.h"
#include "ir/link.h"

enum { PTX_NEWEST_MAJOR = 9, PTX_LARGEST_TEXT = 1 << 30 };

// An architecture as PTX names it: sm_90a is {90, 'a'}.
typedef struct {
  uint32_t number;
  char suffix; // 0, 'a' for that architecture alone, or 'f' for its family
} PtxTarget;

typedef struct {
  Arena arena;
  uint32_t version; // 9.0 is 90
  PtxTarget target;
  bool debug;
  Map symbols;
  LIST(IrSymbol *) kernels, variables;
  Map forms; // decoded opcodes by their text
  Map files; // source paths by their uint32_t number
} PtxModule;

// Opens the NUL-terminated `text`, which must outlive the module. Close the module whether or not this succeeds.
bool ptx_open(PtxModule *module, const char *text, Error *error);
void ptx_close(PtxModule *module);

IrSymbol *ptx_find(const PtxModule *module, const char *name);
// Parses a defined function, once. What is valid but unsupported becomes OP_UNSUPPORTED, not an error.
bool ptx_load_function(PtxModule *module, IrSymbol *symbol, Error *error);
// Links a kernel, in `arena`. `contract` is false where the build used -fmad=false.
IrProgram *ptx_link(Arena *arena, PtxModule *module, IrSymbol *kernel, bool contract, Error *error);

// Adds "file:line" to the message, or "PTX line N" where the module has no line information.
void ptx_describe_place(const PtxModule *module, const IrInstruction *instruction, Error *error);
