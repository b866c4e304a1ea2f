// A memory instruction while it is being printed.
#pragma once
#include "jit/emit.h"

typedef struct {
  Emitter *emitter;
  const IrInstruction *instruction;
  const PlanSite *site;
  Layout layout;
  Mode space;
  uint32_t size, count, bytes, width; // width is the register's, in bits
  IrClass class;
  bool uniform; // a load's results
} Access;

// As C text: the host address of the run of `width` that starts at `lane`, and every lane's offset from `host`.
const char *access_run_start(const Access *access, uint32_t lane, uint32_t width);
const char *access_offsets(const Access *access);

void emit_prefetch(const Access *access);
