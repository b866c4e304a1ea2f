// Modules, kernels and variables. Registering costs nothing: PTX is decompressed on a module's first use, and a kernel
// is parsed on its own first use. It is thread-safe.
#pragma once
#include "device/memory.h"
#include "gpu/gpu.h"
#include "interp/interp.h"
#include "jit/jit.h"
#include "ptx/fatbin.h"

struct Machine;

typedef struct Module {
  struct Module *next;
  const FatbinWrapper *wrapper;
  bool has_kernels; // false again once its library has been unloaded
  // The rest is zero at first.
  pthread_mutex_t lock;
  Arena arena;
  bool contract;
  PtxModule *ptx;
  Error *failure; // why it could not be opened
  Map variables;  // by symbol
} Module;

typedef struct {
  Module *module;
  const char *name;
  uint32_t dynamic_shared_limit; // 0 for the default
  // The rest is zero at first.
  _Atomic(const IrProgram *) program;
  const InterpCode *code;
  JitKernel *jit;
  Error *failure;
  _Atomic uint64_t unreported; // nanoseconds of interpreting that the JIT has not been told of
} Kernel;

// Whether the card can run the module, or it has no PTX at all. If not, gives the oldest PTX that it has.
bool module_suits(const Module *module, const Gpu *gpu, PtxTarget *refused);

// These report their own failures to the user, once, and return the kind.
ErrorKind module_load_kernel(struct Machine *machine, Kernel *kernel);
// The addresses of a loaded kernel's symbols.
ErrorKind module_resolve(struct Machine *machine, const Kernel *kernel, uint32_t device, uint64_t *addresses);
// Gives a size of 0 where there is no such variable.
ErrorKind module_variable(struct Machine *machine, Module *module, const char *name, uint32_t device, uint64_t *address,
                          uint64_t *size);
