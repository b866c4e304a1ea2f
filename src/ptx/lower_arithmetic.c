// Lowers arithmetic, logic and comparison.
#include "ptx/parser.h"

// The row's operation, at the width of `type`.
static IrOp operation(const PtxStatement *statement, const PtxType *type) {
  IrOp op = statement->form.row->op;
  const char *name = ir_operations[op].name;
  return strcmp(name + strlen(name) - 2, "32") == 0 ? ir_sized(op, ptx_class(type)) : op;
}

// The row's operation on the operands after the first.
static IrOperand apply(Parser *parser, const PtxStatement *statement, const PtxType *type) {
  IrOp op = operation(statement, type);
  IrOperand sources[IR_MOST_SOURCES];
  for (uint32_t s = 0; s < ir_operations[op].source_count; s++) sources[s] = emit_operand(parser, statement, s + 1);
  return emit_value(parser, op, statement->form.mode | ptx_sign(type), ir_operations[op].source_count, sources);
}

void lower_plain(Parser *parser, const PtxStatement *statement) {
  emit_assign(parser, statement->operands, apply(parser, statement, statement->form.types[0]));
}

// For hints, which change no result.
void lower_nothing(Parser *parser, [[maybe_unused]] const PtxStatement *statement) {
  emit(parser, OP_NOTHING, 0, 0, 0, NULL);
}

void lower_narrow_product(Parser *parser, const PtxStatement *statement) {
  IrOperand high = VALUE(OP_shift_right32, 0, apply(parser, statement, statement->form.types[0]), B32(16));
  if (statement->count == 4) high = VALUE(OP_add32, 0, high, emit_operand(parser, statement, 3));
  emit_assign(parser, statement->operands, high);
}

void lower_then_add(Parser *parser, const PtxStatement *statement) {
  IrOperand product = apply(parser, statement, statement->form.types[0]), addend = emit_operand(parser, statement, 3);
  IrOp add = statement->form.mode & MODE_SATURATE ? OP_add_saturate : ir_sized(OP_add32, product.class);
  emit_assign(parser, statement->operands, VALUE(add, 0, product, addend));
}

// A subtraction adds the complement and one, as the hardware does, so its flag is set where there is no borrow.
void lower_carry(Parser *parser, const PtxStatement *statement) {
  const PtxOpcode *row = statement->form.row;
  bool multiplies = statement->count == 4, subtracts = row->op == OP_subtract32;
  IrOperand a = multiplies ? apply(parser, statement, statement->form.types[0]) : emit_operand(parser, statement, 1);
  IrOperand b = emit_operand(parser, statement, statement->count - 1);
  IrOp add = ir_sized(OP_add32, a.class), compare = ir_sized(OP_compare32, a.class);
  if (subtracts) b = VALUE(ir_sized(OP_not32, a.class), 0, b);
  bool chained = row->name[strlen(row->name) - 1] == 'c';
  IrOperand in = chained ? emit_resized(parser, parser->carry, a.class, 0) : ir_constant(a.class, subtracts);
  IrOperand partial = VALUE(add, 0, a, b), sum = VALUE(add, 0, partial, in);
  if (ptx_has(statement, "cc")) {
    IrOperand first = VALUE(compare, COMPARE_LESS, partial, a), second = VALUE(compare, COMPARE_LESS, sum, partial);
    emit(parser, OP_select32, 0, 1,
         IR_OPERANDS(parser->carry, B32(1), B32(0), VALUE(OP_or_predicate, 0, first, second)));
  }
  emit_assign(parser, statement->operands, sum);
}

// The operation that .and, .or or .xor names, for an instruction whose last operand is the predicate to combine with.
static IrOp combination(Parser *parser, const PtxStatement *statement, uint32_t count_without) {
  IrOp op = ptx_has(statement, "and")   ? OP_and_predicate
            : ptx_has(statement, "or")  ? OP_or_predicate
            : ptx_has(statement, "xor") ? OP_xor_predicate
                                        : OP_NOTHING;
  if ((op != OP_NOTHING) != (statement->count > count_without))
    PARSER_FAIL(parser, "the wrong number of operands for %.*s", TOKEN_TEXT(statement->opcode));
  return op;
}

void lower_compare(Parser *parser, const PtxStatement *statement) {
  const PtxType *const *types = statement->form.types;
  const PtxOperand *target = statement->operands;
  IrOperand holds = apply(parser, statement, types[1] ? types[1] : types[0]), fails = holds;
  if (target->second) fails = VALUE(OP_not_predicate, 0, holds);
  IrOp combine = combination(parser, statement, 3);
  if (combine != OP_NOTHING) {
    IrOperand other = emit_operand(parser, statement, 3);
    if (target->second) fails = VALUE(combine, 0, fails, other);
    holds = VALUE(combine, 0, holds, other);
  }
  if (types[1]) holds = VALUE(OP_select32, 0, B32(types[0]->kind == KIND_FLOAT ? 0x3f800000 : ~0U), B32(0), holds);
  emit_assign(parser, target, holds);
  if (target->second) emit_assign(parser, target->second, fails);
}

void lower_select_by_sign(Parser *parser, const PtxStatement *statement) {
  IrOperand a = emit_operand(parser, statement, 1), b = emit_operand(parser, statement, 2);
  IrOp compare = statement->form.types[1]->kind == KIND_FLOAT ? OP_float_compare32 : OP_compare32;
  Mode mode = statement->form.mode | MODE_SIGNED | COMPARE_GREATER | COMPARE_EQUAL;
  IrOperand positive = VALUE(compare, mode, emit_operand(parser, statement, 3), B32(0));
  emit_assign(parser, statement->operands, VALUE(ir_sized(OP_select32, a.class), 0, a, b, positive));
}

void lower_extreme(Parser *parser, const PtxStatement *statement) {
  IrOperand value = apply(parser, statement, statement->form.types[0]);
  if (statement->count == 4)
    value = VALUE(statement->form.row->op, statement->form.mode, value, emit_operand(parser, statement, 3));
  emit_assign(parser, statement->operands, value);
}

void lower_truth_table(Parser *parser, const PtxStatement *statement) {
  IrOperand value = apply(parser, statement, statement->form.types[0]);
  IrOp combine = combination(parser, statement, 5);
  if (combine != OP_NOTHING && statement->operands->second) {
    IrOperand any = VALUE(OP_compare32, COMPARE_UNEQUAL, value, B32(0));
    emit_assign(parser, statement->operands->second, VALUE(combine, 0, any, emit_operand(parser, statement, 5)));
  }
  emit_assign(parser, statement->operands, value);
}
