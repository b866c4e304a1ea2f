// heddle gpus
#include <string.h>

#include "cli/cli.h"
#include "gpu/gpu.h"

static int list(Arena *arena) {
  Error error;
  GpuList cards;
  if (!gpu_list(arena, &cards, &error)) return cli_fail(&error);
  printf("%-10s %-26s %10s %5s %10s\n", "name", "product", "capability", "SMs", "memory");
  EACH (gpu, cards)
    printf("%-10s %-26s %8lu.%lu %5lu %6.1f GiB%s\n", gpu->name, gpu->product, gpu->compute_capability / 10,
           gpu->compute_capability % 10, gpu->sm_count, (double)gpu->memory_size / (1 << 30),
           strcmp(gpu->name, GPU_DEFAULT) == 0 ? "  (default)" : "");
  return 0;
}

int command_gpus(Arena *arena, int count, char **arguments) {
  if (count == 0) return list(arena);
  Error error;
  error_set(&error, ERROR_INPUT, "usage: heddle gpus [NAME]");
  const char *text = count == 1 ? gpu_read(arena, arguments[0], &error) : NULL;
  if (!text || !gpu_parse(&(Gpu){0}, text, arguments[0], &error)) return cli_fail(&error);
  fputs(text, stdout);
  return 0;
}
