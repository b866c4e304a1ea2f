#include "ptx/declaration.h"

#define LARGEST_VARIABLE (1ULL << 40)
enum { LARGEST_ALIGNMENT = 1 << 20 };

static uint32_t alignment(Lexer *lexer) {
  uint32_t line = lexer->token.line, value = (uint32_t)ptx_count(lexer, LARGEST_ALIGNMENT);
  if (!value || value & (value - 1)) lexer_fail(lexer, line, "an alignment must be a power of two");
  return value;
}

PtxElement ptx_element(Lexer *lexer) {
  PtxElement element = {.vector = 1};
  bool typed = false, pointer = false;
  while (lexer->token.kind == TOKEN_DIRECTIVE) {
    Token word = lexer_next(lexer);
    const PtxType *type = ptx_type(word.text + 1, word.length - 1);
    if (type || token_is(word, ".texref") || token_is(word, ".samplerref") || token_is(word, ".surfref")) {
      element.type = type;
      typed = true;
    } else if (token_is(word, ".align")) {
      uint32_t value = alignment(lexer);
      if (!pointer) element.alignment = value; // after .ptr it describes what is pointed to
    } else if (token_is(word, ".v2") || token_is(word, ".v4")) {
      element.vector = (uint32_t)(word.text[2] - '0');
    } else if (token_is(word, ".attribute")) {
      while (!lexer_accept(lexer, ")") && lexer->token.kind != TOKEN_END)
        element.managed |= token_is(lexer_next(lexer), ".managed");
    } else if (token_is(word, ".ptr")) {
      pointer = true;
    } else if (!pointer) {
      lexer_fail(lexer, word.line, "'%.*s' is not a type", TOKEN_TEXT(word));
    }
  }
  if (!typed) lexer_expected(lexer, "a type");
  return element;
}

PtxDeclarator ptx_declarator(Lexer *lexer, PtxElement element) {
  PtxDeclarator declarator = {.name = lexer_name(lexer)};
  uint32_t scalar = element.type ? (element.type->bits + 7) / 8 : 8, line = declarator.name.line;
  uint64_t extents[PTX_MOST_DIMENSIONS];
  while (lexer_accept(lexer, "[")) {
    if (declarator.dimension_count == PTX_MOST_DIMENSIONS - 1)
      lexer_fail(lexer, line, "an array has more than the limit of %d dimensions", PTX_MOST_DIMENSIONS - 1);
    extents[declarator.dimension_count++] = token_is(lexer->token, "]") ? 0 : ptx_count(lexer, LARGEST_VARIABLE);
    lexer_expect(lexer, "]");
  }
  if (element.vector > 1) extents[declarator.dimension_count++] = element.vector;
  declarator.alignment = element.alignment ? element.alignment : scalar * element.vector;
  declarator.size = scalar;
  for (uint32_t d = declarator.dimension_count; d-- > 0;) {
    declarator.strides[d] = declarator.size;
    if (__builtin_mul_overflow(declarator.size, extents[d], &declarator.size) || declarator.size > LARGEST_VARIABLE)
      lexer_fail(lexer, line, "%.*s is larger than the limit of 1 TiB", TOKEN_TEXT(declarator.name));
  }
  return declarator;
}

bool ptx_symbol_space(Token token, IrSymbolKind *kind) {
  *kind = token_is(token, ".shared") ? SYMBOL_SHARED : token_is(token, ".const") ? SYMBOL_CONSTANT : SYMBOL_GLOBAL;
  return *kind != SYMBOL_GLOBAL || token_is(token, ".global");
}

typedef struct {
  Lexer *lexer;
  PtxModule *module;
  IrSymbol *symbol;
  const PtxType *type;
  PtxDeclarator declarator;
} Initialiser;

