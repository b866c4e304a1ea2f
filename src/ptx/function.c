// A function's signature, declarations, scopes and labels (PTX ISA 7, 11).
#include "ptx/parser.h"

enum {
  DEEPEST_SCOPE = 200,
  MOST_REGISTERS = 1 << 24,
  LARGEST_PARAMETERS = 32764, // CUDA's limit
  LARGEST_FRAME_VARIABLE = 1 << 20,
};

// A register that is a parameter or result, and the variable through which callers see it.
typedef struct {
  IrOperand value;
  uint32_t variable, size;
} Formal;
typedef LIST(Formal) Formals;

static PtxOperand new_registers(Parser *parser, const PtxType *type, uint32_t count) {
  if (parser->function->registers.count + count > MOST_REGISTERS)
    PARSER_FAIL(parser, "the function has more than the limit of %d registers", MOST_REGISTERS);
  PtxOperand first = {PTX_REGISTER, .wide = type->bits > 64, .value = emit_register(parser, ptx_class(type))};
  for (uint32_t r = 1; r < count; r++) emit_register(parser, ptx_class(type));
  return first;
}

static PtxOperand *declare_register(Parser *parser, PtxElement element) {
  Lexer *lexer = &parser->lexer;
  Token name = lexer_name(lexer);
  if (!element.type) PARSER_FAIL(parser, "a register cannot have this type");
  uint32_t count = 0;
  if (element.vector == 1 && lexer_accept(lexer, "<")) {
    count = (uint32_t)ptx_count(lexer, MOST_REGISTERS);
    lexer_expect(lexer, ">");
  }
  PtxOperand meaning = {PTX_LIST, .count = element.vector};
  if (element.vector == 1) {
    meaning = new_registers(parser, element.type, count);
    meaning.count = count;
  } else {
    meaning.items = NEW(&parser->scratch, PtxOperand, element.vector);
    for (uint32_t e = 0; e < element.vector; e++) meaning.items[e] = new_registers(parser, element.type, 1);
  }
  return parser_bind(parser, name, meaning);
}

static uint32_t add_variable(Parser *parser, uint64_t size, uint32_t alignment) {
  if (size > LARGEST_FRAME_VARIABLE) PARSER_FAIL(parser, "this is larger than a thread's local memory");
  PUSH(parser->arena, parser->function->variables, {(uint32_t)size, alignment, 0});
  return parser->function->variables.count - 1;
}

static void declare_variable(Parser *parser, PtxElement element) {
  PtxDeclarator declarator = ptx_declarator(&parser->lexer, element);
  uint32_t index = add_variable(parser, declarator.size, declarator.alignment);
  parser_bind(parser, declarator.name, (PtxOperand){PTX_VARIABLE, .value = ir_variable(index)});
}

static void declare_kernel_parameter(Parser *parser, PtxElement element) {
  IrFunction *function = parser->function;
  PtxDeclarator declarator = ptx_declarator(&parser->lexer, element);
  uint64_t offset = align_up(function->parameter_size, declarator.alignment);
  if (offset + declarator.size > LARGEST_PARAMETERS)
    PARSER_FAIL(parser, "the parameters are larger than the limit of %d bytes", LARGEST_PARAMETERS);
  PUSH(parser->arena, function->parameters, {(uint32_t)offset, (uint32_t)declarator.size});
  function->parameter_size = (uint32_t)(offset + declarator.size);
  parser_bind(parser, declarator.name, (PtxOperand){PTX_PARAMETER, .offset = (int64_t)offset});
}

