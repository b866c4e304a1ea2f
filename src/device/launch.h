// Kernel launches: checking one, and what happens when it ends.
#pragma once
#include "device/machine.h"

typedef struct {
  uint32_t grid[3], block[3];
  uint64_t dynamic_shared;
} LaunchShape;

// A launch in a stream. Its pieces are its blocks, in launch order.
typedef struct {
  Operation operation;
  Launch launch;
  Machine *machine;
  Kernel *kernel;
  uint64_t number;
  _Atomic uint64_t warp_instructions, thread_instructions, compiled_blocks;
  atomic_bool late, reported;
  alignas(uint64_t) char parameters[];
} KernelRun;

enum { LAUNCH_DEFAULT_SHARED = 48 * 1024, LAUNCH_LARGEST_GRID_YZ = 65535, LAUNCH_LARGEST_BLOCK_Z = 64 };

typedef enum { SHAPE_VALID, SHAPE_IMPOSSIBLE, SHAPE_UNSUITABLE } ShapeVerdict; // for any kernel, or for this one
// Tells the user what is wrong with a shape. The kernel must be loaded.
ShapeVerdict launch_check(const Kernel *kernel, const LaunchShape *shape);
uint32_t launch_dynamic_shared_limit(const Kernel *kernel);
// How many such blocks fit one multiprocessor, by threads and shared memory.
uint32_t launch_resident_blocks(const Gpu *gpu, const Kernel *kernel, uint32_t threads, uint64_t dynamic_shared);

// `arguments` has a pointer to each of the kernel's parameters.
ErrorKind launch_submit(Machine *machine, Kernel *kernel, const LaunchShape *shape, void *const *arguments,
                        Stream *stream);
// Makes a launch end as soon as it can. Other operations are left alone.
void launch_stop(Operation *operation, bool late);
// Reports the launch's first fault, and makes it the device's. `detail` follows the place.
void launch_fail(KernelRun *run, const Fault *fault, const char *detail);
