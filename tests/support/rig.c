#include "support/rig.h"

#include <unistd.h>

#include "report/journal.h"

// A machine's threads never end, so there is one of each kind.
static Machine *machine_for(RigKind kind) {
  static Machine machines[ENGINE_JIT + 1][2];
  Machine *machine = &machines[kind.engine][kind.counts];
  Error error;
  if (machine->settings.threads) return machine;
  machine->settings =
      (Settings){.journal = journal_create(&test_arena, &error), 1, 1, kind.engine, .counts = kind.counts};
  if (!machine_start(machine, NULL, &error)) fail_msg("%s", error.message);
  return machine;
}

Rig *rig_open(RigKind kind, const char *text) {
  Rig *rig = NEW(&test_arena, Rig, 1);
  *rig = (Rig){machine_for(kind),
               NEW(&test_arena, Stream, 1),
               {.lock = PTHREAD_MUTEX_INITIALIZER, .contract = true, NEW(&test_arena, PtxModule, 1)},
               {&rig->module, "k"}};
  Error error;
  if (!ptx_open(rig->module.ptx, text, &error)) fail_msg("%s", error.message);
  assert_int_equal(module_load_kernel(rig->machine, &rig->kernel), ERROR_NONE);
  return rig;
}

void rig_close(Rig *rig) {
  machine_reset(rig->machine, 0);
  if (rig->kernel.jit) jit_kernel_destroy(rig->kernel.jit);
  ptx_close(rig->module.ptx);
  arena_free(&rig->module.arena);
}

Allocation rig_buffer(Rig *rig, const void *data, size_t size) {
  Allocation allocation = {.size = size};
  assert_true(memory_allocate(&rig->machine->memory, &allocation, false));
  if (data) memcpy(allocation.host, data, size);
  else memset(allocation.host, 0, size);
  return allocation;
}

RigResult rig_launch(Rig *rig, LaunchShape shape, const uint64_t *arguments) {
  enum { MOST_ARGUMENTS = 16 };
  Machine *machine = rig->machine;
  void *pointers[MOST_ARGUMENTS];
  for (uint32_t a = 0; a < ((const IrProgram *)rig->kernel.program)->kernel->parameters.count; a++)
    pointers[a] = (void *)&arguments[a];
  assert_int_equal(truncate(machine->settings.journal, 0), 0);
  assert_int_equal(launch_submit(machine, &rig->kernel, &shape, pointers, rig->stream), ERROR_NONE);
  queue_wait_device(&machine->queue, 0);
  RigResult result = {atomic_exchange(&machine->devices[0].fault, ERROR_NONE)};
  Journal journal;
  assert_true(journal_read(&test_arena, machine->settings.journal, &journal, &(Error){0}));
  EACH (launch, journal.launches)
    result = (RigResult){result.fault, launch->record.warp_instructions, launch->record.thread_instructions,
                         launch->record.compiled_blocks};
  return result;
}
