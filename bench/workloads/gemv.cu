// A thread to a row, so that lanes are a whole row apart, in blocks of 100. SIZE x SIZE floats.
#include "workload.h"

KERNELS(__global__ void gemv(int n, GLOBAL const float *a, GLOBAL const float *x, GLOBAL float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int k = 0; k < n; k++) sum = fmaf(a[(size_t)row * n + k], x[k], sum);
  y[row] = sum;
})

int main(int argc, char **argv) {
  Run run(argc, argv, 333);
  int n = run.size;
  auto a = random_floats((size_t)n * n), x = random_floats(n);
  Buffer<float> da(a), dx(x), y(std::vector<float>(n, NAN));
  run.time([&] { LAUNCH(gemv, (n + 99) / 100, 100, n, da.device, dx.device, y.device); });
  std::vector<float> want(n);
  for (int row = 0; row < n; row++)
    for (int k = 0; k < n; k++) want[row] = fmaf(a[(size_t)row * n + k], x[k], want[row]);
  return run.report("gemv", y.read() != want);
}
