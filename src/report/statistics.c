#include "report/statistics.h"

#include <jansson.h>
#include <stdlib.h>

static int in_launch_order(const void *a, const void *b) {
  const Record *x = &((const JournalLaunch *)a)->record, *y = &((const JournalLaunch *)b)->record;
  if (x->process != y->process) return x->process < y->process ? -1 : 1;
  return (x->launch > y->launch) - (x->launch < y->launch);
}

static void write_value(FILE *stream, json_t *value) {
  json_dumpf(value ? value : json_null(), stream, JSON_ENCODE_ANY);
  json_decref(value);
}

// A launch at a time, so that a million of them need no tree in memory.
void statistics_write(FILE *stream, const char *card, Journal *journal) {
  if (journal->launches.count)
    qsort(journal->launches.items, journal->launches.count, sizeof(JournalLaunch), in_launch_order);
  fprintf(stream, "{\"format\": %d, \"gpu\": ", STATISTICS_FORMAT);
  write_value(stream, json_string(card));
  fputs(", \"kernels\": [", stream);
  int process = 0;
  EACH (launch, journal->launches) {
    const Record *r = &launch->record;
    bool first = launch == journal->launches.items;
    process += first || r->process != launch[-1].record.process;
    fputs(first ? "\n  " : ",\n  ", stream);
    write_value(stream, json_pack("{sI ss s[iii] s[iii] sI sI sI si si}", "launch", (json_int_t)r->launch, "name",
                                  launch->name, "grid", r->grid[0], r->grid[1], r->grid[2], "block", r->block[0],
                                  r->block[1], r->block[2], "warp_instructions", (json_int_t)r->warp_instructions,
                                  "thread_instructions", (json_int_t)r->thread_instructions, "compiled_blocks",
                                  (json_int_t)r->compiled_blocks, "device", r->device, "process", process));
  }
  fputs("]}\n", stream);
}
