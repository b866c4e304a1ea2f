// Start-up and launch costs. With a count, it times that many empty launches and one synchronise; without, it is the
// smallest useful program.
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void empty() {}
__global__ void answer(int *out) { *out = 42; }

int main(int argc, char **argv) {
  int *device, host = 0, count = argc > 1 ? atoi(argv[1]) : 0;
  cudaMalloc(&device, sizeof host);
  answer<<<1, 1>>>(device);
  cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; i++) empty<<<1, 32>>>();
  bool failed = cudaDeviceSynchronize() != cudaSuccess || host != 42;
  std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  printf("launches size=%d %s seconds=%.6f\n", count, failed ? "FAIL" : "ok", taken.count());
  return failed;
}
