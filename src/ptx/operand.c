// Names and operands (PTX ISA 6).
#include <stdlib.h>

#include "ptx/parser.h"

enum { DEEPEST_OPERAND = 4 };

const PtxOperand *parser_find(const Scope *scope, Token name) {
  const PtxOperand *meaning = NULL;
  for (; scope && !meaning; scope = scope->parent) meaning = map_find(&scope->names, name.text, name.length);
  return meaning;
}

PtxOperand *parser_bind(Parser *parser, Token name, PtxOperand meaning) {
  Map *map = meaning.kind == PTX_REGISTER && meaning.count ? &parser->scope->ranges : &parser->scope->names;
  if (map_find(map, name.text, name.length))
    lexer_fail(&parser->lexer, name.line, "%.*s is declared twice", TOKEN_TEXT(name));
  PtxOperand *copy = NEW(&parser->scratch, PtxOperand, 1);
  *copy = meaning;
  map_add(map, &parser->scratch, name.text, name.length, copy);
  return copy;
}

// A name in one scope, on its own or as one of `%r<N>`.
static bool find_in_scope(const Scope *scope, Token name, PtxOperand *operand) {
  uint64_t number = 0, scale = 1;
  uint32_t stem = name.length;
  for (; stem > 1 && name.length - stem < 9 && name.text[stem - 1] >= '0' && name.text[stem - 1] <= '9'; scale *= 10)
    number += scale * (uint64_t)(name.text[--stem] - '0');
  const PtxOperand *range = stem < name.length ? map_find(&scope->ranges, name.text, stem) : NULL;
  bool in_range = range && number < range->count;
  const PtxOperand *meaning = in_range ? range : map_find(&scope->names, name.text, name.length);
  if (!meaning) return false;
  *operand = *meaning;
  if (in_range) operand->value.index += (uint32_t)number;
  return true;
}

static PtxOperand resolve(Parser *parser, Token name) {
  PtxOperand operand = {.kind = token_is(name, "_") ? PTX_SINK : PTX_NAME};
  for (const Scope *scope = parser->scope; scope; scope = scope->parent)
    if (find_in_scope(scope, name, &operand)) return operand;
  operand.symbol = map_find(&parser->module->symbols, name.text, name.length);
  if (operand.symbol) operand.kind = PTX_SYMBOL;
  if (name.length < 3 || name.text[name.length - 2] != '.') return operand;
  // One element of a vector register.
  static const char letters[] = "xyzwrgba";
  const char *letter = strchr(letters, name.text[name.length - 1]);
  name.length -= 2;
  const PtxOperand *vector = parser_find(parser->scope, name);
  uint32_t element = letter ? (uint32_t)(letter - letters) % 4 : UINT32_MAX;
  return vector && vector->kind == PTX_LIST && element < vector->count ? vector->items[element] : operand;
}

static PtxOperand list(Parser *parser, const char *closing, uint32_t depth) {
  LIST(PtxOperand) items = {0};
  for (bool more = !token_is(parser->lexer.token, closing); more; more = lexer_accept(&parser->lexer, ","))
    PUSH(&parser->scratch, items, parser_operand(parser, depth + 1));
  lexer_expect(&parser->lexer, closing);
  return (PtxOperand){.kind = PTX_LIST, .items = items.items, .count = items.count};
}

// The first character of the token after this one.
static char next_character(const Lexer *lexer) { return lexer->at[strspn(lexer->at, " \t\r\n")]; }

static PtxOperand named(Parser *parser, uint32_t depth) {
  Lexer *lexer = &parser->lexer;
  PtxOperand operand = resolve(parser, lexer_name(lexer));
  if (lexer->token.kind != TOKEN_MARK) return operand;
  if (token_is(lexer->token, "+") || token_is(lexer->token, "-")) {
    operand.offset = (int64_t)((uint64_t)operand.offset + ptx_constant(lexer).bits);
  } else if (lexer_accept(lexer, "|")) {
    operand.second = NEW(&parser->scratch, PtxOperand, 1);
    *operand.second = parser_operand(parser, depth + 1);
  }
  return operand;
}

PtxOperand parser_operand(Parser *parser, uint32_t depth) {
  Lexer *lexer = &parser->lexer;
  Token first = lexer->token;
  if (depth > DEEPEST_OPERAND)
    lexer_fail(lexer, first.line, "an operand nests deeper than the limit of %d", DEEPEST_OPERAND);
  PtxOperand operand;
  if (first.kind == TOKEN_NAME && !token_is(first, "WARP_SZ")) {
    operand = named(parser, depth);
  } else if (lexer_accept(lexer, "{")) {
    operand = list(parser, "}", depth);
  } else if (parser->in_call && !depth && lexer_accept(lexer, "(")) {
    operand = list(parser, ")", depth);
  } else if (lexer_accept(lexer, "[")) {
    operand = parser_operand(parser, depth + 1);
    operand.bracketed = true;
    lexer_expect(lexer, "]");
    return operand;
  } else if (token_is(first, "!") && !strchr("0123456789(", next_character(lexer))) {
    lexer_next(lexer);
    operand = parser_operand(parser, depth + 1);
    operand.negated = !operand.negated;
    return operand;
  } else {
    operand = (PtxOperand){.kind = PTX_CONSTANT, .constant = ptx_constant(lexer)};
  }
  operand.token = first;
  return operand;
}
