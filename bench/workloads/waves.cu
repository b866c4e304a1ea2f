// Double-precision library math in a grid-stride loop. SIZE points.
#include "workload.h"

KERNELS(__global__ void waves(int n, GLOBAL const double *x, GLOBAL double *y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[i] = exp(-0.1 * x[i]) * sin(3 * x[i]) + log(1 + x[i]) * cos(x[i]) / sqrt(2 + x[i]);
})

int main(int argc, char **argv) {
  Run run(argc, argv, 30000);
  int n = run.size;
  auto x = random_doubles(n, 0, 20);
  Buffer<double> dx(x), y(std::vector<double>(n, NAN));
  run.time([&] { LAUNCH(waves, 264, 256, n, dx.device, y.device); });
  auto got = y.read();
  size_t wrong = 0;
  for (int sample = 0; sample < 8192; sample++) {
    int i = random_u32() % n;
    double want =
        std::exp(-0.1 * x[i]) * std::sin(3 * x[i]) + std::log(1 + x[i]) * std::cos(x[i]) / std::sqrt(2 + x[i]);
    wrong += !close_to(got[i], want, 1e-13);
  }
  return run.report("waves", wrong);
}
