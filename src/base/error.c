#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_INTO(buffer, size)                                                                                      \
  do {                                                                                                                 \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    vsnprintf(buffer, size, format, arguments);                                                                        \
    va_end(arguments);                                                                                                 \
  } while (0)

bool error_set(Error *error, ErrorKind kind, const char *format, ...) {
  error->kind = kind;
  error->line = 0;
  FORMAT_INTO(error->message, sizeof error->message);
  return false;
}

bool error_append(Error *error, const char *format, ...) {
  size_t length = strlen(error->message);
  FORMAT_INTO(error->message + length, sizeof error->message - length);
  return false;
}

bool error_prefix(Error *error, const char *format, ...) {
  Error old = *error;
  FORMAT_INTO(error->message, sizeof error->message);
  return error_append(error, "%s", old.message);
}

void notice(const char *format, ...) {
  char text[2 * sizeof(Error)] = "heddle: ";
  size_t length = strlen(text);
  FORMAT_INTO(text + length, sizeof text - length - 1);
  length = strlen(text);
  // Names and paths come from the user's files, and must not drive the terminal.
  for (size_t i = 0; i < length; i++)
    if ((unsigned char)text[i] < ' ' && text[i] != '\n') text[i] = '?';
  text[length] = '\n';
  (void)!write(STDERR_FILENO, text, length + 1);
}
