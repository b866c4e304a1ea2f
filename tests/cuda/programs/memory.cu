// Devices, allocations, symbols and copies.
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>

#include "check.h"

__global__ void scale(int *values, int count, int factor) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] *= factor;
}

static int *early = [] {
  int *pointer = nullptr;
  cudaMalloc(&pointer, sizeof *pointer);
  return pointer;
}();
CASE(a_global_constructor_can_allocate) { OK(cudaMemset(early, 0, sizeof *early)); }

CASE(properties_and_attributes_agree) {
  cudaDeviceProp card;
  int count, value;
  OK(cudaGetDeviceCount(&count));
  OK(cudaGetDeviceProperties(&card, 0));
  OK(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
  EXPECT(value == card.multiProcessorCount && card.warpSize == 32 && card.maxThreadsPerBlock == 1024);
  OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  EXPECT((size_t)value == card.sharedMemPerBlockOptin);
  GIVES(cudaErrorInvalidDevice, cudaSetDevice(count));
  GIVES(cudaErrorInvalidDevice, cudaPeekAtLastError());
  GIVES(cudaErrorInvalidDevice, cudaGetLastError());
  OK(cudaGetLastError());
  EXPECT(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);
}

CASE(every_kind_of_memory_reaches_a_kernel) {
  const int count = 5000;
  std::vector<int> registered(count), back(count);
  int *device, *pinned, *both = managed<int>(count);
  OK(cudaMalloc(&device, count * sizeof(int)));
  OK(cudaMallocHost(&pinned, count * sizeof(int)));
  OK(cudaHostRegister(registered.data(), count * sizeof(int), cudaHostRegisterDefault));
  GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(registered.data(), 4, cudaHostRegisterDefault));
  cudaGetLastError();
  struct {
    int *pointer;
    cudaMemoryType type;
  } kinds[] = {{device, cudaMemoryTypeDevice},
               {pinned, cudaMemoryTypeHost},
               {both, cudaMemoryTypeManaged},
               {registered.data(), cudaMemoryTypeHost}};
  for (auto kind : kinds) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, kind.pointer + 7));
    EXPECT(attributes.type == kind.type);
    std::iota(back.begin(), back.end(), 0);
    OK(cudaMemcpy(kind.pointer, back.data(), count * sizeof(int), cudaMemcpyDefault));
    scale<<<(count + 99) / 100, 100>>>(kind.pointer, count, 3);
    finish();
    OK(cudaMemcpy(back.data(), kind.pointer, count * sizeof(int), cudaMemcpyDefault));
    for (int i = 0; i < count; i++) EXPECT(back[i] == 3 * i);
  }
  OK(cudaHostUnregister(registered.data()));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(both));
  OK(cudaFree(device));
}

CASE(bad_frees_and_copies_are_refused) {
  char *device, host[16];
  OK(cudaMalloc(&device, 8));
  EXPECT((size_t)device % 256 == 0);
  GIVES(cudaErrorInvalidValue, cudaMemcpy(host, device, 16, cudaMemcpyDeviceToHost));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(device, host, 8, cudaMemcpyDeviceToHost));
  GIVES(cudaErrorInvalidValue, cudaMemset(host, 0, 8));
  GIVES(cudaErrorInvalidValue, cudaFree(device + 1));
  GIVES(cudaErrorInvalidValue, cudaFree(host));
  OK(cudaFree(device));
  GIVES(cudaErrorInvalidValue, cudaFree(device));
  OK(cudaFree(nullptr));
  GIVES(cudaErrorMemoryAllocation, cudaMalloc(&device, 1ULL << 45));
  cudaGetLastError();
}

__global__ void touch_ends(char *bytes, size_t size, char *out) {
  size_t at = threadIdx.x * (size / 32) + size / 32 - 1;
  bytes[at] = threadIdx.x;
  out[threadIdx.x] = bytes[at] + 1;
}

