// Turns operands as written into IR operands, and appends instructions.
#include <stdarg.h>
#include <stdio.h>

#include "isa/memory.h"
#include "ptx/parser.h"

static const char *const class_names[] = {"a predicate", "a register of at most 32 bits", "a 64-bit register"};

IrInstruction *emit(Parser *parser, IrOp op, Mode mode, uint32_t result_count, uint32_t count, const IrOperand *all) {
  IrBlock *block = &parser->function->blocks.items[parser->block];
  PUSH(parser->arena, block->code, ir_make(parser->arena, &parser->place, op, mode, result_count, count, all));
  LAST(block->code)->weight = parser->place.weight;
  parser->place.weight = 0;
  return LAST(block->code);
}

IrOperand emit_register(Parser *parser, IrClass class) {
  return ir_new_register(parser->arena, parser->function, class);
}

IrOperand emit_value(Parser *parser, IrOp op, Mode mode, uint32_t count, const IrOperand *sources) {
  IrOperand all[1 + IR_MOST_SOURCES] = {emit_register(parser, ir_operations[op].result)};
  memcpy(all + 1, sources, count * sizeof *sources);
  emit(parser, op, mode, 1, count + 1, all);
  return all[0];
}

IrBlock *emit_end(Parser *parser, IrOp op, Mode mode, uint32_t count, const IrOperand *sources) {
  emit(parser, op, mode, 0, count, sources);
  uint32_t ended = parser->block;
  parser->block = ir_new_block(parser->arena, parser->function);
  IrBlock *block = &parser->function->blocks.items[ended];
  for (uint32_t s = 0; s < ir_successor_count(block); s++) block->next[s] = parser->block;
  return block;
}

void emit_unsupported(Parser *parser, const char *format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  emit(parser, OP_UNSUPPORTED, 0, 0, 0, NULL)->text = arena_string(parser->arena, text, strlen(text));
}

IrOperand emit_resized(Parser *parser, IrOperand value, IrClass class, Mode sign) {
  if (value.class == class) return value;
  if (value.class == CLASS_PREDICATE || class == CLASS_PREDICATE)
    PARSER_FAIL(parser, "a predicate cannot stand for a number, nor a number for a predicate");
  return VALUE(class == CLASS_B64 ? OP_widen : OP_narrow, sign, value);
}

IrOperand emit_extended(Parser *parser, IrOperand value, const PtxType *type) {
  if (type->bits >= 32) return value;
  uint32_t mask = (1U << type->bits) - 1, sign = ptx_sign(type) ? (mask + 1) / 2 : 0;
  if (value.kind == OPERAND_CONSTANT) return B32(((value.value & mask) ^ sign) - sign);
  return sign ? VALUE(OP_extend_field, MODE_SIGNED, value, B32(type->bits)) : VALUE(OP_and32, 0, value, B32(mask));
}

// A name's address in its own space. Constants and kernel parameters are addressed generically.
static IrOperand address_of(Parser *parser, const PtxOperand *operand) {
  if (operand->kind == PTX_PARAMETER) return B64(PARAMETER_APERTURE);
  if (operand->kind == PTX_VARIABLE) return VALUE(OP_move32, 0, operand->value);
  IrOperand address = emit_register(parser, operand->symbol->kind == SYMBOL_SHARED ? CLASS_B32 : CLASS_B64);
  emit(parser, OP_SYMBOL, 0, 1, 1, &address)->symbol = operand->symbol;
  return address;
}

static IrOperand read(Parser *parser, const PtxOperand *operand, const PtxType *type, bool loose) {
  IrClass class = ptx_class(type);
  IrOperand value = operand->value;
  if (operand->bracketed || operand->second)
    PARSER_FAIL(parser, "expected a value at '%.*s'", TOKEN_TEXT(operand->token));
  switch (operand->kind) {
  case PTX_CONSTANT: value = ir_constant(class, ptx_constant_bits(operand->constant, type)); break;
  case PTX_REGISTER:
    if (operand->wide) emit_unsupported(parser, "a 128-bit register is not supported");
    else if (!loose && value.class != class)
      PARSER_FAIL(parser, "%.*s is not %s", TOKEN_TEXT(operand->token), class_names[class]);
    break;
  case PTX_SYMBOL:
  case PTX_VARIABLE:
  case PTX_PARAMETER: value = address_of(parser, operand); break;
  default:
    if (operand->kind != PTX_NAME || !emit_special(parser, operand->token, &value))
      PARSER_FAIL(parser, "'%.*s' is not declared as a value", TOKEN_TEXT(operand->token));
  }
  value = emit_resized(parser, value, class, 0);
  if (operand->negated != (operand->negated && class == CLASS_PREDICATE) ||
      (operand->offset && class == CLASS_PREDICATE))
    PARSER_FAIL(parser, "'%.*s' cannot be changed like this", TOKEN_TEXT(operand->token));
  if (operand->negated) return VALUE(OP_not_predicate, 0, value);
  return operand->offset ? VALUE(ir_sized(OP_add32, class), 0, value, ir_constant(class, (uint64_t)operand->offset))
                         : value;
}

IrOperand emit_source(Parser *parser, const PtxOperand *operand, const PtxType *type) {
  return read(parser, operand, type, false);
}

IrOperand emit_loose_source(Parser *parser, const PtxOperand *operand, const PtxType *type) {
  return read(parser, operand, type, true);
}

IrOperand emit_operand(Parser *parser, const PtxStatement *statement, uint32_t index) {
  const char *letters = statement->form.row->operands;
  char letter = letters[index + (index >= strcspn(letters, "/"))];
  const PtxType *type = statement->form.types[(letter | 32) == 's'];
  if (letter == 'p') type = PTX_TYPE("pred");
  else if (letter == 'u' || (letter == 'w' && type->bits == 16)) type = PTX_TYPE("b32");
  else if (letter == 'w') type = PTX_TYPE("b64");
  IrOperand value = emit_source(parser, &statement->operands[index], type);
  return letter == 'T' || letter == 'S' ? emit_extended(parser, value, type) : value;
}

IrOperand emit_target(Parser *parser, const PtxOperand *operand, IrClass class) {
  if (operand->wide) emit_unsupported(parser, "a 128-bit register is not supported");
  if (operand->kind == PTX_SINK || operand->wide) return emit_register(parser, class);
  if (operand->kind != PTX_REGISTER || operand->value.class != class || operand->bracketed || operand->negated ||
      operand->offset)
    PARSER_FAIL(parser, "%.*s is not %s", TOKEN_TEXT(operand->token), class_names[class]);
  return operand->value;
}

void emit_assign(Parser *parser, const PtxOperand *operand, IrOperand value) {
  IrOperand target = emit_target(parser, operand, value.class);
  IrBlock *block = &parser->function->blocks.items[parser->block];
  // Where the last instruction has just made the value, it can write the target itself.
  bool fresh = value.kind == OPERAND_REGISTER && value.index >= parser->first_temporary && block->code.count;
  IrInstruction *last = fresh ? LAST(block->code) : NULL;
  if (last && last->result_count == 1 && last->operands->index == value.index) *last->operands = target;
  else emit(parser, ir_move(value.class), 0, 1, IR_OPERANDS(target, value));
}

void emit_loose_assign(Parser *parser, const PtxOperand *operand, IrOperand value, Mode sign) {
  bool widens = operand->kind == PTX_REGISTER && operand->value.class == CLASS_B64;
  emit_assign(parser, operand, widens ? emit_resized(parser, value, CLASS_B64, sign) : value);
}
