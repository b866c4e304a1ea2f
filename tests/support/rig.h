// Runs PTX on a machine inside the test's own process.
#pragma once
#include "device/launch.h"
#include "support/test.h"

#define PTX_HEADER ".version 9.0\n.target sm_90\n.address_size 64\n"

typedef struct {
  Engine engine;
  bool counts;
} RigKind;

typedef struct {
  Machine *machine;
  Stream *stream;
  Module module;
  Kernel kernel;
} Rig;

// Loads the kernel called `k`, on a machine with one thread. The test fails if it cannot be loaded.
Rig *rig_open(RigKind kind, const char *text);
void rig_close(Rig *rig);

// Device memory, which goes when the rig is closed. It is filled from `data`, or with zeros where that is NULL.
Allocation rig_buffer(Rig *rig, const void *data, size_t size);

typedef struct {
  ErrorKind fault;
  uint64_t warp_instructions, thread_instructions, compiled_blocks; // where the rig counts
} RigResult;
// Each of the kernel's parameters takes the low bytes of one of `arguments`.
RigResult rig_launch(Rig *rig, LaunchShape shape, const uint64_t *arguments);
