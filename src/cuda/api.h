// What the entry points of the CUDA runtime share. They check arguments and translate; device/ does the work.
//
// The files named stream_*.c hold the calls that have a per-thread default stream form. They are compiled twice.
#pragma once
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include "device/launch.h"

#define EXPORT __attribute__((visibility("default")))

// The program's live streams and events are kept in a list, as a real runtime keeps them, so that a leak checker in the
// program does not report those that it never destroys.
typedef struct Live {
  struct Live *prev, *next;
} Live;

struct CUstream_st {
  Stream stream;
  uint32_t magic, flags;
  int priority;
  uint64_t id;
  Live live;
};

struct CUevent_st {
  uint32_t magic, flags, device;
  Operation *marker; // its latest record
  Live live;
};

enum { STREAM_MAGIC = 0x5354524d, EVENT_MAGIC = 0x45564e54, LIMIT_COUNT = cudaLimitPersistingL2CacheSize + 1 };

// What a device remembers only to give back.
typedef struct {
  _Atomic cudaError_t sticky; // its fault, once a call has waited long enough to see it
  unsigned flags;
  enum cudaFuncCache cache;
  size_t limits[LIMIT_COUNT];
  struct CUstream_st *legacy;
} DeviceState;

// The process's one global.
typedef struct {
  Machine machine;
  pthread_once_t once;
  cudaError_t start_error;
  atomic_bool started, forked;
  DeviceState devices[MOST_DEVICES];
  _Atomic uint64_t stream_ids;
  // What the program's host stubs have registered.
  pthread_rwlock_t lock;
  Arena arena;
  Module *modules;
  Live *live;
  Map kernels, variables, refused;
} Runtime;
extern Runtime runtime;
#define MACHINE (&runtime.machine)
#define QUEUE (&runtime.machine.queue)

typedef struct {
  uint32_t device;
  cudaError_t last_error;
  struct CUstream_st *streams[MOST_DEVICES];
} ThreadState;
extern _Thread_local ThreadState this_thread;

// Makes a failure the thread's last error, and returns it.
static inline cudaError_t api_result(cudaError_t error) {
  if (error != cudaSuccess && error != cudaErrorNotReady) this_thread.last_error = error;
  return error;
}
#define TRY(call)                                                                                                      \
  do {                                                                                                                 \
    cudaError_t tried_ = (call);                                                                                       \
    if (tried_ != cudaSuccess) return api_result(tried_);                                                              \
  } while (0)
#define REQUIRE(condition, error) TRY((condition) ? cudaSuccess : (error))
#define REQUIRE_VALUE(condition) REQUIRE(condition, cudaErrorInvalidValue)

// Starts the machine on the first call. api_enter also fails where the current device has a sticky error.
cudaError_t api_start(void);
cudaError_t api_enter(void);
// After a wait: writes out device printf, and makes any fault sticky.
cudaError_t api_synchronized(uint32_t device);
cudaError_t api_error_for(ErrorKind kind);
// Reports, once for each `what`, that something is not supported. The text must be a literal.
cudaError_t api_refuse(const char *what);
// Reports that Heddle cannot go on, whether or not the machine has started.
void api_fail(const Error *error);
static inline bool api_is_device(int device) { return device >= 0 && (uint64_t)device < MACHINE->settings.devices; }

// Enters, and finds the stream for a handle.
cudaError_t api_stream(cudaStream_t handle, cudaStream_t default_stream, struct CUstream_st **stream);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define DEFAULT_STREAM cudaStreamPerThread
#else
#define DEFAULT_STREAM cudaStreamLegacy
#endif
#define ENTER_STREAM(handle)                                                                                           \
  struct CUstream_st *own;                                                                                             \
  TRY(api_stream(handle, DEFAULT_STREAM, &own))
static inline bool api_is_event(cudaEvent_t event) { return event && event->magic == EVENT_MAGIC; }

// register.c: these enter too.
cudaError_t api_kernel(const void *function, Kernel **kernel);
cudaError_t api_symbol(const void *symbol, uint64_t *address, uint64_t *size);

// memory.c
cudaError_t api_require_managed(const void *pointer, size_t size);

// copy.c
typedef struct {
  const void *pointer;
  size_t pitch;
} Plane;
cudaError_t api_copy(struct CUstream_st *stream, Plane to, Plane from, size_t width, size_t height,
                     enum cudaMemcpyKind kind, bool waits);
cudaError_t api_copy_symbol(struct CUstream_st *stream, const void *symbol, size_t offset, const void *other,
                            size_t size, enum cudaMemcpyKind kind, bool to_symbol, bool waits);
cudaError_t api_fill(struct CUstream_st *stream, Plane to, int value, size_t width, size_t height, bool waits);

// kernel.c
cudaError_t api_launch(struct CUstream_st *stream, const void *function, dim3 grid, dim3 block, void **arguments,
                       size_t shared);
