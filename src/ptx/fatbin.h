// Fat binaries: the containers in which nvcc embeds a program's device code.
#pragma once
#include "base/file.h"
#include "ptx/module.h"

// What a host stub passes to __cudaRegisterFatBinary.
typedef struct {
  uint32_t magic, version; // version 2 is separate compilation
  const char *data;
  const void *parts;
} FatbinWrapper;

typedef struct {
  bool is_ptx; // else machine code, which Heddle never reads
  PtxTarget target;
  bool contract; // false where the build used -fmad=false
  uint64_t flags, text_size;
  Bytes payload;
} FatbinEntry;

typedef struct {
  LIST(FatbinEntry) entries;
  size_t size; // of the whole container
} Fatbin;

bool fatbin_is_one(Bytes bytes);
// Reads the headers of the container at the start of `bytes`, and decompresses nothing.
bool fatbin_open(Arena *arena, Bytes bytes, Fatbin *fatbin, Error *error);
// How many bytes of a loaded program follow `data`, so that a damaged size cannot lead past them.
size_t fatbin_room(const char *data);
// The NUL-terminated text of a PTX entry, or NULL.
const char *fatbin_text(Arena *arena, const FatbinEntry *entry, Error *error);

// What to tell a user whose program has no PTX, or none for their card. A format that takes the sm number.
#define FATBIN_ADD_PTX                                                                                                 \
  "Heddle runs PTX, not machine code. Rebuild with nvcc -gencode arch=compute_%1$u,code=compute_%1$u, or with "        \
  "CMake's "                                                                                                           \
  "-DCMAKE_CUDA_ARCHITECTURES=%1$u (not %1$u-real)."
#define FATBIN_SEPARATE                                                                                                \
  "separate compilation is not supported. Rebuild without nvcc -rdc=true, or with CMake's CUDA_SEPARABLE_COMPILATION " \
  "off."