// `name`, `generic(name)` or either plus a constant. Every space that can be initialised has generic addresses.
static uint64_t address_value(Initialiser *in, uint64_t offset) {
  Lexer *lexer = in->lexer;
  bool generic = lexer_accept(lexer, "generic") && lexer_accept(lexer, "(");
  Token name = lexer_name(lexer);
  IrSymbol *target = map_find(&in->module->symbols, name.text, name.length);
  if (!target && name.length == in->declarator.name.length && memcmp(name.text, in->symbol->name, name.length) == 0)
    target = in->symbol;
  if (!target || target->kind == SYMBOL_SHARED)
    lexer_fail(lexer, name.line, "%.*s is not a global variable or a function", TOKEN_TEXT(name));
  if (generic) lexer_expect(lexer, ")");
  if (in->type->bits == 64) PUSH(&in->module->arena, in->symbol->relocations, {offset, target});
  else
    in->symbol->unsupported = arena_format(
        &in->module->arena, "part of an address in the initialiser of %s is not supported", in->symbol->name);
  return token_is(lexer->token, "+") || token_is(lexer->token, "-") ? ptx_constant(lexer).bits : 0;
}

static void initialise_scalar(Initialiser *in, uint64_t offset) {
  Lexer *lexer = in->lexer;
  uint32_t size = GREATER(in->type->bits / 8, 1U), line = lexer->token.line;
  if ((in->declarator.size && offset + size > in->declarator.size) || offset > PTX_LARGEST_TEXT || size > 8)
    lexer_fail(lexer, line, "the initialiser does not fit %s", in->symbol->name);
  bool address = lexer->token.kind == TOKEN_NAME && !token_is(lexer->token, "WARP_SZ");
  uint64_t bits = address ? address_value(in, offset) : ptx_constant_bits(ptx_constant(lexer), in->type);
  if (!address && lexer_accept(lexer, "(")) { // a mask that picks one byte
    uint64_t whole = lexer->token.kind == TOKEN_NAME ? address_value(in, offset) : ptx_constant(lexer).bits;
    bits = bits ? (whole & bits) >> __builtin_ctzll(bits) : 0;
    lexer_expect(lexer, ")");
  }
  while (in->symbol->initial.count < offset + size) PUSH(&in->module->arena, in->symbol->initial, 0);
  memcpy(in->symbol->initial.items + offset, &bits, size);
}

static void initialise(Initialiser *in, uint32_t dimension, uint64_t offset) {
  if (dimension == in->declarator.dimension_count) {
    initialise_scalar(in, offset);
    return;
  }
  lexer_expect(in->lexer, "{");
  for (bool more = !token_is(in->lexer->token, "}"); more; more = lexer_accept(in->lexer, ",")) {
    initialise(in, dimension + 1, offset);
    offset += in->declarator.strides[dimension];
  }
  lexer_expect(in->lexer, "}");
}

IrSymbol *ptx_variable(Lexer *lexer, PtxModule *module, IrSymbolKind kind, PtxElement element, bool external) {
  PtxDeclarator declarator = ptx_declarator(lexer, element);
  IrSymbol *symbol = NEW(&module->arena, IrSymbol, 1);
  *symbol = (IrSymbol){.name = arena_string(&module->arena, declarator.name.text, declarator.name.length),
                       .kind = kind,
                       .defined = !external,
                       .managed = element.managed,
                       .line = declarator.name.line,
                       .alignment = declarator.alignment,
                       .size = declarator.size};
  if (!element.type) {
    symbol->unsupported = arena_format(&module->arena, "the texture or surface %s is not supported", symbol->name);
    while (!token_is(lexer->token, ";") && lexer->token.kind != TOKEN_END) lexer_next(lexer);
  } else if (lexer_accept(lexer, "=")) {
    if (kind == SYMBOL_SHARED) lexer_fail(lexer, symbol->line, "shared memory cannot be initialised");
    initialise(&(Initialiser){lexer, module, symbol, element.type, declarator}, 0, 0);
    if (!symbol->size) symbol->size = align_up(symbol->initial.count, GREATER(declarator.strides[0], 1U));
  }
  return symbol;
}
