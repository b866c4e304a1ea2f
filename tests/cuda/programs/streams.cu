// Streams, events and callbacks: what runs in order, and what does not wait.
#include <atomic>
#include <thread>

#include "check.h"

__global__ void await(volatile int *flag) {
  while (!*flag) continue;
}
__global__ void raise_flag(volatile int *flag) { *flag = 1; }
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
__global__ void count_up(int *counter) { atomicAdd(counter, 1); }

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  // A GPU loads a kernel on first use, which waits for those that are running.
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, raise_flag));
  OK(cudaFuncGetAttributes(&attributes, append));
  return stream;
}

static volatile int *pinned_flag() {
  int *flag;
  OK(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  return flag;
}

CASE(a_launch_returns_before_it_ends) {
  volatile int *flag = pinned_flag();
  cudaStream_t stream = new_stream();
  cudaEvent_t start, end;
  float milliseconds;
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&end));
  OK(cudaEventRecord(start, stream));
  await<<<1, 32, 0, stream>>>(flag);
  OK(cudaEventRecord(end, stream));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  GIVES(cudaErrorNotReady, cudaStreamQuery(stream));
  GIVES(cudaErrorNotReady, cudaEventQuery(end));
  GIVES(cudaErrorNotReady, cudaEventElapsedTime(&milliseconds, start, end));
  *flag = 1;
  OK(cudaEventSynchronize(end));
  OK(cudaStreamQuery(stream));
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds >= 15);
  OK(cudaEventDestroy(start));
  OK(cudaStreamDestroy(stream));
}

CASE(one_stream_can_release_another) {
  volatile int *flag = pinned_flag();
  cudaStream_t first = new_stream(), second = new_stream();
  await<<<4, 64, 0, first>>>(flag);
  raise_flag<<<1, 1, 0, second>>>(flag);
  finish();
}

CASE(an_event_orders_two_streams) {
  volatile int *flag = pinned_flag();
  int *number = managed<int>();
  cudaStream_t first = new_stream(), second = new_stream();
  cudaEvent_t event;
  OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  await<<<1, 1, 0, first>>>(flag);
  append<<<1, 1, 0, first>>>(number, 1);
  OK(cudaEventRecord(event, first));
  OK(cudaStreamWaitEvent(second, event));
  OK(cudaEventDestroy(event));
  append<<<1, 1, 0, second>>>(number, 2);
  OK(cudaStreamDestroy(second));
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  *flag = 1;
  finish();
  EXPECT(*number == 12);
}

CASE(the_legacy_stream_is_ordered_with_blocking_ones) {
  volatile int *flag = pinned_flag();
  int *number = managed<int>();
  cudaStream_t blocking = new_stream(cudaStreamDefault), apart = new_stream();
  await<<<1, 1, 0, blocking>>>(flag);
  append<<<1, 1, 0, blocking>>>(number, 2);
  append<<<1, 1, 0, cudaStreamLegacy>>>(number, 3);
  append<<<1, 1, 0, cudaStreamPerThread>>>(number, 4);
  append<<<1, 1, 0, apart>>>(number, 1);
  OK(cudaStreamSynchronize(apart));
  *flag = 1;
  finish();
  EXPECT(*number == 1234);
}

CASE(a_copy_from_pageable_memory_has_read_it_on_return) {
  volatile int *flag = pinned_flag();
  cudaStream_t stream = new_stream();
  int value = 7, *device, *back;
  OK(cudaMalloc(&device, sizeof value));
  OK(cudaMallocHost(&back, sizeof value));
  *back = 0;
  await<<<1, 1, 0, stream>>>(flag);
  OK(cudaMemcpyAsync(device, &value, sizeof value, cudaMemcpyHostToDevice, stream));
  OK(cudaMemcpyAsync(back, device, sizeof value, cudaMemcpyDeviceToHost, stream));
  value = 8;
  EXPECT(*back == 0);
  *flag = 1;
  OK(cudaStreamSynchronize(stream));
  EXPECT(*back == 7);
}

CASE(a_callback_runs_in_its_place) {
  int *number = managed<int>();
  cudaStream_t stream = new_stream();
  append<<<1, 1, 0, stream>>>(number, 1);
  OK(cudaLaunchHostFunc(stream, [](void *own) { *(int *)own = *(int *)own * 10 + 2; }, number));
  append<<<1, 1, 0, stream>>>(number, 3);
  finish();
  EXPECT(*number == 123);
}

CASE(host_threads_share_the_device) {
  int *counter = managed<int>();
  std::thread threads[4];
  for (auto &thread : threads)
    thread = std::thread([=] {
      for (int i = 0; i < 100; i++) {
        void *scratch;
        OK(cudaMalloc(&scratch, i % 10 ? 100 : 3 << 20));
        count_up<<<3, 50, 0, i % 2 ? cudaStreamPerThread : 0>>>(counter);
        OK(cudaFree(scratch));
      }
    });
  for (auto &thread : threads) thread.join();
  finish();
  EXPECT(*counter == 4 * 100 * 150);
}
