// Lowers cvt (PTX ISA 9.7.9.21).
#include "ptx/parser.h"

static bool is_integer(const PtxType *type) { return type->kind < KIND_FLOAT; }

// Limits `value`, an integer of sign `sign`, to the range of `to`.
static IrOperand saturate(Parser *parser, IrOperand value, Mode sign, const PtxType *to) {
  uint32_t width = value.class == CLASS_B64 ? 64 : 32, magnitude = to->bits - (to->kind == KIND_SIGNED);
  uint64_t most = UINT64_MAX >> (64 - magnitude);
  if (sign && (to->bits < width || !ptx_sign(to)))
    value = VALUE(ir_sized(OP_maximum32, value.class), sign, value, ir_constant(value.class, ptx_sign(to) ? ~most : 0));
  if (magnitude < width - (sign != 0))
    value = VALUE(ir_sized(OP_minimum32, value.class), sign, value, ir_constant(value.class, most));
  return value;
}

static IrOperand integer_to_integer(Parser *parser, IrOperand value, const PtxType *to, const PtxType *from,
                                    Mode mode) {
  if (mode & MODE_SATURATE) value = saturate(parser, value, ptx_sign(from), to);
  return emit_extended(parser, emit_resized(parser, value, ptx_class(to), ptx_sign(from)), to);
}

static IrOperand float_to_integer(Parser *parser, IrOperand value, const PtxType *to, Mode mode) {
  IrOp op = value.class == CLASS_B64 ? OP_float64_to_integer32 : OP_float32_to_integer32;
  IrOperand whole = VALUE(ir_sized(op, ptx_class(to)), mode | ptx_sign(to), value);
  if (to->bits >= 32) return whole;
  IrOperand limited = saturate(parser, whole, ptx_sign(to), to);
  if (value.class != CLASS_B64) return limited;
  IrOperand nan = VALUE(OP_float_test64, TEST_NAN, value); // gives the top bit alone
  return VALUE(OP_select32, 0, emit_extended(parser, B32(1U << (to->bits - 1)), to), limited, nan);
}

// Anything becomes a small float by way of a single, rounded to odd so that the second rounding is exact.
static IrOperand to_float(Parser *parser, IrOperand value, const PtxType *to, const PtxType *from, Mode mode) {
  bool small = to->kind == KIND_SMALL_FLOAT;
  IrClass class = small ? CLASS_B32 : ptx_class(to);
  Mode first = small ? ROUND_ODD : mode;
  if (is_integer(from)) {
    IrOp op = value.class == CLASS_B64 ? OP_integer64_to_float32 : OP_integer32_to_float32;
    value = VALUE(ir_sized(op, class), first | ptx_sign(from), value);
  } else if (value.class != class) {
    value = VALUE(class == CLASS_B64 ? OP_float32_to_float64 : OP_float64_to_float32, first, value);
  } else if (!small || mode & MODE_INTEGRAL) {
    value = VALUE(ir_sized(OP_float_round32, class), mode, value);
  }
  return small ? VALUE(OP_float32_to_small, mode | to->format, value) : value;
}

static IrOperand convert(Parser *parser, const PtxStatement *statement, uint32_t index) {
  const PtxType *to = statement->form.types[0], *from = statement->form.types[1];
  Mode mode = statement->form.mode;
  IrOperand value = emit_loose_source(parser, &statement->operands[index], from);
  if (from->kind == KIND_SMALL_FLOAT) value = VALUE(OP_small_to_float32, from->format, value);
  if (!is_integer(from))
    return is_integer(to) ? float_to_integer(parser, value, to, mode) : to_float(parser, value, to, from, mode);
  value = emit_extended(parser, value, from);
  return is_integer(to) ? integer_to_integer(parser, value, to, from, mode) : to_float(parser, value, to, from, mode);
}

static void check_rounding(Parser *parser, const PtxStatement *statement) {
  const PtxType *to = statement->form.types[0], *from = statement->form.types[1];
  bool rounds = statement->form.rounds, integral = statement->form.mode & MODE_INTEGRAL, right;
  if (is_integer(from)) right = is_integer(to) ? !rounds : rounds && !integral;
  else if (is_integer(to)) right = integral;
  else right = to == from ? integral || !rounds : !integral && (rounds || to->bits >= from->bits);
  if (!right) PARSER_FAIL(parser, "%.*s has the wrong rounding modifier", TOKEN_TEXT(statement->opcode));
}

void lower_convert(Parser *parser, const PtxStatement *statement) {
  check_rounding(parser, statement);
  const PtxType *to = statement->form.types[0];
  IrOperand value = convert(parser, statement, 1);
  if (to->pair) {
    IrOperand high = VALUE(OP_shift_left32, 0, value, B32(16));
    value = VALUE(OP_or32, 0, high, convert(parser, statement, 2));
  }
  emit_loose_assign(parser, statement->operands, value, ptx_sign(to));
}
