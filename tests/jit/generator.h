// Random PTX kernels: divergent loops, irreducible flow, early exits, barriers, calls, shuffles, atomics, and addresses
// whose 32-bit parts wrap. Values lean towards the lane patterns that the JIT looks for.
//
//   k(.u64 input, .u64 output, .u32 a, .u32 b)
#pragma once
#include <stdint.h>

enum {
  GENERATED_INPUT_BYTES = 1 << 16,
  GENERATED_SLOTS = 16, // of 8 bytes, for each thread
  GENERATED_MOST_THREADS = 4096,
  GENERATED_COMMON_BYTES = 1 << 12, // after the slots; any thread may write there
  GENERATED_OUTPUT_BYTES = GENERATED_SLOTS * 8 * GENERATED_MOST_THREADS + GENERATED_COMMON_BYTES,
};

// With `races`, threads may store to one another's data. Release the text with free().
char *generate_kernel(uint64_t seed, bool races);
