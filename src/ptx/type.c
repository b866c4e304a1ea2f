#include "ptx/type.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

enum { DEEPEST_EXPRESSION = 100 };

// clang-format off
static const PtxType types[] = {
    {"b32", KIND_BITS, 32}, {"u32", KIND_UNSIGNED, 32}, {"s32", KIND_SIGNED, 32}, {"f32", KIND_FLOAT, 32},
    {"b64", KIND_BITS, 64}, {"u64", KIND_UNSIGNED, 64}, {"s64", KIND_SIGNED, 64}, {"f64", KIND_FLOAT, 64},
    {"b16", KIND_BITS, 16}, {"u16", KIND_UNSIGNED, 16}, {"s16", KIND_SIGNED, 16},
    {"b8", KIND_BITS, 8},   {"u8", KIND_UNSIGNED, 8},   {"s8", KIND_SIGNED, 8},
    {"pred", KIND_PREDICATE, 1}, {"b128", KIND_BITS, 128},
    {"f16", KIND_SMALL_FLOAT, 16, FORMAT_F16},   {"f16x2", KIND_SMALL_FLOAT, 32, FORMAT_F16, true},
    {"bf16", KIND_SMALL_FLOAT, 16, FORMAT_BF16}, {"bf16x2", KIND_SMALL_FLOAT, 32, FORMAT_BF16, true},
    {"tf32", KIND_SMALL_FLOAT, 32, FORMAT_TF32},
};

// C's binary operators, longest spelling first.
static const struct {
  const char *text;
  int precedence;
} operators[] = {
    {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"|", 3}, {"^", 4},
    {"&", 5}, {"<", 7}, {">", 7}, {"+", 9}, {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10},
};
// clang-format on

const PtxType *ptx_type(const char *name, size_t length) {
  for (size_t t = 0; t < COUNT(types); t++)
    if (strncmp(types[t].name, name, length) == 0 && !types[t].name[length]) return &types[t];
  return NULL;
}

static bool is_float(PtxConstant constant) { return constant.kind >= CONSTANT_SINGLE; }

static double as_double(PtxConstant constant) {
  switch (constant.kind) {
  case CONSTANT_SIGNED: return (double)(int64_t)constant.bits;
  case CONSTANT_UNSIGNED: return (double)constant.bits;
  case CONSTANT_SINGLE: return (double)BITS(float, (uint32_t)constant.bits);
  default: return BITS(double, constant.bits);
  }
}

static PtxConstant from_double(double value) { return (PtxConstant){CONSTANT_DOUBLE, BITS(uint64_t, value)}; }

static PtxConstant literal(Lexer *lexer) {
  Token token = lexer_next(lexer);
  const char *text = token.text, *stop = text + token.length;
  int prefix = text[0] == '0' && token.length > 2 ? text[1] | 32 : 0;
  char *end;
  PtxConstant constant;
  errno = 0;
  if (prefix == 'f' || prefix == 'd') {
    constant = (PtxConstant){prefix == 'f' ? CONSTANT_SINGLE : CONSTANT_DOUBLE, strtoull(text + 2, &end, 16)};
    if (token.length != (prefix == 'f' ? 10 : 18)) end = NULL;
  } else if (prefix != 'x' && text + strcspn(text, ".eE,;\n") < stop) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); // the program may have chosen a decimal comma
    constant = from_double(strtod_l(text, &end, plain));
    freelocale(plain);
    errno = 0;
  } else {
    constant.bits = prefix == 'b' ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
    constant.kind = *end == 'U' || constant.bits > INT64_MAX ? CONSTANT_UNSIGNED : CONSTANT_SIGNED;
    end += *end == 'U';
  }
  if (end != stop || errno) lexer_fail(lexer, token.line, "'%.*s' is not a 64-bit number", TOKEN_TEXT(token));
  return constant;
}

static PtxConstant expression(Lexer *lexer, int least_precedence, int depth);

static PtxConstant unary(Lexer *lexer, int depth) {
  if (depth > DEEPEST_EXPRESSION)
    lexer_fail(lexer, lexer->token.line, "an expression nests deeper than the limit of %d", DEEPEST_EXPRESSION);
  if (lexer->token.kind == TOKEN_NUMBER) return literal(lexer);
  if (lexer_accept(lexer, "WARP_SZ")) return (PtxConstant){CONSTANT_SIGNED, WARP_SIZE};
  if (lexer_accept(lexer, "(")) {
    bool to_signed = lexer_accept(lexer, ".s64"), casts = to_signed || lexer_accept(lexer, ".u64");
    PtxConstant inner = casts ? (PtxConstant){0} : expression(lexer, 0, depth + 1);
    lexer_expect(lexer, ")");
    return casts ? (PtxConstant){to_signed ? CONSTANT_SIGNED : CONSTANT_UNSIGNED, unary(lexer, depth + 1).bits} : inner;
  }
  if (lexer->token.kind != TOKEN_MARK || !strchr("+-!~", *lexer->token.text)) lexer_expected(lexer, "a number");
  char mark = *lexer_next(lexer).text;
  PtxConstant a = unary(lexer, depth + 1);
  if (mark == '!') return (PtxConstant){CONSTANT_SIGNED, !a.bits};
  if (mark == '~') return (PtxConstant){CONSTANT_UNSIGNED, ~a.bits};
  if (mark == '-') a.bits = !is_float(a) ? -a.bits : a.bits ^ 1ULL << (a.kind == CONSTANT_SINGLE ? 31 : 63);
  return a;
}

