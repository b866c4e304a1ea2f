// One instruction: its guard, its opcode and its operands.
#include "ptx/parser.h"

static void read_operands(Parser *parser, PtxStatement *statement) {
  Lexer *lexer = &parser->lexer;
  const char *letters = statement->form.row->operands;
  size_t least = strcspn(letters, "/"), most = strlen(letters) - (letters[least] == '/');
  parser->in_call = statement->form.row->op == OP_CALL;
  for (bool more = !token_is(lexer->token, ";"); more; more = lexer_accept(lexer, ",")) {
    if (statement->count == most) PARSER_FAIL(parser, "too many operands for %.*s", TOKEN_TEXT(statement->opcode));
    statement->operands[statement->count++] = parser_operand(parser, 0);
  }
  lexer_expect(lexer, ";");
  if (statement->count < least) PARSER_FAIL(parser, "too few operands for %.*s", TOKEN_TEXT(statement->opcode));
}

// Modifiers may stand apart from their opcode.
static Token read_opcode(Parser *parser) {
  if (parser->lexer.token.kind != TOKEN_NAME) lexer_expected(&parser->lexer, "an instruction");
  Token opcode = lexer_next(&parser->lexer);
  for (int spaced = 0; parser->lexer.token.kind == TOKEN_DIRECTIVE && spaced < 16; spaced++) {
    Token more = lexer_next(&parser->lexer);
    opcode.text = arena_format(parser->arena, "%.*s%.*s", TOKEN_TEXT(opcode), TOKEN_TEXT(more));
    opcode.length = (uint32_t)strlen(opcode.text);
  }
  return opcode;
}

static void lower(Parser *parser, const PtxStatement *statement) {
  const PtxOpcode *row = statement->form.row;
  if (row->architecture > parser->module->target.number)
    PARSER_FAIL(parser, "%.*s needs sm_%u, but the module is for sm_%u", TOKEN_TEXT(statement->opcode),
                row->architecture, parser->module->target.number);
  if (row->architecture > parser->function->architecture) {
    parser->function->architecture = row->architecture;
    parser->function->architecture_line = parser->place.line;
  }
  (row->lower ? row->lower : lower_plain)(parser, statement);
  if (parser->place.weight) emit(parser, OP_NOTHING, 0, 0, 0, NULL);
}

// A guard becomes a branch around the instruction, which counts for all the lanes that come to it.
static void lower_guarded(Parser *parser, const PtxStatement *statement, PtxOperand guard) {
  IrOp op = statement->form.row->op;
  bool negated = guard.negated, leaves = op == OP_RETURN || op == OP_EXIT;
  guard.negated = false;
  IrOperand condition = emit_source(parser, &guard, PTX_TYPE("pred"));
  uint32_t branch = parser->block;
  parser->place.weight = !leaves; // lanes that leave are counted as they do
  emit_end(parser, OP_BRANCH, 0, 1, &condition);
  parser->place.weight = leaves;
  lower(parser, statement);
  emit_end(parser, OP_JUMP, 0, 0, NULL);
  parser->function->blocks.items[branch].next[!negated] = parser->block;
  parser->place.weight = leaves;
  if (leaves) emit(parser, OP_NOTHING, 0, 0, 0, NULL);
}

void parser_instruction(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  parser->place.line = lexer->token.line;
  parser->place.weight = 1;
  parser->first_temporary = parser->function->registers.count;
  bool guarded = lexer_accept(lexer, "@");
  PtxOperand guard;
  if (guarded) guard = parser_operand(parser, 1);
  PtxStatement statement;
  statement.opcode = read_opcode(parser);
  statement.form = *ptx_decode(parser->module, statement.opcode);
  statement.count = 0;
  if (!statement.form.row) {
    emit_unsupported(parser, "the instruction %.*s is not supported", TOKEN_TEXT(statement.opcode));
    lexer_skip_statement(lexer);
    return;
  }
  read_operands(parser, &statement);
  if (guarded) lower_guarded(parser, &statement, guard);
  else lower(parser, &statement);
}
