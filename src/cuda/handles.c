// Making and ending streams and events, and asking about events.
#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "cuda/api.h"

enum { GREATEST_PRIORITY = -5 };

static void set_live(Live *live, bool is_live) {
  pthread_rwlock_wrlock(&runtime.lock);
  if (is_live) DL_APPEND(runtime.live, live);
  else DL_DELETE(runtime.live, live);
  pthread_rwlock_unlock(&runtime.lock);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  TRY(api_enter());
  if (least) *least = 0;
  if (greatest) *greatest = GREATEST_PRIORITY;
  return cudaSuccess;
}

// A priority is a hint, which is kept but orders nothing.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
  TRY(api_enter());
  REQUIRE_VALUE(stream && flags <= cudaStreamNonBlocking);
  *stream = heap_allocate(sizeof **stream);
  **stream = (struct CUstream_st){{this_thread.device, flags != cudaStreamNonBlocking},
                                  STREAM_MAGIC,
                                  flags,
                                  GREATER(LESSER(priority, 0), GREATEST_PRIORITY),
                                  ++runtime.stream_ids};
  set_live(&(*stream)->live, true);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  return cudaStreamCreateWithPriority(stream, cudaStreamDefault, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  ENTER_STREAM(stream);
  REQUIRE(own == stream, cudaErrorInvalidResourceHandle);
  own->magic = 0;
  set_live(&own->live, false);
  queue_abandon(QUEUE, &own->stream);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  TRY(api_enter());
  REQUIRE_VALUE(event && flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
  *event = heap_allocate(sizeof **event);
  **event = (struct CUevent_st){EVENT_MAGIC, flags, this_thread.device};
  set_live(&(*event)->live, true);
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  TRY(api_enter());
  REQUIRE(api_is_event(event), cudaErrorInvalidResourceHandle);
  queue_hold(QUEUE, &event->marker, NULL);
  event->magic = 0;
  set_live(&event->live, false);
  free(event);
  return cudaSuccess;
}

// Gives the time of the event's latest record, or 0 if it has none.
static cudaError_t observe(cudaEvent_t event, bool wait, uint64_t *time) {
  TRY(api_enter());
  REQUIRE(api_is_event(event), cudaErrorInvalidResourceHandle);
  Operation *marker = queue_retain(QUEUE, &event->marker);
  if (marker && wait) queue_wait(QUEUE, marker);
  bool done = !marker || marker->done;
  *time = marker && done ? marker->ended_at : 0;
  queue_release(QUEUE, marker);
  return done ? api_synchronized(event->device) : cudaErrorNotReady;
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return observe(event, false, &(uint64_t){0}); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return observe(event, true, &(uint64_t){0}); }

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  uint64_t first, second;
  REQUIRE_VALUE(milliseconds);
  TRY(observe(start, false, &first));
  TRY(observe(end, false, &second));
  REQUIRE(first && second && !((start->flags | end->flags) & cudaEventDisableTiming), cudaErrorInvalidResourceHandle);
  *milliseconds = (float)((double)(int64_t)(second - first) / MILLISECOND);
  return cudaSuccess;
}
