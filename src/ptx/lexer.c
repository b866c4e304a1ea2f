#include "ptx/lexer.h"

#include <stdarg.h>
#include <stdio.h>

void lexer_fail(Lexer *lexer, uint32_t line, const char *format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  error_set(lexer->error, ERROR_INPUT, "PTX line %u: %s", line, text);
  lexer->error->line = line;
  longjmp(lexer->escape, 1);
}

void lexer_expected(Lexer *lexer, const char *what) {
  Token found = lexer->token;
  if (found.kind == TOKEN_END) lexer_fail(lexer, found.line, "expected %s, found the end of the text", what);
  lexer_fail(lexer, found.line, "expected %s, found '%.*s'", what, TOKEN_TEXT(found));
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_word(char c) { return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$'; }

// `at` is at a slash. Returns the end of the comment there, or `at` if there is none.
static const char *past_comment(Lexer *lexer, const char *at) {
  if (at[1] == '/') return strchrnul(at, '\n');
  if (at[1] != '*') return at;
  const char *end = strstr(at + 2, "*/");
  if (!end) lexer_fail(lexer, lexer->line, "this comment never ends");
  for (; at < end; at++) lexer->line += *at == '\n';
  return end + 2;
}

static const char *past_string(Lexer *lexer, const char *at) {
  for (at++; *at != '"'; at += *at == '\\' && at[1] ? 2 : 1)
    if (!*at || *at == '\n') lexer_fail(lexer, lexer->line, "this string never ends");
  return at + 1;
}

static const char *past_space(Lexer *lexer, const char *at) {
  for (;;) {
    while (*at == ' ' || (*at >= '\t' && *at <= '\r')) lexer->line += *at++ == '\n';
    const char *after = *at == '/' ? past_comment(lexer, at) : at;
    if (after == at) return at;
    at = after;
  }
}

static const char *past_word(const char *at, bool dotted) {
  for (at++;; at++) {
    while (is_word(*at)) at++;
    if (at[0] == ':' && at[1] == ':' && is_word(at[2])) at++;
    else if (!dotted || at[0] != '.' || !is_word(at[1])) return at;
  }
}

static const char *past_number(const char *start) {
  bool decimal = !(start[0] == '0' && is_word(start[1]) && !is_digit(start[1]) && (start[1] | 32) != 'e');
  const char *at = start + 1;
  while (is_word(*at) || *at == '.' || (decimal && (*at == '-' || *at == '+') && (at[-1] | 32) == 'e')) at++;
  return at;
}

Token lexer_next(Lexer *lexer) {
  Token old = lexer->token;
  const char *start = past_space(lexer, lexer->at), *end = start + 1;
  TokenKind kind = TOKEN_MARK;
  if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
    kind = TOKEN_NUMBER;
    end = past_number(start);
  } else if (is_word(*start) || ((*start == '%' || *start == '.') && is_word(start[1]))) {
    kind = *start == '.' ? TOKEN_DIRECTIVE : TOKEN_NAME;
    end = past_word(start, kind == TOKEN_NAME);
  } else if (*start == '"') {
    kind = TOKEN_STRING;
    end = past_string(lexer, start);
  } else if (!*start) {
    kind = TOKEN_END;
    end = start;
  } else if (*start < ' ' || *start > '~') {
    lexer_fail(lexer, lexer->line, "a stray byte 0x%02x", (unsigned char)*start);
  }
  lexer->token = (Token){kind, lexer->line, (uint32_t)(end - start), start};
  lexer->at = end;
  return old;
}

void lexer_skip_braces(Lexer *lexer) {
  uint32_t opened = lexer->token.line;
  const char *at = lexer->at;
  for (size_t depth = 1; depth;) {
    at += strcspn(at, "{}\n/\"");
    if (!*at) lexer_fail(lexer, opened, "this '{' is never closed");
    const char *after = *at == '"' ? past_string(lexer, at) : *at == '/' ? past_comment(lexer, at) : at;
    lexer->line += *at == '\n';
    depth += *at == '{';
    depth -= *at == '}';
    at = GREATER(after, at + 1);
  }
  lexer->at = at;
  lexer_next(lexer);
}

void lexer_skip_statement(Lexer *lexer) {
  while (!lexer_accept(lexer, ";"))
    if (lexer_next(lexer).kind == TOKEN_END) lexer_expected(lexer, ";");
}

void lexer_skip_line(Lexer *lexer, uint32_t line) {
  while (lexer->token.line == line && lexer->token.kind != TOKEN_END) lexer_next(lexer);
}

Token lexer_name(Lexer *lexer) {
  if (lexer->token.kind != TOKEN_NAME) lexer_expected(lexer, "a name");
  return lexer_next(lexer);
}
