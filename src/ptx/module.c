#include "ptx/module.h"

#include <stdlib.h>

#include "ptx/parser.h"

static void read_version(Lexer *lexer, PtxModule *module) {
  lexer_expect(lexer, ".version");
  if (lexer->token.kind != TOKEN_NUMBER) lexer_expected(lexer, "a version");
  Token token = lexer_next(lexer);
  char *end;
  unsigned long major = strtoul(token.text, &end, 10);
  if (*end != '.' || major > PTX_NEWEST_MAJOR)
    lexer_fail(lexer, token.line, "PTX ISA %.*s is not supported; the newest is %d.x", TOKEN_TEXT(token),
               PTX_NEWEST_MAJOR);
  module->version = (uint32_t)(major * 10 + strtoul(end + 1, NULL, 10));
}

static void read_target(Lexer *lexer, PtxModule *module) {
  uint32_t line = lexer->token.line;
  lexer_expect(lexer, ".target");
  do {
    Token word = lexer_name(lexer);
    module->debug |= token_is(word, "debug");
    if (strncmp(word.text, "sm_", 3) != 0 && strncmp(word.text, "compute_", 8) != 0) continue;
    char *end;
    module->target.number = (uint32_t)strtoul(strchr(word.text, '_') + 1, &end, 10);
    module->target.suffix = (char)(*end == 'a' || *end == 'f' ? *end : 0);
  } while (lexer_accept(lexer, ","));
  if (!module->target.number) lexer_fail(lexer, line, ".target names no architecture");
}

static void read_file(Lexer *lexer, PtxModule *module, uint32_t line) {
  uint32_t *number = NEW(&module->arena, uint32_t, 1);
  *number = (uint32_t)ptx_count(lexer, UINT32_MAX);
  if (lexer->token.kind != TOKEN_STRING) lexer_expected(lexer, "a file name");
  Token path = lexer_next(lexer);
  map_add(&module->files, &module->arena, number, sizeof *number,
          arena_string(&module->arena, path.text + 1, path.length - 2));
  lexer_skip_line(lexer, line);
}

static void skip_parentheses(Lexer *lexer) {
  if (!lexer_accept(lexer, "(")) return;
  for (size_t depth = 1; depth;) {
    if (lexer->token.kind == TOKEN_END) lexer_expected(lexer, ")");
    Token token = lexer_next(lexer);
    depth += token_is(token, "(");
    depth -= token_is(token, ")");
  }
}

// Notes where a function is, and steps over it.
static void read_function(Lexer *lexer, PtxModule *module, IrSymbolKind kind) {
  if (lexer_accept(lexer, ".attribute")) skip_parentheses(lexer);
  Token start = lexer->token;
  skip_parentheses(lexer);
  Token name = lexer_name(lexer);
  PtxFunction *function = map_find(&module->symbols, name.text, name.length);
  if (!function) {
    function = NEW(&module->arena, PtxFunction, 1);
    function->symbol = (IrSymbol){arena_string(&module->arena, name.text, name.length), kind, .line = name.line};
    map_add(&module->symbols, &module->arena, name.text, name.length, function);
  }
  while (!token_is(lexer->token, "{") && function->symbol.kind == kind) {
    if (lexer_accept(lexer, ";")) return;
    if (lexer->token.kind == TOKEN_END) lexer_expected(lexer, "{");
    if (token_is(lexer_next(lexer), ".pragma")) lexer_skip_statement(lexer);
  }
  if (function->symbol.kind != kind || function->symbol.defined)
    lexer_fail(lexer, name.line, "%.*s is defined twice", TOKEN_TEXT(name));
  function->symbol.defined = true;
  function->symbol.line = start.line;
  function->text = start.text;
  if (kind == SYMBOL_KERNEL) PUSH(&module->arena, module->kernels, &function->symbol);
  lexer_skip_braces(lexer);
}

