// Programs that a GPU refuses. The tests find each line by the name in its comment.
#include <cassert>

#include "check.h"

__global__ void store(int *pointer, long long index) {
  if (blockIdx.x == 1 && threadIdx.x == 37) pointer[index] = 1; // store
}

__global__ void load_misaligned(const char *bytes, int *out) {
  *out = *(const int *)(bytes + 4 * threadIdx.x + (threadIdx.x == 5)); // misaligned
}

__global__ void overrun_shared(int *out, int index) {
  __shared__ int slots[64];
  slots[threadIdx.x * index] = 1; // shared
  __syncthreads();
  *out = slots[0];
}

__global__ void overrun_local(int *out, int index) {
  int slots[8] = {};
  slots[threadIdx.x * index] = 1; // local
  *out = slots[*out];
}

// The loop is unrolled, and its loads share a check.
__global__ void sum_rows(const int *words, const int *ends, int *out) {
  int sum = 0, thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int e = ends[thread] - 8 - thread % 8; e < ends[thread]; e++) sum += words[e]; // row
  out[thread] = sum;
}

__global__ void add_atomically(int *pointer) {
  atomicAdd(pointer, 1); // atomic
}

__global__ void never_meet() {
  if (threadIdx.x < 32) asm volatile("bar.sync 1;"); // first barrier
  else __syncthreads();                              // second barrier
}

__global__ void never_shuffle(int *out) {
  if (threadIdx.x < 16) *out = __shfl_sync(~0u, *out, 0); // shuffle
  __syncthreads();
}

__global__ void check(int limit) { assert(threadIdx.x < limit); } // assertion
__global__ void trap() { __trap(); }                              // trap

__global__ void forever(unsigned *out) {
  for (unsigned x = *out; x != 7; x += 2) out[1] = x; // forever
}

__device__ __noinline__ int descend(volatile int *depth) { return *depth < 0 ? 0 : descend(depth) * *depth; }
__global__ void overflow(int *depth) { *depth = descend(depth); }

__global__ void __launch_bounds__(64) bounded() {}

// The error stays, and the host goes on.
static void fails_with(cudaError_t error) {
  void *pointer;
  OK(cudaGetLastError());
  GIVES(error, cudaDeviceSynchronize());
  GIVES(error, cudaGetLastError());
  GIVES(error, cudaMalloc(&pointer, 4));
}

static int *device_words(size_t count) {
  int *words;
  OK(cudaMalloc(&words, count * sizeof(int)));
  OK(cudaMemset(words, 0, count * sizeof(int)));
  return words;
}

#define FAULT(name, error, ...)                                                                                        \
  CASE(name) {                                                                                                         \
    __VA_ARGS__;                                                                                                       \
    fails_with(error);                                                                                                 \
  }

FAULT(wild, cudaErrorIllegalAddress, store<<<2, 64>>>(device_words(4), 1LL << 36))
FAULT(null, cudaErrorIllegalAddress, store<<<2, 64>>>(nullptr, 0))
FAULT(heap, cudaErrorIllegalAddress, std::vector<int> words(4); store<<<2, 64>>>(words.data(), 0))
FAULT(freed, cudaErrorIllegalAddress, int *words = device_words(1 << 20); store<<<2, 64>>>(words, 0);
      OK(cudaFree(words)); store<<<2, 64>>>(words, 0))
FAULT(misaligned, cudaErrorMisalignedAddress, load_misaligned<<<1, 32>>>((char *)device_words(64), device_words(1)))
FAULT(shared, cudaErrorIllegalAddress, overrun_shared<<<1, 2>>>(device_words(1), 100000))
FAULT(local, cudaErrorIllegalAddress, overrun_local<<<1, 2>>>(device_words(1), 10000000))
FAULT(atomic, cudaErrorIllegalAddress, add_atomically<<<1, 1>>>(nullptr))
FAULT(barriers, cudaErrorLaunchTimeout, never_meet<<<1, 64>>>())
FAULT(shuffle, cudaErrorLaunchTimeout, never_shuffle<<<1, 32>>>(device_words(1)))
FAULT(assertion, cudaErrorAssert, check<<<1, 4>>>(3))
FAULT(trapped, cudaErrorLaunchFailure, trap<<<1, 1>>>())
FAULT(endless, cudaErrorLaunchTimeout, forever<<<1, 1>>>((unsigned *)device_words(2)))
FAULT(recursion, cudaErrorIllegalAddress, overflow<<<1, 1>>>(device_words(1)))

// Every row ends at the very end of the memory, and then one ends a word past it.
CASE(rows) {
  const int count = 1 << 20;
  int *words = device_words(count), *ends = managed<int>(128), *sums = managed<int>(128);
  OK(cudaMemset(words, 1, count * sizeof(int)));
  for (int t = 0; t < 128; t++) ends[t] = count;
  sum_rows<<<2, 64>>>(words, ends, sums);
  OK(cudaDeviceSynchronize());
  for (int t = 0; t < 128; t++) EXPECT(sums[t] == 0x01010101 * (8 + t % 8));
  ends[101]++;
  sum_rows<<<2, 64>>>(words, ends, sums);
  fails_with(cudaErrorIllegalAddress);
}

CASE(stack) {
  volatile int untouched = 0;
  store<<<2, 64>>>((int *)&untouched, 0);
  fails_with(cudaErrorIllegalAddress);
  EXPECT(untouched == 0);
}

CASE(invalid) {
  store<<<1, 2048>>>(nullptr, 0);
  GIVES(cudaErrorInvalidConfiguration, cudaGetLastError());
  store<<<0, 32>>>(nullptr, 0);
  GIVES(cudaErrorInvalidConfiguration, cudaGetLastError());
  store<<<dim3(1, 65536), 32>>>(nullptr, 0);
  GIVES(cudaErrorInvalidConfiguration, cudaGetLastError());
  store<<<1, 32, 49153>>>(nullptr, 0);
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  bounded<<<1, 65>>>();
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  bounded<<<1, 64>>>();
  finish();
}

CASE(host_reads_device) { printf("%d\n", *(volatile int *)device_words(1)); }
