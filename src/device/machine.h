// The simulated machine: its cards, their memory and their work.
#pragma once
#include "device/memory.h"
#include "device/module.h"
#include "device/queue.h"
#include "exec/printed.h"
#include "gpu/gpu.h"

typedef struct {
  _Atomic ErrorKind fault; // once set, the device's work is dropped until it is reset
  atomic_uint resets;
  uint64_t stack_size; // of a thread
} Device;

typedef struct Machine {
  Settings settings;
  Gpu gpu;
  Memory memory;
  Queue queue;
  Printed printed;
  Jit *jit; // NULL where only the interpreter runs
  Device devices[MOST_DEVICES];
  _Atomic uint64_t launches;
  atomic_bool failed;  // Heddle could not do something that was asked of it
  atomic_bool exiting; // the program has ended, so nothing that spins will ever be released
} Machine;

// Zero-initialise, then import the settings. The modules so far decide the card, if none was named.
bool machine_start(Machine *machine, const Module *modules, Error *error);
// Prints why Heddle could not do something, and makes the run exit with EXIT_HEDDLE.
void machine_fail(Machine *machine, const Error *error);
// Waits for a device's work, and frees its memory.
void machine_reset(Machine *machine, uint32_t device);
// Frees an allocation, which must start at `address`, after waiting for all work.
void machine_free(Machine *machine, uint64_t address);
// At the program's exit: gives unfinished work a while to end, then stops it.
void machine_stop(Machine *machine);

// worker.c
void *worker_main(void *machine);
void *worker_host_main(void *machine);
