// Lowers moves, loads, stores, atomics and address conversion (PTX ISA 9.7.9, 9.7.13.5).
#include "isa/memory.h"
#include "ptx/parser.h"

// The `count` operands that stand for a vector, or the one for a scalar.
static const PtxOperand *elements(Parser *parser, const PtxOperand *operand, uint32_t count) {
  if ((operand->kind == PTX_LIST ? operand->count : 1) != count) PARSER_FAIL(parser, "expected %u elements", count);
  return operand->kind == PTX_LIST ? operand->items : operand;
}

static const PtxType *piece_type(Parser *parser, const PtxType *whole, uint32_t count) {
  uint32_t bits = count == 1 || count == 2 || count == 4 ? whole->bits / count : 0;
  if (bits < 8) PARSER_FAIL(parser, "a .%s cannot be made of %u pieces", whole->name, count);
  return bits == 8 ? PTX_TYPE("b8") : bits == 16 ? PTX_TYPE("b16") : bits == 32 ? PTX_TYPE("b32") : whole;
}

static IrOperand pack(Parser *parser, const PtxOperand *items, uint32_t count, const PtxType *piece) {
  if (count == 1) return emit_source(parser, items, piece);
  uint32_t half = count / 2;
  IrOperand low = pack(parser, items, half, piece), high = pack(parser, items + half, half, piece);
  if (half * piece->bits == 32) return VALUE(OP_join_words, 0, low, high);
  return VALUE(OP_insert_field32, 0, high, low, B32(half * piece->bits), B32(half * piece->bits));
}

static void unpack(Parser *parser, const PtxOperand *list, IrOperand whole, const PtxType *piece) {
  IrOperand pieces[4];
  for (uint32_t i = 0; i < list->count; i++) {
    uint32_t bit = i * piece->bits;
    pieces[i] = whole;
    if (whole.class == CLASS_B64 && piece->bits < 64) pieces[i] = VALUE(bit < 32 ? OP_narrow : OP_high_word, 0, whole);
    if (bit % 32) pieces[i] = VALUE(OP_shift_right32, 0, pieces[i], B32(bit % 32));
    emit_assign(parser, &list->items[i], pieces[i]);
  }
}

void lower_move(Parser *parser, const PtxStatement *statement) {
  const PtxType *type = statement->form.types[0];
  const PtxOperand *to = &statement->operands[0], *from = &statement->operands[1];
  uint32_t count = statement->form.vector;
  if (count > 1) {
    IrOperand values[4];
    for (uint32_t e = 0; e < count; e++)
      values[e] = VALUE(ir_move(ptx_class(type)), 0, emit_source(parser, &elements(parser, from, count)[e], type));
    for (uint32_t e = 0; e < count; e++) emit_assign(parser, &elements(parser, to, count)[e], values[e]);
  } else if (from->kind == PTX_LIST) {
    emit_assign(parser, to, pack(parser, from->items, from->count, piece_type(parser, type, from->count)));
  } else if (to->kind == PTX_LIST) {
    // The whole is read again for each piece, so it must not be a temporary that an assignment takes over.
    IrOperand whole = emit_source(parser, from, type);
    parser->first_temporary = parser->function->registers.count;
    unpack(parser, to, whole, piece_type(parser, type, to->count));
  } else {
    emit_assign(parser, to, emit_source(parser, from, type));
  }
}

typedef struct {
  IrOperand base;
  int64_t offset;
  Mode mode;
} Address;

static uint64_t aperture(Mode space) {
  return space == SPACE_SHARED ? SHARED_APERTURE : space == SPACE_LOCAL ? LOCAL_APERTURE : 0;
}

static Address address(Parser *parser, const PtxStatement *statement, uint32_t index) {
  PtxOperand base = statement->operands[index];
  const PtxType *type = statement->form.types[0];
  if (!base.bracketed) PARSER_FAIL(parser, "expected an address in brackets at '%.*s'", TOKEN_TEXT(base.token));
  if (type->bits / 8 * statement->form.vector > MEMORY_LARGEST_ACCESS) PARSER_FAIL(parser, "this vector is too long");
  Address result = {.offset = base.offset, .mode = statement->form.mode | mode_of_size(type->bits / 8)};
  base.bracketed = false;
  base.offset = 0;
  // A variable's name says which space it is in. A device function's parameters are in its frame.
  bool in_frame = base.kind == PTX_VARIABLE ||
                  (statement->form.parameter_space && base.kind != PTX_PARAMETER &&
                   parser->function->symbol->kind != SYMBOL_KERNEL && !ptx_has(statement, "param::entry"));
  bool shared = base.kind == PTX_SYMBOL && base.symbol->kind == SYMBOL_SHARED;
  if (in_frame || shared) result.mode = (result.mode & ~(Mode)MODE_SPACE) | (shared ? SPACE_SHARED : SPACE_LOCAL);
  bool windowed = aperture(result.mode & MODE_SPACE);
  if (base.kind == PTX_VARIABLE) result.base = base.value;
  else result.base = emit_loose_source(parser, &base, windowed ? PTX_TYPE("b32") : PTX_TYPE("b64"));
  return result;
}

