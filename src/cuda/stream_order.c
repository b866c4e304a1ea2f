// Waiting for streams, ordering them with events, and host callbacks.
#include "cuda/api.h"
#include "device/transfer.h"

#define GIVE(pointer, value)                                                                                           \
  ENTER_STREAM(stream);                                                                                                \
  REQUIRE_VALUE(pointer);                                                                                              \
  *(pointer) = (value);                                                                                                \
  return cudaSuccess

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) { GIVE(flags, own->flags); }
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) { GIVE(priority, own->priority); }
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) { GIVE(id, own->id); }
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) { GIVE(device, (int)own->stream.device); }

// No capture can have begun.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
  GIVE(status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ENTER_STREAM(stream);
  queue_wait_stream(QUEUE, &own->stream, own->stream.legacy);
  return api_synchronized(own->stream.device);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  ENTER_STREAM(stream);
  return queue_is_clear(QUEUE, &own->stream, own->stream.legacy) ? api_synchronized(own->stream.device)
                                                                 : cudaErrorNotReady;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  ENTER_STREAM(stream);
  REQUIRE(api_is_event(event) && event->device == own->stream.device, cudaErrorInvalidResourceHandle);
  REQUIRE_VALUE(flags == cudaEventRecordDefault);
  queue_hold(QUEUE, &event->marker, transfer_submit_marker(MACHINE, &own->stream, NULL));
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  ENTER_STREAM(stream);
  REQUIRE(api_is_event(event), cudaErrorInvalidResourceHandle);
  REQUIRE_VALUE(flags == cudaEventWaitDefault);
  Operation *awaited = queue_retain(QUEUE, &event->marker);
  if (awaited) queue_release(QUEUE, transfer_submit_marker(MACHINE, &own->stream, awaited));
  queue_release(QUEUE, awaited);
  return cudaSuccess;
}

// One of the two functions is set.
typedef struct {
  cudaHostFn_t function;
  cudaStreamCallback_t callback;
  cudaStream_t stream;
  uint32_t device;
  void *data;
} HostCall;

static void call_host(void *argument) {
  const HostCall *call = argument;
  cudaError_t status = api_synchronized(call->device);
  if (call->callback) call->callback(call->stream, status, call->data);
  else if (status == cudaSuccess) call->function(call->data);
}

static cudaError_t submit_call(HostCall call) {
  ENTER_STREAM(call.stream);
  REQUIRE_VALUE(call.function || call.callback);
  call.device = own->stream.device;
  transfer_submit_callback(MACHINE, &own->stream, call_host, &call, sizeof call);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
  return submit_call((HostCall){function, .stream = stream, .data = data});
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags) {
  REQUIRE_VALUE(!flags);
  return submit_call((HostCall){.callback = callback, .stream = stream, .data = data});
}
