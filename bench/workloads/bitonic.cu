// Sorts runs of 512 in shared memory: 45 barriers, with partners chosen by xor. SIZE keys, a multiple of 512.
#include "workload.h"
#include <algorithm>

KERNELS(__global__ void bitonic(GLOBAL const unsigned *in, GLOBAL unsigned *out) {
  __shared__ unsigned keys[512];
  int t = threadIdx.x;
  keys[t] = in[blockIdx.x * 512 + t];
  __syncthreads();
  for (int size = 2; size <= blockDim.x; size *= 2)
    for (int distance = size / 2; distance > 0; distance /= 2) {
      int partner = t ^ distance;
      if (partner > t) {
        unsigned a = keys[t], b = keys[partner];
        if ((a > b) == ((t & size) == 0)) {
          keys[t] = b;
          keys[partner] = a;
        }
      }
      __syncthreads();
    }
  out[blockIdx.x * 512 + t] = keys[t];
})

int main(int argc, char **argv) {
  Run run(argc, argv, 16384);
  int n = run.size;
  std::vector<unsigned> keys(n);
  for (auto &key : keys) key = random_u32();
  Buffer<unsigned> in(keys), out(keys);
  run.time([&] { LAUNCH(bitonic, n / 512, 512, in.device, out.device); });
  for (int first = 0; first < n; first += 512) std::sort(&keys[first], &keys[first] + 512);
  return run.report("bitonic", out.read() != keys);
}
