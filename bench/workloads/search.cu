// Binary search: every read depends on the one before. SIZE queries into 65,536 keys.
#include "workload.h"
#include <algorithm>

KERNELS(__global__ void search(int n, int count, GLOBAL const unsigned *keys, GLOBAL const unsigned *queries, GLOBAL int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, low = 0, high = count;
  if (i >= n) return;
  while (low < high) {
    int middle = (low + high) / 2;
    if (keys[middle] < queries[i]) low = middle + 1;
    else high = middle;
  }
  out[i] = low;
})

int main(int argc, char **argv) {
  Run run(argc, argv, 20000);
  int n = run.size, count = 65536;
  std::vector<unsigned> keys(count), queries(n);
  for (auto &key : keys) key = random_u32();
  for (auto &query : queries) query = random_u32();
  std::sort(keys.begin(), keys.end());
  Buffer<unsigned> dkeys(keys), dqueries(queries);
  Buffer<int> out(std::vector<int>(n, -1));
  run.time([&] { LAUNCH(search, (n + 255) / 256, 256, n, count, dkeys.device, dqueries.device, out.device); });
  auto got = out.read();
  size_t wrong = 0;
  for (int i = 0; i < n; i++) wrong += got[i] != std::lower_bound(keys.begin(), keys.end(), queries[i]) - keys.begin();
  return run.report("search", wrong);
}
