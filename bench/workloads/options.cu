// Single-precision library math: Black-Scholes prices. SIZE options.
#include "workload.h"

KERNELS(
    __device__ float normal(float d) {
      float k = 1 / (1 + 0.2316419f * fabsf(d));
      float tail = 0.39894228f * expf(-0.5f * d * d) * k *
                   (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
      return d > 0 ? 1 - tail : tail;
    }

    __global__ void price(int n, GLOBAL const float *spot, GLOBAL const float *strike, GLOBAL const float *years,
                          GLOBAL float *call) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      float spread = 0.3f * sqrtf(years[i]), d = (logf(spot[i] / strike[i]) + 0.065f * years[i]) / spread;
      call[i] = spot[i] * normal(d) - strike[i] * expf(-0.02f * years[i]) * normal(d - spread);
    })

int main(int argc, char **argv) {
  Run run(argc, argv, 50000);
  int n = run.size;
  auto spot = random_floats(n, 5, 30), strike = random_floats(n, 1, 50), years = random_floats(n, 0.25f, 10);
  Buffer<float> dspot(spot), dstrike(strike), dyears(years), call(std::vector<float>(n, NAN));
  run.time([&] { LAUNCH(price, (n + 191) / 192, 192, n, dspot.device, dstrike.device, dyears.device, call.device); });
  auto got = call.read();
  auto phi = [](double d) { return std::erfc(-d / std::sqrt(2.0)) / 2; };
  size_t wrong = 0;
  for (int sample = 0; sample < 8192; sample++) {
    int i = random_u32() % n;
    double t = years[i], spread = 0.3 * std::sqrt(t), d = (std::log((double)spot[i] / strike[i]) + 0.065 * t) / spread;
    wrong += !close_to(got[i], spot[i] * phi(d) - strike[i] * std::exp(-0.02 * t) * phi(d - spread), 1e-4);
  }
  return run.report("options", wrong);
}
