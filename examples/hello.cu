// Sums a million numbers with shared memory, warp shuffles and an atomic.
#include <cstdio>

__global__ void sum(const int *values, int count, unsigned long long *total) {
  __shared__ int partial[32];
  int index = blockIdx.x * blockDim.x + threadIdx.x, own = index < count ? values[index] : 0;
  for (int step = 16; step > 0; step /= 2) own += __shfl_down_sync(~0u, own, step);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < blockDim.x / 32; warp++) own += partial[warp];
  atomicAdd(total, own);
  if (blockIdx.x == 0) printf("Hello from the first of %d blocks.\n", gridDim.x);
}

int main() {
  const int count = 1000000;
  cudaDeviceProp card;
  int *values;
  unsigned long long *total;
  if (cudaGetDeviceProperties(&card, 0) || cudaMallocManaged(&values, count * sizeof *values) ||
      cudaMallocManaged(&total, sizeof *total)) {
    printf("CUDA failed: %s\n", cudaGetErrorString(cudaGetLastError()));
    return 1;
  }
  for (int i = 0; i < count; i++) values[i] = i + 1;
  *total = 0;
  sum<<<(count + 255) / 256, 256>>>(values, count, total);
  if (cudaDeviceSynchronize()) return 1;
  printf("%s says that 1 + ... + %d = %llu.\n", card.name, count, *total);
  return *total != 1ULL * count * (count + 1) / 2;
}
