// The one error type, and the one way of speaking to the user.
#pragma once
#include <stdint.h>

// The exit status of a run in which Heddle itself failed.
enum { EXIT_HEDDLE = 125 };

typedef enum {
  ERROR_NONE,
  // Heddle could not do the work.
  ERROR_INPUT,       // a damaged or unreadable file, or bad usage
  ERROR_UNSUPPORTED, // valid, but not implemented or past a stated limit
  ERROR_NO_IMAGE,    // no PTX that the card can run
  // The simulated program did what a GPU also refuses.
  ERROR_ADDRESS,
  ERROR_MISALIGNED,
  ERROR_ADDRESS_SPACE,
  ERROR_INSTRUCTION,
  ERROR_RETURN,
  ERROR_TRAP,
  ERROR_ASSERT,
  ERROR_TIMEOUT,
} ErrorKind;

typedef struct {
  ErrorKind kind;
  uint32_t line; // in the input that caused it, or 0; the message names it too
  char message[4096];
} Error;

// Fills `error` and returns false, so that a caller can `return error_set(...)`.
[[gnu::format(printf, 3, 4)]] bool error_set(Error *error, ErrorKind kind, const char *format, ...);
// Adds to the end, or to the start, of the message. Both return false.
[[gnu::format(printf, 2, 3)]] bool error_append(Error *error, const char *format, ...);
[[gnu::format(printf, 2, 3)]] bool error_prefix(Error *error, const char *format, ...);

// Writes "heddle: ..." and a newline to standard error, unbuffered and in one piece.
[[gnu::format(printf, 1, 2)]] void notice(const char *format, ...);
