// A 5 x 5 filter over bytes with clamped borders, in 20 x 12 blocks. SIZE x SIZE pixels.
#include "workload.h"
#include <algorithm>

KERNELS(__global__ void blur(int n, GLOBAL const unsigned char *in, GLOBAL const float *weights, GLOBAL unsigned char *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float sum = 0;
  for (int r = 0; r < 5; r++)
    for (int s = 0; s < 5; s++)
      sum = fmaf(weights[r * 5 + s], (float)in[min(max(y + r - 2, 0), n - 1) * n + min(max(x + s - 2, 0), n - 1)], sum);
  out[y * n + x] = (unsigned char)sum;
})

int main(int argc, char **argv) {
  Run run(argc, argv, 150);
  int n = run.size;
  std::vector<unsigned char> in(n * n);
  for (auto &pixel : in) pixel = random_u32() >> 24;
  auto weights = random_floats(25, 0, 0.04f);
  Buffer<unsigned char> din(in), out(in);
  Buffer<float> dweights(weights);
  run.time([&] {
    LAUNCH(blur, dim3((n + 19) / 20, (n + 11) / 12), dim3(20, 12), n, din.device, dweights.device, out.device);
  });
  auto got = out.read();
  auto clamp = [&](int at) { return std::min(std::max(at, 0), n - 1); };
  size_t wrong = 0;
  for (int sample = 0; sample < 16384; sample++) {
    int x = random_u32() % n, y = random_u32() % n;
    float want = 0;
    for (int k = 0; k < 25; k++) want = fmaf(weights[k], in[clamp(y + k / 5 - 2) * n + clamp(x + k % 5 - 2)], want);
    wrong += got[y * n + x] != (unsigned char)want;
  }
  return run.report("blur", wrong);
}
