// What kernels can do: calls, local memory, generic addresses, warp collectives, barriers, atomics and locks.
#include <cfenv>
#include <cmath>

#include "check.h"

__global__ void nudge(float *value) { *value += 1e-20f; }

// Heddle's threads start under this, as they would under the flush-to-zero of -ffast-math.
CASE(the_hosts_rounding_does_not_reach_a_kernel) {
  float *value = managed<float>();
  *value = 1;
  fesetround(FE_UPWARD);
  nudge<<<1, 1>>>(value);
  finish();
  EXPECT(fegetround() == FE_UPWARD && *value == 1);
  fesetround(FE_TONEAREST);
}

template <class T> __global__ void store_spaced(T *out, int step) {
  if (threadIdx.x % 5 != 3) out[1 + threadIdx.x * step] = (T)threadIdx.x + 1;
}

template <class T> static void check_spaced_stores() {
  const int threads = 77, count = threads * 9;
  for (int step : {2, 3, 4, 7, 8}) {
    T *out = managed<T>(count);
    memset(out, 0xff, count * sizeof(T));
    store_spaced<<<1, threads>>>(out, step);
    finish();
    for (int i = 0; i < count; i++) {
      int thread = (i - 1) / step;
      bool stored = i > 0 && (i - 1) % step == 0 && thread < threads && thread % 5 != 3;
      EXPECT(out[i] == (T)(stored ? thread + 1 : -1));
    }
  }
}

CASE(spaced_stores_leave_the_gaps_alone) {
  check_spaced_stores<signed char>();
  check_spaced_stores<short>();
  check_spaced_stores<int>();
  check_spaced_stores<long long>();
}

struct Record {
  char tag;
  double weight;
  short counts[3];
};

