// GPU descriptions: INI files of KEY = VALUE lines.
#pragma once
#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"

enum { GPU_FORMAT = 1, GPU_LARGEST_FILE = 64 * 1024 };
#define GPU_DEFAULT "h100"

// Sizes are in bytes, clocks in kilohertz and widths in bits.
typedef struct {
  uint64_t format;
  char name[64], product[256];
  uint64_t compute_capability; // 9.0 is 90
  uint64_t sm_count, clock, threads_per_sm, blocks_per_sm, registers_per_sm;
  uint64_t shared_per_sm, shared_per_block, shared_reserved;
  uint64_t l2_size, memory_size, memory_clock, memory_bus;
  uint64_t single_to_double_ratio;
} Gpu;

typedef LIST(Gpu) GpuList;

// `origin` names the text in messages.
bool gpu_parse(Gpu *gpu, const char *text, const char *origin, Error *error);
// The text of a built-in card, or of a file; NULL on failure.
const char *gpu_read(Arena *arena, const char *name_or_path, Error *error);
bool gpu_load(Gpu *gpu, const char *name_or_path, Error *error);
// Applies KEY=VALUE settings, one a line.
bool gpu_override(Gpu *gpu, const char *settings, Error *error);
// The built-in cards, oldest first.
bool gpu_list(Arena *arena, GpuList *list, Error *error);

// Whether the card accepts PTX for sm_NUMBER with this suffix.
bool gpu_runs(const Gpu *gpu, uint32_t number, char suffix);
