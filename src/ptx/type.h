// PTX's fundamental types (PTX ISA 5.2), and constants of them (PTX ISA 4.5).
#pragma once
#include "ir/ir.h"
#include "ptx/lexer.h"

typedef enum { KIND_PREDICATE, KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT, KIND_SMALL_FLOAT } PtxKind;

typedef struct {
  const char *name;
  PtxKind kind;
  uint32_t bits;
  Mode format; // of a small float
  bool pair;   // two of them in one register
} PtxType;

// The type with this name, without its dot, or NULL.
const PtxType *ptx_type(const char *name, size_t length);
#define PTX_TYPE(name) ptx_type(name, sizeof(name) - 1)

static inline IrClass ptx_class(const PtxType *type) {
  return type->kind == KIND_PREDICATE ? CLASS_PREDICATE : type->bits == 64 ? CLASS_B64 : CLASS_B32;
}
static inline Mode ptx_sign(const PtxType *type) { return type->kind == KIND_SIGNED ? MODE_SIGNED : 0; }

typedef struct {
  enum { CONSTANT_SIGNED, CONSTANT_UNSIGNED, CONSTANT_SINGLE, CONSTANT_DOUBLE } kind;
  uint64_t bits;
} PtxConstant;

// Parses a constant expression.
PtxConstant ptx_constant(Lexer *lexer);
// Parses one that must be an integer from 0 to `most`.
uint64_t ptx_count(Lexer *lexer, uint64_t most);
// The bits that a constant has as a value of `type`.
uint64_t ptx_constant_bits(PtxConstant constant, const PtxType *type);
