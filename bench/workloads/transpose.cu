// A padded shared tile, read by columns. SIZE x SIZE floats.
#include "workload.h"

KERNELS(__global__ void transpose(int n, GLOBAL const float *in, GLOBAL float *out) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < n && y + j < n) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x;
  y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < n && y + j < n) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
})

int main(int argc, char **argv) {
  Run run(argc, argv, 250);
  int n = run.size;
  auto in = random_floats(n * n);
  Buffer<float> din(in), out(std::vector<float>(n * n, NAN));
  run.time([&] { LAUNCH(transpose, dim3((n + 31) / 32, (n + 31) / 32), dim3(32, 8), n, din.device, out.device); });
  auto got = out.read();
  size_t wrong = 0;
  for (int i = 0; i < n * n; i++) wrong += got[i] != in[i % n * n + i / n];
  return run.report("transpose", wrong);
}
