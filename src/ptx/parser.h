// What the files that parse and lower a function body share.
#pragma once
#include "ptx/declaration.h"

// A function's symbol, and where its text starts.
typedef struct {
  IrSymbol symbol;
  const char *text;
} PtxFunction;

typedef enum {
  PTX_REGISTER,
  PTX_CONSTANT,
  PTX_SYMBOL,    // a variable or function of the module
  PTX_VARIABLE,  // in the frame
  PTX_PARAMETER, // of the kernel, at `offset`
  PTX_LIST,      // in braces or parentheses
  PTX_LABEL,
  PTX_TARGETS, // a list of labels
  PTX_NAME,    // not declared: a special register, or a label still to come
  PTX_SINK,
} PtxOperandKind;

// An operand as written, and also what a name is bound to.
typedef struct PtxOperand {
  PtxOperandKind kind;
  bool bracketed, negated;
  bool wide; // a 128-bit register
  Token token;
  IrOperand value; // the register or variable; a label's block is its `index`
  PtxConstant constant;
  IrSymbol *symbol;
  int64_t offset;
  uint32_t count;                    // of `items`, or of the registers in `%r<count>`
  struct PtxOperand *items, *second; // `second` follows a '|'
} PtxOperand;

typedef struct Scope {
  Map names, ranges;
  struct Scope *parent;
} Scope;

// A branch whose label may come later.
typedef struct {
  uint32_t block;
  Token label;
  const Scope *scope;
} Reference;

typedef struct Parser Parser;
typedef struct PtxStatement PtxStatement;

// One row of the opcode table: a family of instructions that are spelt alike and lowered alike.
typedef struct {
  const char *name;
  // The modifiers, as groups between spaces: `a|b` takes one, `?` makes it optional, and `=` makes the choice's
  // position the mode's variant. Only the types' order matters.
  const char *syntax;
  // A letter an operand: t the first type, T the same and extended if narrow, s the second type, S the same and
  // extended, w twice the first type's width, u 32 bits, p a predicate. Those after a '/' are optional.
  const char *operands;
  IrOp op;                                       // the 32-bit twin, where there are two
  void (*lower)(Parser *, const PtxStatement *); // NULL for one operation on the operands as given
  Mode mode;
  uint32_t architecture; // the oldest sm_NN that has it; 0 for all
} PtxOpcode;

// An opcode with its modifiers, decoded.
typedef struct {
  const PtxOpcode *row; // NULL where it is unsupported
  const PtxType *types[3];
  Mode mode;
  uint32_t vector;
  bool rounds, parameter_space;
} PtxForm;

enum { PTX_MOST_OPERANDS = 8 };
struct PtxStatement {
  Token opcode;
  PtxForm form;
  uint32_t count;
  PtxOperand operands[PTX_MOST_OPERANDS];
};

struct Parser {
  Lexer lexer;
  PtxModule *module;
  Arena *arena, scratch;
  IrFunction *function;
  Scope *scope;
  LIST(Reference) references;
  uint32_t block;           // being filled
  uint32_t return_to;       // where `ret` goes
  IrInstruction place;      // the line, source and pending weight of what is emitted next
  Map inlined_at;           // sources by file, line and column
  IrOperand carry;          // the carry flag, as 0 or 1
  uint32_t first_temporary; // registers from here on belong to the current statement
  bool in_call;             // parentheses make a list, not an expression
};

#define PARSER_FAIL(parser, ...) lexer_fail(&(parser)->lexer, (parser)->place.line, __VA_ARGS__)

// opcodes.c
extern const PtxOpcode ptx_opcodes[];
// form.c
const PtxForm *ptx_decode(PtxModule *module, Token opcode);
bool ptx_has(const PtxStatement *statement, const char *modifier);

// operand.c
const PtxOperand *parser_find(const Scope *scope, Token name);
PtxOperand *parser_bind(Parser *parser, Token name, PtxOperand meaning);
PtxOperand parser_operand(Parser *parser, uint32_t depth);

// statement.c
void parser_instruction(Parser *parser);

// emit.c: building the IR. The first instruction emitted for a statement takes its weight.
IrInstruction *emit(Parser *parser, IrOp op, Mode mode, uint32_t result_count, uint32_t count, const IrOperand *all);
IrOperand emit_register(Parser *parser, IrClass class);
// A pure operation into a new register.
IrOperand emit_value(Parser *parser, IrOp op, Mode mode, uint32_t count, const IrOperand *sources);
#define VALUE(op, mode, ...) emit_value(parser, op, mode, IR_OPERANDS(__VA_ARGS__))
#define B32(value) ir_constant(CLASS_B32, value)
#define B64(value) ir_constant(CLASS_B64, value)
// Ends the block with a terminator, and goes on in a new block, which is every successor until told otherwise.
IrBlock *emit_end(Parser *parser, IrOp op, Mode mode, uint32_t count, const IrOperand *sources);
[[gnu::format(printf, 2, 3)]] void emit_unsupported(Parser *parser, const char *format, ...);
// An operand as a value of `type`. The loose form takes a register of any width, as ld, st and cvt do.
IrOperand emit_source(Parser *parser, const PtxOperand *operand, const PtxType *type);
IrOperand emit_loose_source(Parser *parser, const PtxOperand *operand, const PtxType *type);
// The operand at `index`, read as its letter in the row says.
IrOperand emit_operand(Parser *parser, const PtxStatement *statement, uint32_t index);
// A narrow integer with its upper bits made right.
IrOperand emit_extended(Parser *parser, IrOperand value, const PtxType *type);
IrOperand emit_resized(Parser *parser, IrOperand value, IrClass class, Mode sign);
// The register that an operand names, or a new one for `_`.
IrOperand emit_target(Parser *parser, const PtxOperand *operand, IrClass class);
// Writes `value`, which must not be used afterwards, to the register that an operand names.
void emit_assign(Parser *parser, const PtxOperand *operand, IrOperand value);
// The same into a register of any width, extending by `sign`.
void emit_loose_assign(Parser *parser, const PtxOperand *operand, IrOperand value, Mode sign);
// special.c
bool emit_special(Parser *parser, Token name, IrOperand *value);

// The lowerings that the opcode table names.
typedef void Lowering(Parser *parser, const PtxStatement *statement);
Lowering lower_plain, lower_narrow_product, lower_then_add, lower_carry, lower_compare, lower_select_by_sign,
    lower_extreme, lower_truth_table, lower_nothing;                                    // lower_arithmetic.c
Lowering lower_convert;                                                                 // lower_convert.c
Lowering lower_move, lower_load, lower_store, lower_atomic, lower_cvta, lower_isspacep; // lower_memory.c
Lowering lower_branch, lower_indexed_branch, lower_call, lower_return, lower_service, lower_barrier, lower_shuffle,
    lower_vote, lower_effect; // lower_control.c

// A load or store of one element of a frame variable.
void lower_variable_access(Parser *parser, IrOp op, IrOperand value, uint32_t variable, uint32_t size);
