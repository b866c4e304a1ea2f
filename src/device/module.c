#include <dlfcn.h>
#include <string.h>

#include "base/demangle.h"
#include "device/machine.h"

enum { WRAPPER_MAGIC = 0x466243b1, WRAPPER_PLAIN = 1, FUNCTION_SPACING = 16 };

// A variable on each device, as it was placed after so many resets. A managed one is the same on all.
typedef struct {
  const IrSymbol *symbol;
  struct {
    uint64_t address;
    uint32_t resets;
  } places[MOST_DEVICES];
} Variable;

static bool open_fatbin(const Module *module, Arena *arena, Fatbin *fatbin, Error *error) {
  const FatbinWrapper *wrapper = module->wrapper;
  if (!wrapper || wrapper->magic != WRAPPER_MAGIC)
    return error_set(error, ERROR_INPUT, "its fat binary is not one that nvcc made");
  if (wrapper->version != WRAPPER_PLAIN) return error_set(error, ERROR_UNSUPPORTED, FATBIN_SEPARATE);
  return fatbin_open(arena, (Bytes){wrapper->data, fatbin_room(wrapper->data)}, fatbin, error);
}

// The newest PTX that the card runs, and the oldest of all.
static const FatbinEntry *choose_entry(const Fatbin *fatbin, const Gpu *gpu, const FatbinEntry **oldest) {
  const FatbinEntry *best = NULL;
  *oldest = NULL;
  EACH (entry, fatbin->entries) {
    if (!entry->is_ptx) continue;
    if (!*oldest || entry->target.number < (*oldest)->target.number) *oldest = entry;
    if (!gpu_runs(gpu, entry->target.number, entry->target.suffix)) continue;
    if (!best || 2 * entry->target.number + (entry->target.suffix != 0) > 2 * best->target.number) best = entry;
  }
  return best;
}

bool module_suits(const Module *module, const Gpu *gpu, PtxTarget *refused) {
  Arena scratch = {0};
  Fatbin fatbin = {0};
  const FatbinEntry *oldest = NULL;
  bool suits = !open_fatbin(module, &scratch, &fatbin, &(Error){0}) || choose_entry(&fatbin, gpu, &oldest) || !oldest;
  if (!suits) *refused = oldest->target;
  arena_free(&scratch);
  return suits;
}

static bool open_module(Module *module, const Gpu *gpu, Error *error) {
  Fatbin fatbin = {0};
  if (!open_fatbin(module, &module->arena, &fatbin, error)) return false;
  const FatbinEntry *oldest, *entry = choose_entry(&fatbin, gpu, &oldest);
  uint32_t own = GREATER((uint32_t)gpu->compute_capability, 75U);
  if (!oldest) return error_set(error, ERROR_NO_IMAGE, "it has no PTX. " FATBIN_ADD_PTX, own);
  if (!entry)
    return error_set(error, ERROR_NO_IMAGE,
                     "its PTX is for sm_%2$u%3$.1s, which %4$s cannot run. Choose another card with --gpu. "
                     "Or: " FATBIN_ADD_PTX,
                     own, oldest->target.number, &oldest->target.suffix, gpu->name);
  module->contract = entry->contract;
  const char *text = fatbin_text(&module->arena, entry, error);
  PtxModule *ptx = NEW(&module->arena, PtxModule, 1);
  if (!text || !ptx_open(ptx, text, error)) return false;
  module->ptx = ptx;
  return true;
}

// Says what to do about an error, reports it, and keeps it.
static Error *fail(Machine *machine, Module *module, const char *kernel, Error *error) {
  Dl_info object = {0};
  dladdr(module->wrapper, &object);
  if (error->kind == ERROR_INPUT)
    error_append(error, ". The file seems damaged. " FATBIN_ADD_PTX,
                 GREATER((uint32_t)machine->gpu.compute_capability, 75U));
  if (error->kind == ERROR_UNSUPPORTED && error->line)
    error_append(error, ". `heddle inspect` lists all that is unsupported. If the program has a path for older cards, "
                        "build that with nvcc -arch=sm_75, or with CMake's -DCMAKE_CUDA_ARCHITECTURES=75.");
  error_prefix(error, "cannot load %s%s%s: ", kernel ? demangle(&module->arena, kernel) : "", kernel ? " from " : "",
               object.dli_fname ? object.dli_fname : "a module");
  machine_fail(machine, error);
  return memcpy(NEW(&module->arena, Error, 1), error, sizeof *error);
}

// With the module locked.
static ErrorKind require_open(Machine *machine, Module *module, const char *kernel) {
  Error error = {0};
  if (!module->ptx && !module->failure && !open_module(module, &machine->gpu, &error))
    module->failure = fail(machine, module, kernel, &error);
  return module->failure ? module->failure->kind : ERROR_NONE;
}

