#include "cuda/api.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

Runtime runtime = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_RWLOCK_INITIALIZER};
_Thread_local ThreadState this_thread;

cudaError_t api_error_for(ErrorKind kind) {
  static const cudaError_t errors[] = {
      [ERROR_NONE] = cudaSuccess,
      [ERROR_INPUT] = cudaErrorInvalidPtx,
      [ERROR_UNSUPPORTED] = cudaErrorNotSupported,
      [ERROR_NO_IMAGE] = cudaErrorNoKernelImageForDevice,
      [ERROR_ADDRESS] = cudaErrorIllegalAddress,
      [ERROR_MISALIGNED] = cudaErrorMisalignedAddress,
      [ERROR_ADDRESS_SPACE] = cudaErrorInvalidAddressSpace,
      [ERROR_INSTRUCTION] = cudaErrorIllegalInstruction,
      [ERROR_RETURN] = cudaErrorInvalidPc,
      [ERROR_TRAP] = cudaErrorLaunchFailure,
      [ERROR_ASSERT] = cudaErrorAssert,
      [ERROR_TIMEOUT] = cudaErrorLaunchTimeout,
  };
  return errors[kind];
}

static void import_settings(void) { settings_import(&MACHINE->settings); }

static void require_settings(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, import_settings);
}

void api_fail(const Error *error) {
  require_settings();
  machine_fail(MACHINE, error);
}

cudaError_t api_refuse(const char *what) {
  pthread_rwlock_wrlock(&runtime.lock);
  bool first = !map_find(&runtime.refused, what, strlen(what));
  if (first) map_add(&runtime.refused, &runtime.arena, what, strlen(what), &runtime);
  pthread_rwlock_unlock(&runtime.lock);
  Error error;
  error_set(&error, ERROR_UNSUPPORTED, "%s is not supported", what);
  if (first) api_fail(&error);
  return api_result(cudaErrorNotSupported);
}

// The threads and their locks did not come along.
static void on_fork(void) { runtime.forked = true; }

static void start(void) {
  require_settings();
  Error error = {0};
  pthread_rwlock_rdlock(&runtime.lock);
  const Module *modules = runtime.modules;
  pthread_rwlock_unlock(&runtime.lock);
  pthread_atfork(NULL, NULL, on_fork);
  runtime.started = machine_start(MACHINE, modules, &error);
  if (runtime.started) return;
  machine_fail(MACHINE, &error);
  runtime.start_error = cudaErrorInitializationError;
}

cudaError_t api_start(void) {
  if (runtime.forked) return cudaErrorInitializationError;
  pthread_once(&runtime.once, start);
  return runtime.start_error;
}

cudaError_t api_enter(void) {
  cudaError_t error = api_start();
  return error ? error : runtime.devices[this_thread.device].sticky;
}

cudaError_t api_synchronized(uint32_t device) {
  printed_flush(&MACHINE->printed);
  ErrorKind fault = MACHINE->devices[device].fault;
  if (fault) runtime.devices[device].sticky = api_error_for(fault);
  return api_result(api_error_for(fault));
}

static struct CUstream_st *implicit_stream(struct CUstream_st **slot, bool legacy) {
  struct CUstream_st *stream = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  if (stream) return stream;
  pthread_rwlock_wrlock(&runtime.lock);
  stream = *slot ? *slot : NEW(&runtime.arena, struct CUstream_st, 1);
  if (!*slot)
    *stream = (struct CUstream_st){{this_thread.device, !legacy, legacy}, STREAM_MAGIC, .id = ++runtime.stream_ids};
  __atomic_store_n(slot, stream, __ATOMIC_RELEASE);
  pthread_rwlock_unlock(&runtime.lock);
  return stream;
}

cudaError_t api_stream(cudaStream_t handle, cudaStream_t default_stream, struct CUstream_st **stream) {
  cudaError_t error = api_start();
  if (error) return error;
  if (!handle) handle = default_stream;
  if (handle == cudaStreamLegacy) handle = implicit_stream(&runtime.devices[this_thread.device].legacy, true);
  if (handle == cudaStreamPerThread) handle = implicit_stream(&this_thread.streams[this_thread.device], false);
  *stream = handle;
  return handle->magic == STREAM_MAGIC ? runtime.devices[handle->stream.device].sticky : cudaErrorInvalidResourceHandle;
}

// It runs after the program's own destructors, which may still use CUDA.
__attribute__((destructor)) static void at_exit(void) {
  if (runtime.forked) return;
  if (runtime.started) machine_stop(MACHINE);
  if (!MACHINE->failed) return;
  fflush(NULL);
  _exit(EXIT_HEDDLE);
}