// Reads a list in parentheses, if there is one. Returns the entries that are registers.
static Formals read_formals(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  Formals formals = {0};
  if (!lexer_accept(lexer, "(") || lexer_accept(lexer, ")")) return formals;
  do {
    bool kernel = parser->function->symbol->kind == SYMBOL_KERNEL, in_register = !kernel && lexer_accept(lexer, ".reg");
    parser->place.line = lexer->token.line;
    if (!in_register) lexer_expect(lexer, ".param");
    PtxElement element = ptx_element(lexer);
    if (kernel) declare_kernel_parameter(parser, element);
    else if (!in_register) declare_variable(parser, element);
    else {
      const PtxOperand *declared = declare_register(parser, element);
      if (element.vector > 1 || declared->wide)
        emit_unsupported(parser, "a vector register parameter is not supported");
      uint32_t size = declared->value.class == CLASS_B64 ? 8 : 4, variable = add_variable(parser, size, size);
      if (element.vector == 1) PUSH(&parser->scratch, formals, {declared->value, variable, size});
    }
  } while (lexer_accept(lexer, ","));
  lexer_expect(lexer, ")");
  return formals;
}

// The directives between the signature and the body.
static void read_tuning(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  IrFunction *function = parser->function;
  while (lexer->token.kind == TOKEN_DIRECTIVE) {
    Token word = lexer_next(lexer);
    uint32_t values[3] = {1, 1, 1};
    parser->place.line = word.line;
    if (token_is(word, ".pragma")) lexer_skip_statement(lexer);
    for (int i = 0; i < 3 && lexer->token.kind == TOKEN_NUMBER; i++, lexer_accept(lexer, ","))
      values[i] = (uint32_t)ptx_count(lexer, UINT16_MAX);
    uint64_t threads = (uint64_t)values[0] * values[1] * values[2];
    if (token_is(word, ".maxntid")) function->most_threads = (uint32_t)LESSER(threads, UINT32_MAX);
    if (token_is(word, ".reqntid")) memcpy(function->required_threads, values, sizeof values);
    if (token_is(word, ".reqnctapercluster") || token_is(word, ".explicitcluster"))
      emit_unsupported(parser, "thread block clusters (%.*s) are not supported", TOKEN_TEXT(word));
  }
}

// .loc file line column {, function_name label, inlined_at file line column}
static void read_location(Parser *parser, uint32_t line) {
  Lexer *lexer = &parser->lexer;
  uint32_t *own = NEW(&parser->scratch, uint32_t, 3), call[3];
  for (int i = 0; i < 3; i++) own[i] = (uint32_t)ptx_count(lexer, UINT32_MAX);
  IrSource *source = NEW(parser->arena, IrSource, 1);
  *source = (IrSource){own[0], own[1], NULL};
  while (lexer->token.line == line && lexer->token.kind != TOKEN_END) {
    if (!token_is(lexer_next(lexer), "inlined_at")) continue;
    for (int i = 0; i < 3; i++) call[i] = (uint32_t)ptx_count(lexer, UINT32_MAX);
    const IrSource **known = map_find(&parser->inlined_at, call, sizeof call);
    IrSource *direct = NEW(parser->arena, IrSource, 1);
    *direct = (IrSource){call[0], call[1], NULL};
    source->caller = known && (*known)->caller ? (*known)->caller : direct; // the outermost is the user's own line
  }
  const IrSource **latest = map_find(&parser->inlined_at, own, sizeof call);
  if (!latest) {
    latest = NEW(&parser->scratch, const IrSource *, 1);
    map_add(&parser->inlined_at, &parser->scratch, own, sizeof call, (void *)latest);
  }
  *latest = source;
  if (source->line) parser->place.source = source;
}