CASE(half_the_card_can_be_allocated) {
  size_t before, after, total;
  char *bytes, *out = managed<char>(32);
  OK(cudaMemGetInfo(&before, &total));
  OK(cudaMalloc(&bytes, total / 2));
  OK(cudaMemGetInfo(&after, &total));
  EXPECT(before - after >= total / 2);
  touch_ends<<<1, 32>>>(bytes, total / 2, out);
  finish();
  for (int i = 0; i < 32; i++) EXPECT(out[i] == i + 1);
  OK(cudaFree(bytes));
}

CASE(pitched_copies_keep_their_rows) {
  char *device, host[5][7], back[5][10] = {};
  size_t pitch;
  std::iota(&host[0][0], &host[0][0] + sizeof host, 1);
  OK(cudaMallocPitch(&device, &pitch, 7, 5));
  OK(cudaMemcpy2D(device, pitch, host, 7, 7, 5, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(device + 1, pitch, 99, 2, 4));
  OK(cudaMemcpy2D(back, 10, device, pitch, 7, 5, cudaMemcpyDeviceToHost));
  for (int y = 0; y < 5; y++)
    for (int x = 0; x < 10; x++) EXPECT(back[y][x] == (x >= 7 ? 0 : y < 4 && (x == 1 || x == 2) ? 99 : host[y][x]));
}

__device__ int table[4] = {1, 2, 3};
__device__ int *into_table = &table[1];
__constant__ float weights[2] = {0.5f, 0.25f};
__managed__ int shared_with_host = 40;

__global__ void use_symbols(float *out) {
  *out = *into_table * weights[threadIdx.x + 1] + table[3];
  table[0] = ++shared_with_host;
}

CASE(symbols_are_initialised_and_copied) {
  float *out = managed<float>(), weight = 8;
  int first;
  size_t size;
  shared_with_host++;
  OK(cudaMemcpyToSymbol(weights, &weight, sizeof weight, sizeof weight));
  use_symbols<<<1, 1>>>(out);
  OK(cudaMemcpyFromSymbol(&first, table, sizeof first));
  EXPECT(*out == 16 && first == 42 && shared_with_host == 42);
  OK(cudaGetSymbolSize(&size, table));
  EXPECT(size == sizeof table);
  OK(cudaMemcpyFromSymbol(&first, shared_with_host, sizeof first));
  GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(weights, &weight, sizeof weight, 8));
  GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(weight, &weight, sizeof weight));
  cudaGetLastError();
}

CASE(each_device_has_its_own_symbols) {
  int count, *addresses[16] = {};
  OK(cudaGetDeviceCount(&count));
  for (int d = count - 1; d >= 0; d--) {
    OK(cudaSetDevice(d));
    OK(cudaGetSymbolAddress((void **)&addresses[d], table));
    OK(cudaMemcpy(addresses[d] + 2, &d, sizeof d, cudaMemcpyHostToDevice));
  }
  OK(cudaMemcpyPeer(addresses[0] + 3, 0, addresses[count - 1] + 2, count - 1, sizeof(int)));
  int back[4];
  OK(cudaMemcpyFromSymbol(back, table, sizeof back));
  EXPECT(back[2] == 0 && back[3] == count - 1);
}

CASE(a_forked_child_cannot_use_the_device) {
  OK(cudaFree(nullptr));
  int status;
  fflush(stdout);
  if (fork() == 0) _exit(cudaFree(nullptr));
  wait(&status);
  EXPECT(WEXITSTATUS(status) == cudaErrorInitializationError);
}

CASE(a_reset_restores_the_symbols) {
  int values[4] = {9, 9, 9, 9};
  OK(cudaMemcpyToSymbol(table, values, sizeof values));
  OK(cudaDeviceReset());
  OK(cudaMemcpyFromSymbol(values, table, sizeof values));
  EXPECT(values[0] == 1 && values[2] == 3 && values[3] == 0);
}
