// Indirect reads over ragged rows, in doubles. SIZE rows of a banded random matrix.
#include "workload.h"

KERNELS(__global__ void spmv(int n, GLOBAL const int *first, GLOBAL const int *columns, GLOBAL const double *values,
                             GLOBAL const double *x, GLOBAL double *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  double sum = 0;
  for (int e = first[row]; e < first[row + 1]; e++) sum += values[e] * x[columns[e]];
  y[row] = sum;
})

int main(int argc, char **argv) {
  Run run(argc, argv, 10000);
  int n = run.size;
  std::vector<int> first{0}, columns;
  for (int row = 0; row < n; row++) {
    for (int count = 4 + random_u32() % 24; count > 0; count--) columns.push_back((row + random_u32() % 4096) % n);
    first.push_back(columns.size());
  }
  auto values = random_doubles(columns.size()), x = random_doubles(n);
  Buffer<int> dfirst(first), dcolumns(columns);
  Buffer<double> dvalues(values), dx(x), y(std::vector<double>(n, NAN));
  run.time([&] {
    LAUNCH(spmv, (n + 127) / 128, 128, n, dfirst.device, dcolumns.device, dvalues.device, dx.device, y.device);
  });
  auto got = y.read();
  size_t wrong = 0;
  for (int row = 0; row < n; row++) {
    double want = 0;
    for (int e = first[row]; e < first[row + 1]; e++) want += values[e] * x[columns[e]];
    wrong += !close_to(got[row], want, 1e-13);
  }
  return run.report("spmv", wrong);
}
