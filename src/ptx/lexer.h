// PTX tokens (PTX ISA 4), one of lookahead. A syntax error fills `error` and jumps to `escape`.
#pragma once
#include <setjmp.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum {
  TOKEN_END,
  TOKEN_NAME,      // with any dotted parts: `ld.global.f32`, `%tid.x`
  TOKEN_DIRECTIVE, // `.reg`
  TOKEN_NUMBER,
  TOKEN_STRING, // with its quotes
  TOKEN_MARK,   // one character of punctuation
} TokenKind;

typedef struct {
  TokenKind kind;
  uint32_t line, length;
  const char *text;
} Token;

typedef struct {
  const char *at; // in text that ends with a NUL
  uint32_t line;
  Token token;
  Error *error;
  jmp_buf escape;
} Lexer;

// For printing a token with "%.*s".
#define TOKEN_TEXT(token) (int)LESSER((token).length, 200U), (token).text

// Moves on, and returns the token that was current.
Token lexer_next(Lexer *lexer);
// Moves past the `}` that closes the current `{`, much faster than by tokens.
void lexer_skip_braces(Lexer *lexer);
// Moves past the next `;`.
void lexer_skip_statement(Lexer *lexer);
// Moves past the tokens on the given line.
void lexer_skip_line(Lexer *lexer, uint32_t line);

[[noreturn, gnu::format(printf, 3, 4)]] void lexer_fail(Lexer *lexer, uint32_t line, const char *format, ...);
// Fails with "expected WHAT, found ...".
[[noreturn]] void lexer_expected(Lexer *lexer, const char *what);

static inline bool token_is(Token token, const char *text) {
  return token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}
static inline bool lexer_accept(Lexer *lexer, const char *text) {
  if (!token_is(lexer->token, text)) return false;
  lexer_next(lexer);
  return true;
}
static inline void lexer_expect(Lexer *lexer, const char *text) {
  if (!lexer_accept(lexer, text)) lexer_expected(lexer, text);
}
Token lexer_name(Lexer *lexer);
