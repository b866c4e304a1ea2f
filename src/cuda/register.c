// The calls that nvcc's host stubs make.
#include <string.h>

#include "cuda/api.h"

// What a host address stands for. A library that is loaded later may put something else at the same address.
typedef struct Registered {
  const void *key;
  Module *module;
  Kernel *kernel;
  const char *name;
  struct Registered *next_managed;
} Registered;

// The handle that the stubs keep.
typedef struct {
  Module module;
  Registered *managed;
} Handle;

typedef struct {
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
} Configuration;

// A launch's arguments may launch kernels of their own.
enum { DEEPEST_CONFIGURATION = 64 };
static _Thread_local Configuration configurations[DEEPEST_CONFIGURATION];
static _Thread_local uint32_t configuration_count;

// With the lock held.
static Registered *enter(Map *map, Registered registered) {
  Registered *own = map_find(map, (const void *)&registered.key, sizeof registered.key);
  bool known = own != NULL;
  if (!known) own = NEW(&runtime.arena, Registered, 1);
  *own = registered;
  if (!known) map_add(map, &runtime.arena, (const void *)&own->key, sizeof own->key, own);
  return own;
}

static Registered look_up(const Map *map, const void *key) {
  pthread_rwlock_rdlock(&runtime.lock);
  const Registered *own = map_find(map, (const void *)&key, sizeof key);
  Registered copy = own ? *own : (Registered){0};
  pthread_rwlock_unlock(&runtime.lock);
  return copy;
}

cudaError_t api_kernel(const void *function, Kernel **kernel) {
  TRY(api_enter());
  *kernel = look_up(&runtime.kernels, function).kernel;
  REQUIRE(*kernel, cudaErrorInvalidDeviceFunction);
  return api_result(api_error_for(module_load_kernel(MACHINE, *kernel)));
}

cudaError_t api_symbol(const void *symbol, uint64_t *address, uint64_t *size) {
  TRY(api_enter());
  Registered variable = look_up(&runtime.variables, symbol);
  REQUIRE(variable.module, cudaErrorInvalidSymbol);
  TRY(api_error_for(module_variable(MACHINE, variable.module, variable.name, this_thread.device, address, size)));
  return api_result(*size ? cudaSuccess : cudaErrorInvalidSymbol);
}

// NOLINTBEGIN(bugprone-reserved-identifier, misc-unused-parameters): the names and signatures are NVIDIA's
#pragma clang diagnostic ignored "-Wmissing-prototypes"
#pragma clang diagnostic ignored "-Wunused-parameter"

EXPORT Handle *__cudaRegisterFatBinary(const FatbinWrapper *wrapper) {
  pthread_rwlock_wrlock(&runtime.lock);
  Handle *handle = NEW(&runtime.arena, Handle, 1);
  handle->module = (Module){runtime.modules, wrapper, .lock = PTHREAD_MUTEX_INITIALIZER};
  runtime.modules = &handle->module;
  pthread_rwlock_unlock(&runtime.lock);
  return handle;
}

EXPORT void __cudaRegisterFatBinaryEnd(Handle *handle) {}

// What was loaded from the module stays, since its kernels may still be running.
EXPORT void __cudaUnregisterFatBinary(Handle *handle) { handle->module.has_kernels = false; }

EXPORT void __cudaRegisterFunction(Handle *handle, const void *function, const char *device_function,
                                   const char *name) {
  pthread_rwlock_wrlock(&runtime.lock);
  Kernel *kernel = NEW(&runtime.arena, Kernel, 1);
  kernel->module = &handle->module;
  kernel->name = name;
  handle->module.has_kernels = true;
  enter(&runtime.kernels, (Registered){function, .kernel = kernel});
  pthread_rwlock_unlock(&runtime.lock);
}

EXPORT void __cudaRegisterVar(Handle *handle, const void *variable, const char *device_address, const char *name) {
  pthread_rwlock_wrlock(&runtime.lock);
  enter(&runtime.variables, (Registered){variable, &handle->module, .name = name});
  pthread_rwlock_unlock(&runtime.lock);
}

// Host code reaches a managed variable through `*pointer`, and calls __cudaInitModule before it first does.
EXPORT void __cudaRegisterManagedVar(Handle *handle, void **pointer, const char *device_address, const char *name) {
  pthread_rwlock_wrlock(&runtime.lock);
  handle->managed =
      enter(&runtime.variables, (Registered){(void *)pointer, &handle->module, NULL, name, handle->managed});
  pthread_rwlock_unlock(&runtime.lock);
}

EXPORT char __cudaInitModule(Handle *handle) {
  for (const Registered *managed = handle->managed; managed; managed = managed->next_managed) {
    uint64_t address, size;
    if (api_start() || module_variable(MACHINE, managed->module, managed->name, 0, &address, &size) || !size)
      return false;
    *(void **)managed->key = (void *)address;
    pthread_rwlock_wrlock(&runtime.lock);
    enter(&runtime.variables, (Registered){(void *)address, managed->module, .name = managed->name});
    pthread_rwlock_unlock(&runtime.lock);
  }
  return true;
}

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  if (configuration_count == DEEPEST_CONFIGURATION)
    return api_refuse("nesting launches more than 64 deep in their arguments");
  configurations[configuration_count++] = (Configuration){grid, block, shared, stream};
  return 0;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream) {
  REQUIRE(configuration_count, cudaErrorMissingConfiguration);
  const Configuration *top = &configurations[--configuration_count];
  *grid = top->grid;
  *block = top->block;
  *shared = top->shared;
  *stream = top->stream;
  return cudaSuccess;
}

// A kernel's handle is its host function, which every call that takes one already accepts.
EXPORT cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *function) {
  REQUIRE_VALUE(kernel);
  REQUIRE(look_up(&runtime.kernels, function).kernel, cudaErrorInvalidDeviceFunction);
  *kernel = (cudaKernel_t)function;
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier, misc-unused-parameters)

cudaError_t cudaGetKernel(cudaKernel_t *kernel, const void *function) { return __cudaGetKernel(kernel, function); }
