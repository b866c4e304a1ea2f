// Nearest of 24 centres, over points stored as structures of 6 floats. SIZE points.
#include "workload.h"

KERNELS(__global__ void assign(int n, int count, int dimensions, GLOBAL const float *points, GLOBAL const float *centres,
                               GLOBAL int *nearest) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, best = 0;
  if (i >= n) return;
  float least = INFINITY;
  for (int c = 0; c < count; c++) {
    float distance = 0;
    for (int d = 0; d < dimensions; d++) {
      float gap = points[i * dimensions + d] - centres[c * dimensions + d];
      distance = fmaf(gap, gap, distance);
    }
    if (distance < least) {
      least = distance;
      best = c;
    }
  }
  nearest[i] = best;
})

int main(int argc, char **argv) {
  Run run(argc, argv, 5000);
  int n = run.size, count = 24, dimensions = 6;
  auto points = random_floats(n * dimensions), centres = random_floats(count * dimensions);
  Buffer<float> dpoints(points), dcentres(centres);
  Buffer<int> nearest(std::vector<int>(n, -1));
  run.time([&] {
    LAUNCH(assign, (n + 95) / 96, 96, n, count, dimensions, dpoints.device, dcentres.device, nearest.device);
  });
  auto got = nearest.read();
  size_t wrong = 0;
  for (int sample = 0; sample < 4096; sample++) {
    int i = random_u32() % n, best = 0;
    std::vector<float> distance(count);
    for (int k = 0; k < count * dimensions; k++) {
      float gap = points[i * dimensions + k % dimensions] - centres[k];
      distance[k / dimensions] = fmaf(gap, gap, distance[k / dimensions]);
    }
    for (int c = 0; c < count; c++) best = distance[c] < distance[best] ? c : best;
    wrong += got[i] != best;
  }
  return run.report("kmeans", wrong);
}
