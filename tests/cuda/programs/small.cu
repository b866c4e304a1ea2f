// The program behind the tests of loading. It ignores every error, as many programs do.
#include <cstdio>
#include <cstring>

__global__ void greet(const char *name, float a, float b) {
  printf("%s %d %5.2f|%-4x|%c %lld %*u%% %.2s\n", name, threadIdx.x - 1, 3.14159, 255, 'z', -1LL << 40, 3, 7, "abc");
  if (threadIdx.x) printf("%a\n", a * a - b);
}

#ifdef UNSUPPORTED
__global__ void sample(cudaSurfaceObject_t surface) {
  asm volatile("sust.b.1d.b32.trap [%0, {0}], {1};" ::"l"(surface));
}
#endif

extern "C" int run(const char *what) {
  cudaDeviceProp card = {};
  char *name = nullptr;
  cudaGetDeviceProperties(&card, 0);
  cudaMalloc(&name, sizeof card.name);
  cudaMemcpy(name, card.name, sizeof card.name, cudaMemcpyHostToDevice);
  greet<<<1, 2>>>(name, 1 + 0x1p-13f, 1);
  puts("launched");
  cudaArray_t array;
  if (strcmp(what, "array") == 0) cudaMallocArray(&array, nullptr, 1);
#ifdef UNSUPPORTED
  sample<<<1, 1>>>(0);
#endif
  if (strcmp(what, "hasty") != 0) cudaDeviceSynchronize();
  return 0;
}

int main(int argc, char **argv) { return run(argc > 1 ? argv[1] : ""); }
