// The first matrix product that everyone writes: no tiles, in doubles. SIZE x SIZE matrices.
#include "workload.h"

KERNELS(__global__ void matmul(int n, GLOBAL const double *a, GLOBAL const double *b, GLOBAL double *c) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n || column >= n) return;
  double sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
})

int main(int argc, char **argv) {
  Run run(argc, argv, 70);
  int n = run.size;
  auto a = random_doubles(n * n), b = random_doubles(n * n);
  Buffer<double> da(a), db(b), dc(std::vector<double>(n * n, NAN));
  run.time([&] { LAUNCH(matmul, dim3((n + 7) / 8, (n + 7) / 8), dim3(8, 8), n, da.device, db.device, dc.device); });
  auto got = dc.read();
  size_t wrong = 0;
  for (int sample = 0; sample < 2048; sample++) {
    int row = random_u32() % n, column = random_u32() % n;
    double want = 0;
    for (int k = 0; k < n; k++) want += a[row * n + k] * b[k * n + column];
    wrong += !close_to(got[row * n + column], want, 1e-12);
  }
  return run.report("matmul", wrong);
}
