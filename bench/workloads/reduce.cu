// A tree of barriers in which ever fewer threads work. SIZE integers.
#include "workload.h"

KERNELS(__global__ void reduce(int n, GLOBAL const unsigned *in, GLOBAL unsigned *out) {
  __shared__ unsigned sums[256];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  sums[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  for (int width = blockDim.x / 2; width > 0; width /= 2) {
    if (threadIdx.x < width) sums[threadIdx.x] += sums[threadIdx.x + width];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
})

int main(int argc, char **argv) {
  Run run(argc, argv, 100000);
  int n = run.size, blocks = (n + 255) / 256;
  std::vector<unsigned> in(n), want(blocks);
  for (int i = 0; i < n; i++) want[i / 256] += in[i] = random_u32();
  Buffer<unsigned> din(in), out((std::vector<unsigned>(blocks)));
  run.time([&] { LAUNCH(reduce, blocks, 256, n, din.device, out.device); });
  return run.report("reduce", out.read() != want);
}
