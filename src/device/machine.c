#include "device/machine.h"

#include <unistd.h>

#include "base/clock.h"
#include "device/launch.h"
#include "report/journal.h"

enum { DEFAULT_STACK = 1024, WATCH_INTERVAL_MICROSECONDS = 10000, EXIT_GRACE_SECONDS = 2 };

static bool runs_all(const Gpu *gpu, const Module *modules, PtxTarget *refused) {
  for (const Module *module = modules; module; module = module->next)
    if (module->has_kernels && !module_suits(module, gpu, refused)) return false;
  return true;
}

// A card that was named is never swapped.
static bool choose_card(Machine *machine, const Module *modules, Error *error) {
  const Settings *settings = &machine->settings;
  const char *overrides = settings->overrides ? settings->overrides : "";
  Gpu *gpu = &machine->gpu;
  bool loaded =
      settings->description ? gpu_parse(gpu, settings->description, "--gpu", error) : gpu_load(gpu, GPU_DEFAULT, error);
  if (!loaded || !gpu_override(gpu, overrides, error)) return false;
  PtxTarget refused, other;
  if (settings->description || runs_all(gpu, modules, &refused)) return true;
  Arena scratch = {0};
  GpuList cards;
  loaded = gpu_list(&scratch, &cards, error);
  for (uint32_t c = 0; loaded && c < cards.count; c++) {
    if (!gpu_override(&cards.items[c], overrides, &(Error){0}) || !runs_all(&cards.items[c], modules, &other)) continue;
    notice("%s cannot run this program's PTX for sm_%u%.1s, so the card is %s", gpu->name, refused.number,
           &refused.suffix, cards.items[c].name);
    *gpu = cards.items[c];
    break;
  }
  arena_free(&scratch);
  return loaded;
}

static void stop_if_late(Operation *operation, void *machine) {
  uint64_t began_at = operation->began_at;
  if (began_at && clock_nanoseconds() - began_at > ((Machine *)machine)->settings.timeout) launch_stop(operation, true);
}

static void *watch(void *context) {
  Machine *machine = context;
  for (;;) {
    usleep(WATCH_INTERVAL_MICROSECONDS);
    queue_visit(&machine->queue, stop_if_late, machine);
  }
  return NULL;
}

bool machine_start(Machine *machine, const Module *modules, Error *error) {
  const Settings *settings = &machine->settings;
  if (!choose_card(machine, modules, error) ||
      !memory_start(&machine->memory, machine->gpu.memory_size, (uint32_t)settings->devices, error))
    return false;
  queue_start(&machine->queue, (uint32_t)settings->threads, worker_main, worker_host_main, machine);
  machine->printed = PRINTED_EMPTY;
  if (settings->engine != ENGINE_INTERPRETER) machine->jit = jit_create(settings->engine == ENGINE_JIT);
  for (uint32_t d = 0; d < settings->devices; d++) machine->devices[d] = (Device){.stack_size = DEFAULT_STACK};
  if (settings->counts) journal_write(settings->journal, (Record){RECORD_CARD}, machine->gpu.name);
  return !settings->timeout || queue_start_thread(watch, machine) ||
         error_set(error, ERROR_UNSUPPORTED, "cannot start a thread; raise `ulimit -u`");
}

void machine_fail(Machine *machine, const Error *error) {
  notice("%s", error->message);
  if (!atomic_exchange(&machine->failed, true)) journal_write(machine->settings.journal, (Record){RECORD_FAILURE}, "");
}

static void unmap_when_idle(Machine *machine, struct Chunk *chunks) {
  if (chunks) queue_wait_device(&machine->queue, QUEUE_EVERY_DEVICE);
  memory_unmap(chunks);
}

void machine_free(Machine *machine, uint64_t address) {
  queue_wait_device(&machine->queue, QUEUE_EVERY_DEVICE);
  unmap_when_idle(machine, memory_free(&machine->memory, address));
}

void machine_reset(Machine *machine, uint32_t index) {
  Device *device = &machine->devices[index];
  queue_wait_device(&machine->queue, index);
  printed_flush(&machine->printed);
  unmap_when_idle(machine, memory_free_device(&machine->memory, index));
  device->resets++;
  device->fault = ERROR_NONE;
  device->stack_size = DEFAULT_STACK;
}

static void stop_now(Operation *operation, [[maybe_unused]] void *context) { launch_stop(operation, false); }

// A GPU abandons the work at once. Waiting lets a fault be reported, and the statistics be whole.
void machine_stop(Machine *machine) {
  machine->exiting = true;
  uint64_t deadline = clock_nanoseconds() + (uint64_t)EXIT_GRACE_SECONDS * SECOND;
  while (queue_visit(&machine->queue, NULL, NULL) && (machine->settings.counts || clock_nanoseconds() < deadline))
    usleep(100);
  if (queue_visit(&machine->queue, stop_now, NULL)) notice("the program ended without waiting for its kernels");
  if (machine->printed.size)
    notice("the program ended without synchronising, so its device printf output is lost, as it is on a GPU");
}
