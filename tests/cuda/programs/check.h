// A test program is a list of cases. It runs those that its arguments name, or all of them, and prints "passed".
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define EXPECT(condition)                                                                                              \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                                                   \
      exit(1);                                                                                                         \
    }                                                                                                                  \
  } while (0)

#define GIVES(wanted, ...)                                                                                             \
  do {                                                                                                                 \
    cudaError_t got_ = (__VA_ARGS__);                                                                                  \
    if (got_ != (wanted)) printf("got %s\n", cudaGetErrorName(got_));                                                  \
    EXPECT(got_ == (wanted));                                                                                          \
  } while (0)
#define OK(...) GIVES(cudaSuccess, __VA_ARGS__)

struct Case {
  const char *name;
  void (*run)();
};
inline std::vector<Case> cases;

#define CASE(name)                                                                                                     \
  static void name();                                                                                                  \
  static const bool name##_listed = (cases.push_back({#name, name}), true);                                            \
  static void name()

// Zeroed managed memory.
template <class T> T *managed(size_t count = 1) {
  T *pointer;
  OK(cudaMallocManaged(&pointer, count * sizeof(T)));
  return (T *)memset((void *)pointer, 0, count * sizeof(T));
}

inline void finish() {
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
  int ran = 0;
  for (const Case &one : cases) {
    bool chosen = argc == 1;
    for (int a = 1; a < argc; a++) chosen |= strcmp(argv[a], one.name) == 0;
    if (chosen) one.run();
    ran += chosen;
  }
  EXPECT(ran > 0 && (argc == 1 || ran == argc - 1));
  puts("passed");
}
