// A stand-in for libcuda.so.1. Without it, a call that Heddle cannot take would go to a real GPU, or find none, and the
// simulator would be skipped in silence.
#include "cuda/entries.h"

#define ENTRY(name)                                                                                                    \
  __attribute__((visibility("default"))) int name(void);                                                               \
  int name(void) { return heddle_refuse_driver(#name, __builtin_return_address(0)); }
#include "driver_entries.inc"
