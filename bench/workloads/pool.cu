// 2 x 2 max pooling with a flat index taken apart by division, as frameworks write it. SIZE planes of 56 x 56.
#include "workload.h"
#include <algorithm>

KERNELS(__global__ void pool(int total, int width, int height, GLOBAL const float *in, GLOBAL float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= total) return;
  int x = i % width, y = i / width % height, plane = i / width / height;
  GLOBAL const float *corner = in + ((plane * height + y) * 2 * width + x) * 2;
  out[i] = fmax(fmax(corner[0], corner[1]), fmax(corner[2 * width], corner[2 * width + 1]));
})

int main(int argc, char **argv) {
  Run run(argc, argv, 32);
  int side = 28, total = run.size * side * side;
  auto in = random_floats(4 * (size_t)total);
  Buffer<float> din(in), out(std::vector<float>(total, NAN));
  run.time([&] { LAUNCH(pool, (total + 255) / 256, 256, total, side, side, din.device, out.device); });
  auto got = out.read();
  size_t wrong = 0;
  for (int i = 0; i < total; i++) {
    const float *corner = &in[(i / side * 2 * side + i % side) * 2];
    wrong += got[i] != std::max({corner[0], corner[1], corner[2 * side], corner[2 * side + 1]});
  }
  return run.report("pool", wrong);
}
