// Lowers branches, calls, barriers and the instructions in which lanes meet (PTX ISA 9.7.12, 9.7.13).
#include "ptx/parser.h"

enum { MOST_ARGUMENTS = 255 };

static void refer(Parser *parser, Token label) {
  PUSH(&parser->scratch, parser->references, {parser->block, label, parser->scope});
}

void lower_branch(Parser *parser, const PtxStatement *statement) {
  refer(parser, statement->operands->token);
  emit_end(parser, OP_JUMP, 0, 0, NULL);
}

// A binary search of the targets.
static void branch_among(Parser *parser, IrOperand index, const PtxOperand *labels, uint32_t first, uint32_t count) {
  if (count == 1) {
    refer(parser, labels[first].token);
    emit_end(parser, OP_JUMP, 0, 0, NULL);
    return;
  }
  IrOperand below = VALUE(OP_compare32, COMPARE_LESS, index, B32(first + count / 2));
  uint32_t branch = parser->block;
  emit_end(parser, OP_BRANCH, 0, 1, &below);
  branch_among(parser, index, labels, first, count / 2);
  parser->function->blocks.items[branch].next[1] = parser->block;
  branch_among(parser, index, labels, first + count / 2, count - count / 2);
}

void lower_indexed_branch(Parser *parser, const PtxStatement *statement) {
  const PtxOperand *targets = &statement->operands[1];
  if (targets->kind != PTX_TARGETS)
    PARSER_FAIL(parser, "%.*s is not a .branchtargets list", TOKEN_TEXT(targets->token));
  branch_among(parser, emit_operand(parser, statement, 0), targets->items, 0, targets->count);
}

// A .param variable as it is, and a register or constant by way of a new one.
static IrOperand argument_variable(Parser *parser, const PtxOperand *argument, bool is_result) {
  if (argument->kind == PTX_VARIABLE) return argument->value;
  bool wide =
      argument->kind == PTX_REGISTER ? argument->value.class == CLASS_B64 : argument->constant.kind != CONSTANT_SINGLE;
  uint32_t size = wide ? 8 : 4, variable = parser->function->variables.count;
  PUSH(parser->arena, parser->function->variables, {size, size, 0});
  if (is_result) return ir_variable(variable);
  bool predicate = argument->kind == PTX_REGISTER && argument->value.class == CLASS_PREDICATE;
  const PtxType *type = predicate ? PTX_TYPE("pred") : wide ? PTX_TYPE("b64") : PTX_TYPE("b32");
  lower_variable_access(parser, OP_STORE, emit_source(parser, argument, type), variable, size);
  return ir_variable(variable);
}

void lower_call(Parser *parser, const PtxStatement *statement) {
  static const PtxOperand none = {PTX_LIST};
  const PtxOperand *operands = statement->operands;
  uint32_t at = operands->kind == PTX_LIST;
  if (at == statement->count) PARSER_FAIL(parser, "the call names no function");
  const PtxOperand *results = at ? operands : &none, *callee = &operands[at];
  const PtxOperand *arguments = at + 1 < statement->count && callee[1].kind == PTX_LIST ? callee + 1 : &none;
  if (callee->kind == PTX_REGISTER || results->count + arguments->count > MOST_ARGUMENTS) {
    emit_unsupported(parser, callee->kind == PTX_REGISTER ? "an indirect or virtual call is not supported"
                                                          : "a call with more than 255 arguments is not supported");
    return;
  }
  if (callee->kind != PTX_SYMBOL || callee->symbol->kind != SYMBOL_FUNCTION)
    PARSER_FAIL(parser, "%.*s is not a function", TOKEN_TEXT(callee->token));
  IrOperand variables[MOST_ARGUMENTS];
  uint32_t count = 0;
  for (uint32_t r = 0; r < results->count; r++)
    variables[count++] = argument_variable(parser, &results->items[r], true);
  for (uint32_t a = 0; a < arguments->count; a++)
    variables[count++] = argument_variable(parser, &arguments->items[a], false);
  ir_terminator(emit_end(parser, OP_CALL, 0, count, variables))->symbol = callee->symbol;
  for (uint32_t r = 0; r < results->count; r++) {
    const PtxOperand *result = &results->items[r];
    if (result->kind == PTX_VARIABLE || result->kind == PTX_SINK) continue;
    lower_variable_access(parser, OP_LOAD, emit_target(parser, result, result->value.class), variables[r].index,
                          parser->function->variables.items[variables[r].index].size);
  }
}

void lower_return(Parser *parser, const PtxStatement *statement) {
  bool exits = statement->form.row->op == OP_EXIT || parser->function->symbol->kind == SYMBOL_KERNEL;
  if (exits) emit_end(parser, OP_EXIT, 0, 0, NULL);
  else emit_end(parser, OP_JUMP, 0, 0, NULL)->next[0] = parser->return_to;
}

void lower_service(Parser *parser, const PtxStatement *statement) {
  uint32_t service = mode_variant(statement->form.mode);
  emit(parser, OP_SERVICE, 0, 0, 0, NULL)->offset = service;
  if (service == SERVICE_TRAP) emit_end(parser, OP_EXIT, 0, 0, NULL);
}

void lower_barrier(Parser *parser, const PtxStatement *statement) {
  uint32_t variant = mode_variant(statement->form.mode), reduces = variant >= BARRIER_COUNT;
  bool counted = statement->count == 2 + 2 * reduces;
  if (variant == BARRIER_ARRIVE && !counted) PARSER_FAIL(parser, "an arrival needs a thread count");
  IrOperand sources[3] = {emit_operand(parser, statement, reduces)};
  sources[1] = counted ? emit_operand(parser, statement, reduces + 1) : B32(0);
  sources[2] = reduces ? emit_source(parser, &statement->operands[statement->count - 1], PTX_TYPE("pred"))
                       : ir_constant(CLASS_PREDICATE, 0);
  emit_end(parser, OP_BARRIER, variant, COUNT(sources), sources);
  if (!reduces) return;
  IrOperand result = emit_register(parser, CLASS_B32);
  emit(parser, OP_BARRIER_RESULT, variant, 1, 1, &result);
  if (variant != BARRIER_COUNT) result = VALUE(OP_compare32, COMPARE_UNEQUAL, result, B32(0));
  emit_assign(parser, statement->operands, result);
}

void lower_shuffle(Parser *parser, const PtxStatement *statement) {
  const PtxOperand *target = statement->operands;
  IrOperand all[6] = {emit_target(parser, target, CLASS_B32)};
  all[1] =
      target->second ? emit_target(parser, target->second, CLASS_PREDICATE) : emit_register(parser, CLASS_PREDICATE);
  for (uint32_t s = 1; s < statement->count; s++) all[1 + s] = emit_operand(parser, statement, s);
  emit(parser, OP_SHUFFLE, mode_variant(statement->form.mode), 2, COUNT(all), all);
}

// The row's operation on the operands as they stand, of which the first `results` are written.
static void emit_directly(Parser *parser, const PtxStatement *statement, uint32_t results) {
  IrOperand all[PTX_MOST_OPERANDS];
  for (uint32_t o = 0; o < statement->count; o++)
    all[o] = o < results ? emit_target(parser, &statement->operands[o], ptx_class(statement->form.types[0]))
                         : emit_operand(parser, statement, o);
  emit(parser, statement->form.row->op, mode_variant(statement->form.mode), results, statement->count, all);
}

void lower_vote(Parser *parser, const PtxStatement *statement) { emit_directly(parser, statement, 1); }
void lower_effect(Parser *parser, const PtxStatement *statement) { emit_directly(parser, statement, 0); }
