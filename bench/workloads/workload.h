// One source, two builds: CUDA (nvcc) and, with -DOPENCL, the same kernels on an OpenCL device.
#pragma once
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE_OK(call)                                                                                               \
  do {                                                                                                                 \
    int status_ = (int)(call);                                                                                         \
    if (status_ != 0) {                                                                                                \
      fprintf(stderr, "%s:%d: error %d\n", __FILE__, __LINE__, status_);                                               \
      exit(2);                                                                                                         \
    }                                                                                                                  \
  } while (0)

#ifdef OPENCL
#include "opencl_twin.h"
#else
#include <cuda_runtime.h>
#define KERNELS(...) __VA_ARGS__
#define GLOBAL
#define LAUNCH(kernel, grid, block, ...) kernel<<<grid, block>>>(__VA_ARGS__)

inline void finish() {
  REQUIRE_OK(cudaGetLastError());
  REQUIRE_OK(cudaDeviceSynchronize());
}

template <class T> struct Buffer {
  T *device;
  size_t count;
  explicit Buffer(const std::vector<T> &host) : count(host.size()) {
    REQUIRE_OK(cudaMalloc(&device, count * sizeof(T)));
    write(host);
  }
  void write(const std::vector<T> &host) {
    REQUIRE_OK(cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }
  std::vector<T> read() const {
    std::vector<T> host(count);
    REQUIRE_OK(cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
  }
};
#endif

inline uint32_t random_u32() {
  static uint64_t state = 1;
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return (uint32_t)(state >> 32);
}

inline std::vector<float> random_floats(size_t count, float low = -1, float high = 1) {
  std::vector<float> values(count);
  for (float &value : values) value = low + (high - low) * (random_u32() >> 8) / 16777216.0f;
  return values;
}

inline std::vector<double> random_doubles(size_t count, float low = -1, float high = 1) {
  auto values = random_floats(count, low, high);
  return {values.begin(), values.end()};
}

inline bool close_to(double got, double want, double tolerance) {
  return std::fabs(got - want) <= tolerance * (1 + std::fabs(want));
}

// A program's command line, `NAME [SIZE [REPEATS]]`, and its one line of output.
struct Run {
  int size, repeats;
  double best_seconds = INFINITY;
  Run(int argc, char **argv, int default_size)
      : size(argc > 1 ? atoi(argv[1]) : default_size), repeats(argc > 2 ? atoi(argv[2]) : 1) {}

  // Host wall time of the launches in `body`: the best of the repeats.
  template <class Body> void time(Body body) {
    for (int i = 0; i < repeats; i++) {
      auto start = std::chrono::steady_clock::now();
      body();
      finish();
      std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      best_seconds = std::fmin(best_seconds, taken.count());
    }
  }

  int report(const char *name, size_t wrong) const {
    printf("%s size=%d %s wrong=%zu seconds=%.6f\n", name, size, wrong ? "FAIL" : "ok", wrong, best_seconds);
    return wrong != 0;
  }
};