static PtxConstant binary(Lexer *lexer, const char *text, PtxConstant a, PtxConstant b) {
  bool floats = is_float(a) || is_float(b), is_signed = a.kind == CONSTANT_SIGNED && b.kind == CONSTANT_SIGNED;
  uint64_t x = a.bits, y = b.bits;
  double p = as_double(a), q = as_double(b);
  bool less = floats ? p < q : is_signed ? (int64_t)x < (int64_t)y : x < y, equal = floats ? p == q : x == y;
  PtxConstant result = {is_signed ? CONSTANT_SIGNED : CONSTANT_UNSIGNED, 0};
  if (!floats && !y && strchr("/%", *text)) lexer_fail(lexer, lexer->token.line, "division by zero");
  switch (text[0] << 8 | text[1]) {
  case '+' << 8: return floats ? from_double(p + q) : (PtxConstant){result.kind, x + y};
  case '-' << 8: return floats ? from_double(p - q) : (PtxConstant){result.kind, x - y};
  case '*' << 8: return floats ? from_double(p * q) : (PtxConstant){result.kind, x * y};
  case '/' << 8:
    if (floats) return from_double(p / q);
    return (PtxConstant){result.kind, !is_signed ? x / y : y == UINT64_MAX ? -x : (uint64_t)((int64_t)x / (int64_t)y)};
  case '<' << 8: return (PtxConstant){CONSTANT_SIGNED, less};
  case '>' << 8: return (PtxConstant){CONSTANT_SIGNED, !less && !equal};
  case '<' << 8 | '=': return (PtxConstant){CONSTANT_SIGNED, less || equal};
  case '>' << 8 | '=': return (PtxConstant){CONSTANT_SIGNED, !less};
  case '=' << 8 | '=': return (PtxConstant){CONSTANT_SIGNED, equal};
  case '!' << 8 | '=': return (PtxConstant){CONSTANT_SIGNED, !equal};
  case '&' << 8 | '&': result = (PtxConstant){CONSTANT_SIGNED, x && y}; break;
  case '|' << 8 | '|': result = (PtxConstant){CONSTANT_SIGNED, x || y}; break;
  case '<' << 8 | '<': result = (PtxConstant){a.kind, y < 64 ? x << y : 0}; break;
  case '>' << 8 | '>':
    result.kind = a.kind;
    result.bits = a.kind == CONSTANT_SIGNED ? (uint64_t)((int64_t)x >> LESSER(y, 63U)) : y < 64 ? x >> y : 0;
    break;
  case '%' << 8: result.bits = y ? x % y : 0; break;
  case '&' << 8: result.bits = x & y; break;
  case '|' << 8: result.bits = x | y; break;
  default: result.bits = x ^ y; break;
  }
  if (floats) lexer_fail(lexer, lexer->token.line, "'%s' needs integers", text);
  return result;
}

static PtxConstant expression(Lexer *lexer, int least_precedence, int depth) {
  PtxConstant value = unary(lexer, depth);
  while (lexer->token.kind == TOKEN_MARK && strchr("|&=!<>^+-*/%", *lexer->token.text)) {
    size_t o = 0;
    while (o < COUNT(operators) && strncmp(lexer->token.text, operators[o].text, strlen(operators[o].text)) != 0) o++;
    if (o == COUNT(operators) || operators[o].precedence < least_precedence) break;
    for (const char *c = operators[o].text; *c; c++) lexer_next(lexer);
    value = binary(lexer, operators[o].text, value, expression(lexer, operators[o].precedence + 1, depth + 1));
  }
  if (least_precedence || !lexer_accept(lexer, "?")) return value;
  PtxConstant chosen = expression(lexer, 0, depth + 1);
  lexer_expect(lexer, ":");
  PtxConstant other = expression(lexer, 0, depth + 1);
  return value.bits ? chosen : other;
}

PtxConstant ptx_constant(Lexer *lexer) { return expression(lexer, 0, 0); }

uint64_t ptx_count(Lexer *lexer, uint64_t most) {
  uint32_t line = lexer->token.line;
  // A bare number is not read as an expression, since it may be the one in `%r<8>`.
  PtxConstant constant = lexer->token.kind == TOKEN_NUMBER && *lexer->at == '>' ? literal(lexer) : ptx_constant(lexer);
  if (is_float(constant) || constant.bits > most) lexer_fail(lexer, line, "expected an integer from 0 to %lu", most);
  return constant.bits;
}

uint64_t ptx_constant_bits(PtxConstant constant, const PtxType *type) {
  if (type->kind == KIND_PREDICATE) return constant.bits ? ALL_LANES : 0;
  if (!is_float(constant) && type->kind != KIND_FLOAT) return constant.bits;
  if (type->bits == 64) return constant.kind == CONSTANT_DOUBLE ? constant.bits : BITS(uint64_t, as_double(constant));
  return constant.kind == CONSTANT_SINGLE ? constant.bits : BITS(uint32_t, (float)as_double(constant));
}
