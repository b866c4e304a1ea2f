// 64-bit integer arithmetic: random walks that end at different times. SIZE walkers.
#include "workload.h"

KERNELS(__global__ void walk(int n, GLOBAL int *steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, position = 0, count = 0;
  if (i >= n) return;
  for (uint64_t state = i; count < 400 && position * position < 144; count++) {
    uint64_t z = state += 0x9e3779b97f4a7c15ul;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
    position += (int)((z ^ z >> 27) * 0x94d049bb133111ebul >> 63) * 2 - 1;
  }
  steps[i] = count;
})

int main(int argc, char **argv) {
  Run run(argc, argv, 4000);
  int n = run.size;
  Buffer<int> steps(std::vector<int>(n, -1));
  run.time([&] { LAUNCH(walk, (n + 127) / 128, 128, n, steps.device); });
  auto got = steps.read();
  size_t wrong = 0;
  for (int sample = 0; sample < 4096; sample++) {
    int i = random_u32() % n, position = 0, count = 0;
    for (uint64_t state = i; count < 400 && std::abs(position) < 12; count++) {
      uint64_t z = state += 0x9e3779b97f4a7c15ul;
      z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
      position += (z ^ z >> 27) * 0x94d049bb133111ebul >> 63 ? 1 : -1;
    }
    wrong += got[i] != count;
  }
  return run.report("walk", wrong);
}