static bool load_kernel(Machine *machine, Kernel *kernel, Error *error) {
  Module *module = kernel->module;
  IrSymbol *symbol = ptx_find(module->ptx, kernel->name);
  if (!symbol || symbol->kind != SYMBOL_KERNEL || !symbol->defined)
    return error_set(error, ERROR_INPUT, "it is not in the PTX");
  const IrProgram *program = ptx_link(&module->arena, module->ptx, symbol, module->contract, error);
  if (!program) return false;
  if (program->code.architecture > machine->gpu.compute_capability)
    return error_set(error, ERROR_NO_IMAGE, "PTX line %u needs sm_%u, which %s is not. Choose another card with --gpu.",
                     program->code.architecture_line, program->code.architecture, machine->gpu.name);
  kernel->code = interp_decode(&module->arena, program);
  if (machine->jit) kernel->jit = jit_kernel_create(machine->jit, program);
  kernel->program = program;
  return true;
}

ErrorKind module_load_kernel(Machine *machine, Kernel *kernel) {
  if (kernel->program) return ERROR_NONE;
  Module *module = kernel->module;
  Error error = {0};
  pthread_mutex_lock(&module->lock);
  ErrorKind kind = require_open(machine, module, kernel->name);
  if (!kind && !kernel->program && !kernel->failure && !load_kernel(machine, kernel, &error))
    kernel->failure = fail(machine, module, kernel->name, &error);
  pthread_mutex_unlock(&module->lock);
  return kernel->failure ? kernel->failure->kind : kind;
}

// An address that an initialiser still needs.
typedef struct {
  char *host;
  const IrSymbol *target;
} Patch;
typedef LIST(Patch) Patches;

// Places a variable if it has no place yet. Gives 0 on failure.
static uint64_t place(Machine *machine, Module *module, const IrSymbol *symbol, uint32_t device, Patches *patches,
                      Error *error) {
  if (symbol->kind >= SYMBOL_FUNCTION)
    return ((uint64_t)symbol->line + 1) * FUNCTION_SPACING; // it is never called through
  if (symbol->unsupported || !symbol->defined)
    return error_set(error, ERROR_UNSUPPORTED, "%s",
                     symbol->unsupported ? symbol->unsupported : "an external variable is not supported");
  Variable *variable = map_find(&module->variables, (const void *)&symbol, sizeof(IrSymbol *));
  if (!variable) {
    variable = NEW(&module->arena, Variable, 1);
    variable->symbol = symbol;
    map_add(&module->variables, &module->arena, (const void *)&variable->symbol, sizeof(IrSymbol *), variable);
  }
  uint32_t resets = symbol->managed ? 0 : machine->devices[device].resets;
  typeof(*variable->places) *own = &variable->places[symbol->managed ? 0 : device];
  if (own->address && own->resets == resets) return own->address;
  Allocation allocation = {.size = GREATER(symbol->size, symbol->alignment),
                           .kind = symbol->managed ? MEMORY_MANAGED : MEMORY_DEVICE,
                           .device = device,
                           .variable = true};
  if (!memory_allocate(&machine->memory, &allocation, false))
    return error_set(error, ERROR_UNSUPPORTED, "there is no device memory left for %s", symbol->name);
  if (allocation.size <= MEMORY_LARGEST_REUSED) memset(allocation.host, 0, allocation.size);
  if (symbol->initial.count) memcpy(allocation.host, symbol->initial.items, symbol->initial.count);
  EACH (relocation, symbol->relocations)
    PUSH(&module->arena, *patches, {allocation.host + relocation->offset, relocation->target});
  *own = (typeof(*own)){allocation.address, resets};
  return own->address;
}

// With the module locked.
static ErrorKind address_of(Machine *machine, Module *module, const IrSymbol *symbol, uint32_t device,
                            uint64_t *address) {
  Error error = {0};
  Patches patches = {0};
  *address = place(machine, module, symbol, device, &patches, &error);
  for (uint32_t p = 0; *address && p < patches.count; p++) {
    uint64_t target = place(machine, module, patches.items[p].target, device, &patches, &error);
    UNALIGNED(uint64_t, patches.items[p].host) += target;
    if (!target) *address = 0;
  }
  return *address ? ERROR_NONE : fail(machine, module, NULL, &error)->kind;
}

ErrorKind module_resolve(Machine *machine, const Kernel *kernel, uint32_t device, uint64_t *addresses) {
  const IrProgram *program = kernel->program;
  ErrorKind kind = ERROR_NONE;
  if (!program->symbols.count) return kind;
  pthread_mutex_lock(&kernel->module->lock);
  for (uint32_t s = 0; !kind && s < program->symbols.count; s++)
    kind = address_of(machine, kernel->module, program->symbols.items[s], device, &addresses[s]);
  pthread_mutex_unlock(&kernel->module->lock);
  return kind;
}

ErrorKind module_variable(Machine *machine, Module *module, const char *name, uint32_t device, uint64_t *address,
                          uint64_t *size) {
  pthread_mutex_lock(&module->lock);
  ErrorKind kind = require_open(machine, module, NULL);
  const IrSymbol *symbol = kind ? NULL : ptx_find(module->ptx, name);
  *size = symbol && symbol->kind <= SYMBOL_CONSTANT ? symbol->size : 0;
  if (*size) kind = address_of(machine, module, symbol, device, address);
  pthread_mutex_unlock(&module->lock);
  return kind;
}
