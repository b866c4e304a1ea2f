// Sorts nine values in a private array, with branches that follow the data. SIZE samples.
#include "workload.h"
#include <algorithm>

KERNELS(__global__ void median(int n, int width, GLOBAL const float *in, GLOBAL float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float window[16];
  for (int k = 0; k < width; k++) {
    float value = in[i + k];
    int at = k;
    for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
    window[at] = value;
  }
  out[i] = window[width / 2];
})

int main(int argc, char **argv) {
  Run run(argc, argv, 20000);
  int n = run.size, width = 9;
  auto in = random_floats(n + width);
  Buffer<float> din(in), out(std::vector<float>(n, NAN));
  run.time([&] { LAUNCH(median, (n + 63) / 64, 64, n, width, din.device, out.device); });
  auto got = out.read();
  size_t wrong = 0;
  for (int sample = 0; sample < 8192; sample++) {
    int i = random_u32() % n;
    std::vector<float> window(&in[i], &in[i + width]);
    std::sort(window.begin(), window.end());
    wrong += got[i] != window[width / 2];
  }
  return run.report("median", wrong);
}