__device__ __noinline__ Record reweigh(Record record, int *extra) {
  record.weight *= record.counts[*extra % 3] + record.tag;
  *extra += 1;
  return record;
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

struct Large {
  int values[300];
};

__global__ void calls(Record record, const __grid_constant__ Large large, double *out) {
  __shared__ int in_shared[64];
  int in_local[8], t = threadIdx.x;
  for (int i = 0; i < 8; i++) in_local[i] = t + i;
  in_shared[t] = t + t % 8;
  int *extra = t % 2 ? &in_shared[t] : &in_local[t % 8];
  const int *parameter = large.values;
  out[t] = reweigh(record, extra).weight + *extra + fibonacci(t % 12) + parameter[t * 4] + __isShared(extra);
}

CASE(calls_pass_structures_and_generic_pointers) {
  static const int fibonaccis[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
  double *out = managed<double>(64);
  Record record = {2, 0.5, {10, 20, 30}};
  Large large;
  for (int i = 0; i < 300; i++) large.values[i] = i * i;
  calls<<<1, 64>>>(record, large, out);
  finish();
  for (int t = 0, extra = 0; t < 64; t++, extra = t + t % 8)
    EXPECT(out[t] == 0.5 * (record.counts[extra % 3] + 2) + extra + 1 + fibonaccis[t % 12] + 16 * t * t + t % 2);
}

__global__ void choose(int *out) {
  int t = threadIdx.x;
  switch (t % 9) {
  case 0: out[t] = 5; break;
  case 1: atomicAdd(&out[t], 7); break;
  case 2: atomicMax(&out[t], 11); break;
  case 3: atomicOr(&out[t], 13); break;
  case 4: atomicExch(&out[t], 17); break;
  case 5: atomicSub(&out[t], 19); break;
  case 6: atomicXor(&out[t], 23); break;
  case 7: atomicCAS(&out[t], 0, 29); break;
  }
  out[t] += __activemask() == (t < 32 ? ~0u : 0xffu) ? 0 : 1000;
}

CASE(lanes_rejoin_after_a_switch) {
  static const int wanted[] = {5, 7, 11, 13, 17, -19, 23, 29, 0};
  int *out = managed<int>(40);
  choose<<<1, 40>>>(out);
  finish();
  for (int t = 0; t < 40; t++) EXPECT(out[t] == wanted[t % 9]);
}

__global__ void exchange(unsigned *out) {
  unsigned lane = threadIdx.x, *own = out + 8 * lane;
  own[0] = __shfl_up_sync(~0u, lane, 3, 8);
  own[1] = __shfl_down_sync(~0u, lane, 5, 16);
  own[2] = __shfl_xor_sync(~0u, lane * 0x100000001ull, 9) >> 32;
  own[3] = __shfl_sync(~0u, lane, 2, 4);
  own[4] = __ballot_sync(lane < 16 ? 0xffff : 0xffff0000, lane % 3 == 0);
  own[5] = __all_sync(~0u, lane < 31) + 2 * __any_sync(~0u, lane == 31) + 4 * __uni_sync(~0u, lane < 40);
  // The two sides meet although they are at different instructions.
  if (lane % 2) asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // odd" : "=r"(own[6]) : "r"(lane + 100));
  else asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // even" : "=r"(own[6]) : "r"(lane + 200));
  asm("{ .reg .pred p; .reg .b32 r; shfl.sync.down.b32 r|p, %1, 4, 31, -1; selp.u32 %0, 1, 0, p; }"
      : "=r"(own[7])
      : "r"(lane));
}

CASE(shuffles_and_votes_follow_their_masks) {
  unsigned *out = managed<unsigned>(8 * 32);
  exchange<<<1, 32>>>(out);
  finish();
  for (unsigned lane = 0; lane < 32; lane++, out += 8) {
    EXPECT(out[0] == (lane % 8 < 3 ? lane : lane - 3) && out[1] == (lane % 16 < 11 ? lane + 5 : lane));
    EXPECT(out[2] == (lane ^ 9) && out[3] == lane / 4 * 4 + 2 && out[4] == (lane < 16 ? 0x9249 : 0x49240000));
    EXPECT(out[5] == 6 && out[6] == (lane ^ 1) + (lane % 2 ? 200 : 100) && out[7] == (lane < 28));
  }
}

__global__ void barriers(int *out) {
  extern __shared__ int slots[];
  int t = threadIdx.x;
  if (t >= 96) return;
  out[t] = __syncthreads_count(t % 3 == 0) + 100 * __syncthreads_or(t == 95) + 1000 * __syncthreads_and(t != 95);
  if (t < 32) {
    slots[20000 + t] = t;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (t < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[t] += 10000 * slots[20000 + t - 32];
  }
}

CASE(barriers_count_and_hand_over) {
  int *out = managed<int>(128), bytes = 4 * 20032;
  OK(cudaFuncSetAttribute(barriers, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  barriers<<<1, 128, bytes>>>(out);
  finish();
  for (int t = 0; t < 96; t++) EXPECT(out[t] == 132 + (t / 32 == 1 ? 10000 * (t - 32) : 0));
}

struct Totals {
  unsigned long long wide;
  double real;
  float single;
  int least;
  unsigned wrapped, product;
  unsigned short narrow;
};

__global__ void accumulate(Totals *totals) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&totals->wide, 1ull << 33);
  atomicAdd(&totals->real, i);
  atomicAdd(&totals->single, 1);
  atomicMin(&totals->least, -i);
  atomicInc(&totals->wrapped, 99);
  for (unsigned old = 0, seen; (seen = atomicCAS(&totals->product, old, old * 3 + 1)) != old;) old = seen;
  for (unsigned short old = 0, seen; (seen = atomicCAS(&totals->narrow, old, old + 1)) != old;) old = seen;
}

CASE(atomics_lose_nothing) {
  const int count = 50 * 333;
  Totals *totals = managed<Totals>();
  accumulate<<<50, 333>>>(totals);
  finish();
  unsigned product = 0;
  for (int i = 0; i < count; i++) product = product * 3 + 1;
  EXPECT(totals->wide == (1ull << 33) * count && totals->real == count * (count - 1.0) / 2 && totals->single == count);
  EXPECT(totals->least == 1 - count && totals->wrapped == count % 100 && totals->product == product &&
         totals->narrow == count);
}

__global__ void lock_and_count(int *lock, volatile int *counter) {
  __shared__ int block_lock, block_count;
  if (threadIdx.x == 0) block_lock = block_count = 0;
  __syncthreads();
  for (int round = 0; round < 2; round++) {
    while (atomicCAS(lock, 0, 1)) continue;
    __threadfence();
    *counter = *counter + 1;
    __threadfence();
    atomicExch(lock, 0);
  }
  while (atomicExch(&block_lock, 1)) continue;
  __threadfence_block();
  block_count++;
  __threadfence_block();
  atomicExch(&block_lock, 0);
  if (__syncthreads_or(true) && block_count != blockDim.x) __trap();
}

CASE(the_lanes_of_a_warp_can_share_a_lock) {
  int *words = managed<int>(2);
  lock_and_count<<<6, 70>>>(words, words + 1);
  finish();
  EXPECT(words[1] == 2 * 6 * 70);
}

// Each thread waits for the one after it, so nothing can run in its usual order.
__global__ void relay(volatile int *baton) {
  int position = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  while (*baton != position) continue;
  *baton = position + 1;
}

CASE(threads_can_wait_for_later_ones) {
  int *baton = managed<int>();
  relay<<<10, 70>>>(baton);
  finish();
  EXPECT(*baton == 700);
}

__global__ void mathematics(const double *x, double *out) {
  double own = x[threadIdx.x];
  out += 6 * threadIdx.x;
  out[0] = sin(own);
  out[1] = cosf((float)own);
  out[2] = pow(fabs(own), 0.3);
  out[3] = erff((float)own);
  out[4] = atan2(own, 3.0);
  out[5] = (float)own * 1e-41f;
}

CASE(library_math_is_right) {
  double *x = managed<double>(64), *out = managed<double>(6 * 64);
  for (int i = 0; i < 64; i++) x[i] = (float)(std::pow(-2.1, i) / 1000);
  mathematics<<<1, 64>>>(x, out);
  finish();
  for (int i = 0; i < 64; i++, out += 6) {
    EXPECT(fabs(out[0] - sin(x[i])) < 1e-15 && fabs(out[1] - cos(x[i])) < 3e-7 &&
           fabs(out[2] / pow(fabs(x[i]), 0.3) - 1) < 1e-15);
    EXPECT(fabs(out[3] - erf(x[i])) < 3e-7 && fabs(out[4] - atan2(x[i], 3)) < 1e-15 && out[5] == (float)x[i] * 1e-41f);
  }
}

// Block 0 writes pairs of equal words while the others read them, as CUB's scans do with a flag and a value.
__global__ void exchange_pairs(unsigned long long *pairs, int *torn) {
  for (unsigned i = 0; i < 100000; i++) {
    unsigned a = i, b = i;
    unsigned long long c = i, d = i;
    if (blockIdx.x == 0) {
      asm volatile("st.relaxed.gpu.v2.u32 [%0], {%1, %1};" ::"l"(pairs), "r"(a) : "memory");
      asm volatile("st.volatile.v2.u64 [%0], {%1, %1};" ::"l"(pairs + 2), "l"(c) : "memory");
    } else {
      asm volatile("ld.relaxed.gpu.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(pairs) : "memory");
      asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];" : "=l"(c), "=l"(d) : "l"(pairs + 2) : "memory");
    }
    if (a != b || c != d) *torn = 1;
  }
}

CASE(ordered_vectors_are_never_torn) {
  int *torn = managed<int>();
  exchange_pairs<<<2, 1>>>(managed<unsigned long long>(4), torn);
  finish();
  EXPECT(!*torn);
}
