// ELF programs, libraries and objects: where their device code and their CUDA runtime are.
#pragma once
#include "base/file.h"

typedef struct {
  struct Elf *elf;
  int file;
} Binary;

bool binary_open(Binary *binary, const char *path, Error *error);
void binary_close(Binary *binary);
// A section's contents until the binary is closed, or nothing.
Bytes binary_section(const Binary *binary, const char *name);
// Calls `visit` for each function that the full symbol table defines.
typedef void BinaryVisitor(void *context, const char *name, uint64_t address, uint64_t size);
void binary_visit_functions(const Binary *binary, BinaryVisitor *visit, void *context);
// Whether it holds a CUDA runtime whose symbols have been stripped.
bool binary_hides_runtime(const Binary *binary);

// A function that any static CUDA runtime has.
#define BINARY_RUNTIME_MARK "__cudaRegisterFatBinary"

#define BINARY_LINK_SHARED "Rebuild with nvcc -cudart shared, or with CMake's -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared."
#define BINARY_STRIPPED                                                                                                \
  "has the CUDA runtime linked in statically, and is stripped, so Heddle cannot take it over. " BINARY_LINK_SHARED     \
  " Or do not strip it."