// ld.param of a kernel's own parameter is not a memory access.
static bool load_parameter(Parser *parser, const PtxStatement *statement, const IrOperand *results) {
  const PtxOperand *from = &statement->operands[1];
  int64_t size = statement->form.types[0]->bits / 8, count = statement->form.vector;
  if (from->kind != PTX_PARAMETER || !from->bracketed) return false;
  if (from->offset < 0 || from->offset > parser->function->parameter_size - size * count)
    PARSER_FAIL(parser, "this reads outside the kernel's parameters");
  for (int64_t e = 0; e < count; e++)
    emit(parser, OP_PARAMETER, mode_of_size((uint32_t)size), 1, 1, &results[e])->offset = from->offset + e * size;
  return true;
}

void lower_load(Parser *parser, const PtxStatement *statement) {
  const PtxType *type = statement->form.types[0];
  uint32_t count = statement->form.vector;
  const PtxOperand *targets = elements(parser, statement->operands, count);
  IrOperand all[MEMORY_MOST_ELEMENTS + 1];
  bool direct[MEMORY_MOST_ELEMENTS], extends = ptx_sign(type) && type->bits < 32;
  for (uint32_t e = 0; e < count; e++) {
    direct[e] = !extends && targets[e].value.class == ptx_class(type);
    all[e] = direct[e] ? emit_target(parser, &targets[e], ptx_class(type)) : emit_register(parser, ptx_class(type));
  }
  if (!load_parameter(parser, statement, all)) {
    Address from = address(parser, statement, 1);
    all[count] = from.base;
    emit(parser, OP_LOAD, from.mode, count, count + 1, all)->offset = from.offset;
  }
  for (uint32_t e = 0; e < count; e++)
    if (!direct[e])
      emit_loose_assign(parser, &targets[e], extends ? emit_extended(parser, all[e], type) : all[e], ptx_sign(type));
}

void lower_store(Parser *parser, const PtxStatement *statement) {
  uint32_t count = statement->form.vector;
  const PtxOperand *values = elements(parser, &statement->operands[1], count);
  Address to = address(parser, statement, 0);
  IrOperand all[1 + MEMORY_MOST_ELEMENTS] = {to.base};
  for (uint32_t e = 0; e < count; e++) {
    if (values[e].kind == PTX_SINK) {
      emit_unsupported(parser, "a store that skips an element is not supported");
      return;
    }
    all[1 + e] = emit_loose_source(parser, &values[e], statement->form.types[0]);
  }
  emit(parser, OP_STORE, to.mode, 0, 1 + count, all)->offset = to.offset;
}

void lower_atomic(Parser *parser, const PtxStatement *statement) {
  const PtxType *type = statement->form.types[0];
  uint32_t results = statement->form.row->name[0] == 'a', count = 0;
  IrOperand all[4];
  if (results) all[count++] = emit_target(parser, statement->operands, ptx_class(type));
  Address at = address(parser, statement, results);
  all[count++] = at.base;
  all[count++] = emit_operand(parser, statement, results + 1);
  all[count++] = mode_variant(at.mode) == ATOMIC_COMPARE_SWAP ? emit_operand(parser, statement, 3)
                                                              : ir_constant(ptx_class(type), 0);
  emit(parser, OP_ATOMIC, at.mode | ptx_sign(type), results, count, all)->offset = at.offset;
}

void lower_cvta(Parser *parser, const PtxStatement *statement) {
  const PtxOperand *from = &statement->operands[1];
  bool in_frame = statement->form.parameter_space && parser->function->symbol->kind != SYMBOL_KERNEL;
  uint64_t base = aperture(in_frame ? SPACE_LOCAL : statement->form.mode & MODE_SPACE);
  IrOperand value = emit_loose_source(parser, from, PTX_TYPE("b64"));
  if (base) value = VALUE(OP_add64, 0, value, B64(ptx_has(statement, "to") ? -base : base));
  emit_assign(parser, statement->operands, value);
}

void lower_isspacep(Parser *parser, const PtxStatement *statement) {
  if (ptx_has(statement, "const")) emit_unsupported(parser, "the instruction isspacep.const is not supported");
  uint64_t base = statement->form.parameter_space ? PARAMETER_APERTURE : aperture(statement->form.mode & MODE_SPACE);
  IrOperand high = VALUE(OP_high_word, 0, emit_loose_source(parser, &statement->operands[1], PTX_TYPE("b64")));
  // Global is everything but the shared and local apertures, which are neighbours.
  IrOperand beyond = VALUE(OP_subtract32, 0, high, B32((base ? base : SHARED_APERTURE) >> 32));
  emit_assign(parser, statement->operands,
              VALUE(OP_compare32, base ? COMPARE_EQUAL : COMPARE_GREATER, beyond, B32(base ? 0 : 1)));
}

void lower_variable_access(Parser *parser, IrOp op, IrOperand value, uint32_t variable, uint32_t size) {
  Mode mode = SPACE_LOCAL | mode_of_size(size);
  bool predicate = value.class == CLASS_PREDICATE;
  if (op == OP_STORE) {
    IrOperand word = predicate ? VALUE(OP_select32, 0, B32(1), B32(0), value) : value;
    emit(parser, op, mode, 0, IR_OPERANDS(ir_variable(variable), word));
    return;
  }
  IrOperand word = predicate ? emit_register(parser, CLASS_B32) : value;
  emit(parser, op, mode, 1, IR_OPERANDS(word, ir_variable(variable)));
  if (predicate) emit(parser, OP_compare32, COMPARE_UNEQUAL, 1, IR_OPERANDS(value, word, B32(0)));
}