static void read_variables(Lexer *lexer, PtxModule *module, IrSymbolKind kind, bool external) {
  PtxElement element = ptx_element(lexer);
  do {
    IrSymbol *symbol = ptx_variable(lexer, module, kind, element, external), *known = ptx_find(module, symbol->name);
    if (known && (known->kind != kind || (known->defined && !external)))
      lexer_fail(lexer, symbol->line, "%s is defined twice", symbol->name);
    if (!known) map_add(&module->symbols, &module->arena, symbol->name, strlen(symbol->name), symbol);
    else if (!external) *known = *symbol;
    if (!external) PUSH(&module->arena, module->variables, known ? known : symbol);
  } while (lexer_accept(lexer, ","));
  lexer_expect(lexer, ";");
}

static void read_alias(Lexer *lexer, PtxModule *module) {
  PtxFunction *functions[2];
  for (int i = 0; i < 2; i++) {
    Token name = lexer_name(lexer);
    functions[i] = map_find(&module->symbols, name.text, name.length);
    if (!functions[i] || functions[i]->symbol.kind != SYMBOL_FUNCTION)
      lexer_fail(lexer, name.line, "%.*s is not a function", TOKEN_TEXT(name));
    lexer_expect(lexer, i ? ";" : ",");
  }
  *functions[0] = *functions[1];
}

static void read_directive(Lexer *lexer, PtxModule *module) {
  bool external = lexer_accept(lexer, ".extern");
  while (lexer_accept(lexer, ".visible") || lexer_accept(lexer, ".weak") || lexer_accept(lexer, ".common")) continue;
  if (lexer->token.kind != TOKEN_DIRECTIVE) lexer_expected(lexer, "a directive");
  Token word = lexer_next(lexer);
  IrSymbolKind kind;
  if (token_is(word, ".entry")) read_function(lexer, module, SYMBOL_KERNEL);
  else if (token_is(word, ".func")) read_function(lexer, module, SYMBOL_FUNCTION);
  else if (ptx_symbol_space(word, &kind)) read_variables(lexer, module, kind, external);
  else if (token_is(word, ".file")) read_file(lexer, module, word.line);
  else if (token_is(word, ".alias")) read_alias(lexer, module);
  else if (token_is(word, ".pragma")) lexer_skip_statement(lexer);
  else if (token_is(word, ".loc")) lexer_skip_line(lexer, word.line);
  else if (token_is(word, ".address_size")) {
    if (ptx_count(lexer, 64) != 64) lexer_fail(lexer, word.line, "only 64-bit addresses are supported");
  } else if (token_is(word, ".section")) {
    lexer_next(lexer);
    if (!token_is(lexer->token, "{")) lexer_expected(lexer, "{");
    lexer_skip_braces(lexer);
  } else lexer_fail(lexer, word.line, "unknown directive '%.*s'", TOKEN_TEXT(word));
}

bool ptx_open(PtxModule *module, const char *text, Error *error) {
  *module = (PtxModule){0};
  Lexer *lexer = NEW(&module->arena, Lexer, 1);
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  *lexer = (Lexer){.at = text + (strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0), .line = 1, .error = error};
  if (setjmp(lexer->escape)) return false;
  lexer_next(lexer);
  read_version(lexer, module);
  read_target(lexer, module);
  while (lexer->token.kind != TOKEN_END) read_directive(lexer, module);
  return true;
}

void ptx_close(PtxModule *module) { arena_free(&module->arena); }

IrSymbol *ptx_find(const PtxModule *module, const char *name) { return map_find(&module->symbols, name, strlen(name)); }

static bool load_for_linker(void *module, IrSymbol *symbol, Error *error) {
  return ptx_load_function(module, symbol, error);
}

IrProgram *ptx_link(Arena *arena, PtxModule *module, IrSymbol *kernel, bool contract, Error *error) {
  return ir_link(arena, kernel, &(IrLoader){load_for_linker, module, contract && !module->debug}, error);
}

void ptx_describe_place(const PtxModule *module, const IrInstruction *instruction, Error *error) {
  bool described = false;
  for (const IrSource *source = instruction->source; source; source = source->caller) {
    const char *path = map_find(&module->files, &source->file, sizeof source->file);
    if (path) error_append(error, "%s%s:%u", described ? ", called from " : "", path, source->line);
    described |= path != NULL;
  }
  if (described) error_append(error, " (PTX line %u)", instruction->line);
  else error_append(error, "PTX line %u (build with -lineinfo for the source line)", instruction->line);
}
