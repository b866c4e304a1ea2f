// Variable declarations (PTX ISA 5.4), at any scope.
#pragma once
#include "ptx/module.h"
#include "ptx/type.h"

enum { PTX_MOST_DIMENSIONS = 8 };

// What the names in one declaration share: `.align 8 .v2 .f32`.
typedef struct {
  const PtxType *type; // NULL for a texture, sampler or surface reference
  uint32_t vector, alignment;
  bool managed;
} PtxElement;

// One name in a declaration, with its extents.
typedef struct {
  Token name;
  uint32_t alignment, dimension_count;
  uint64_t strides[PTX_MOST_DIMENSIONS]; // bytes between the items of each dimension
  uint64_t size;                         // 0 where the first extent is left open
} PtxDeclarator;

PtxElement ptx_element(Lexer *lexer);
PtxDeclarator ptx_declarator(Lexer *lexer, PtxElement element);
// Whether the token is .global, .const or .shared, and which.
bool ptx_symbol_space(Token token, IrSymbolKind *kind);
// Parses one name and any initialiser.
IrSymbol *ptx_variable(Lexer *lexer, PtxModule *module, IrSymbolKind kind, PtxElement element, bool external);
