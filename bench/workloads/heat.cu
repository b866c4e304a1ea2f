// A seven-point stencil in doubles, with 10 x 6 x 5 blocks, four launches. SIZE cubed points.
#include "workload.h"

KERNELS(__global__ void heat(int n, GLOBAL const double *in, GLOBAL double *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
  if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
  out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
})

int main(int argc, char **argv) {
  Run run(argc, argv, 33);
  int n = run.size;
  auto want = random_doubles(n * n * n), next = want;
  Buffer<double> start(want), even(want), odd(want);
  dim3 grid((n + 9) / 10, (n + 5) / 6, (n + 4) / 5), block(10, 6, 5);
  run.time([&] {
    LAUNCH(heat, grid, block, n, start.device, odd.device);
    LAUNCH(heat, grid, block, n, odd.device, even.device);
    LAUNCH(heat, grid, block, n, even.device, odd.device);
    LAUNCH(heat, grid, block, n, odd.device, even.device);
  });
  for (int step = 0; step < 4; step++, want.swap(next))
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int i = (z * n + y) * n + 1; i < (z * n + y + 1) * n - 1; i++)
          next[i] = 0.4 * want[i] +
                    0.1 * (want[i - 1] + want[i + 1] + want[i - n] + want[i + n] + want[i - n * n] + want[i + n * n]);
  auto got = even.read();
  size_t wrong = 0;
  for (size_t i = 0; i < got.size(); i++) wrong += !close_to(got[i], want[i], 1e-14);
  return run.report("heat", wrong);
}