static void read_declaration(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  bool external = lexer_accept(lexer, ".extern");
  Token word = lexer_next(lexer);
  parser->place.line = word.line;
  IrSymbolKind kind;
  bool is_register = token_is(word, ".reg"), in_frame = token_is(word, ".local") || token_is(word, ".param");
  if (token_is(word, ".loc")) read_location(parser, word.line);
  else if (token_is(word, ".pragma")) lexer_skip_statement(lexer);
  else if (is_register || in_frame || ptx_symbol_space(word, &kind)) {
    PtxElement element = ptx_element(lexer);
    do {
      Token name = lexer->token;
      if (is_register) declare_register(parser, element);
      else if (in_frame) declare_variable(parser, element);
      else
        parser_bind(parser, name,
                    (PtxOperand){PTX_SYMBOL, .symbol = ptx_variable(lexer, parser->module, kind, element, external)});
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
  } else PARSER_FAIL(parser, "unknown directive '%.*s'", TOKEN_TEXT(word));
}

static void read_label(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  Token name = lexer_next(lexer);
  lexer_expect(lexer, ":");
  if (lexer_accept(lexer, ".callprototype") || lexer_accept(lexer, ".calltargets")) {
    lexer_skip_statement(lexer);
  } else if (lexer_accept(lexer, ".branchtargets")) {
    LIST(PtxOperand) labels = {0};
    do PUSH(&parser->scratch, labels, {PTX_NAME, .token = lexer_name(lexer)});
    while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
    parser_bind(parser, name, (PtxOperand){PTX_TARGETS, .items = labels.items, .count = labels.count});
  } else {
    if (parser->function->blocks.items[parser->block].code.count) emit_end(parser, OP_JUMP, 0, 0, NULL);
    parser_bind(parser, name, (PtxOperand){PTX_LABEL, .value.index = parser->block});
  }
}

static void read_body(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  lexer_expect(lexer, "{");
  for (uint32_t depth = 1; depth;) {
    if (lexer->token.kind == TOKEN_DIRECTIVE) read_declaration(parser);
    else if (lexer->token.kind == TOKEN_NAME && lexer->at[strspn(lexer->at, " \t")] == ':') read_label(parser);
    else if (token_is(lexer->token, "}")) {
      if (--depth) lexer_next(lexer);
      parser->scope = parser->scope->parent;
    } else if (lexer_accept(lexer, "{")) {
      if (++depth > DEEPEST_SCOPE) PARSER_FAIL(parser, "braces nest deeper than the limit of %d", DEEPEST_SCOPE);
      Scope *inner = NEW(&parser->scratch, Scope, 1);
      inner->parent = parser->scope;
      parser->scope = inner;
    } else if (!lexer_accept(lexer, ";")) parser_instruction(parser);
  }
}

static void resolve_labels(Parser *parser) {
  EACH (reference, parser->references) {
    const PtxOperand *label = parser_find(reference->scope, reference->label);
    if (!label || label->kind != PTX_LABEL)
      lexer_fail(&parser->lexer, reference->label.line, "there is no label %.*s", TOKEN_TEXT(reference->label));
    parser->function->blocks.items[reference->block].next[0] = label->value.index;
  }
}

static void read_function(Parser *parser) {
  IrFunction *function = parser->function;
  parser->block = ir_new_block(parser->arena, function);
  parser->return_to = ir_new_block(parser->arena, function);
  parser->carry = emit_register(parser, CLASS_B32);
  lexer_next(&parser->lexer);
  Formals results = read_formals(parser);
  function->result_count = function->variables.count;
  lexer_name(&parser->lexer);
  Formals parameters = read_formals(parser);
  function->parameter_count = function->variables.count - function->result_count;
  read_tuning(parser);
  EACH (formal, parameters) lower_variable_access(parser, OP_LOAD, formal->value, formal->variable, formal->size);
  read_body(parser);
  emit_end(parser, OP_JUMP, 0, 0, NULL)->next[0] = parser->return_to;
  function->blocks.count--; // the block that emit_end began
  parser->block = parser->return_to;
  EACH (formal, results) lower_variable_access(parser, OP_STORE, formal->value, formal->variable, formal->size);
  emit(parser, OP_RETURN, 0, 0, 0, NULL);
  resolve_labels(parser);
}

static bool try_function(Parser *parser) {
  if (setjmp(parser->lexer.escape)) return false;
  read_function(parser);
  return true;
}

bool ptx_load_function(PtxModule *module, IrSymbol *symbol, Error *error) {
  if (symbol->function) return true;
  Parser parser = {.lexer = {.at = ((PtxFunction *)symbol)->text, .line = symbol->line, .error = error},
                   .module = module,
                   .arena = &module->arena,
                   .function = NEW(&module->arena, IrFunction, 1),
                   .scope = &(Scope){0},
                   .place.line = symbol->line};
  parser.function->symbol = symbol;
  if (try_function(&parser)) symbol->function = parser.function;
  arena_free(&parser.scratch);
  return symbol->function != NULL;
}
