// Checks copies and fills, and decides which of them the caller must wait for.
#include "cuda/api.h"
#include "device/transfer.h"

typedef struct {
  char *host;
  bool pageable, on_device;
} Side;

// A pointer that is said to be the device's must be known memory, and any known memory must hold the whole access.
static cudaError_t resolve(Plane plane, size_t width, size_t height, bool must_be_known, Side *side) {
  uint64_t address = (uintptr_t)plane.pointer, span;
  REQUIRE(height == 1 || width <= plane.pitch, cudaErrorInvalidPitchValue);
  REQUIRE_VALUE(address && !__builtin_mul_overflow(plane.pitch, height - 1, &span) &&
                !__builtin_add_overflow(span, width, &span));
  Allocation found;
  if (!memory_find(&MACHINE->memory, address, &found)) {
    REQUIRE_VALUE(!must_be_known && !memory_is_name(&MACHINE->memory, address));
    *side = (Side){(char *)plane.pointer, true, false};
    return cudaSuccess;
  }
  REQUIRE_VALUE(span <= found.address + found.size - address);
  *side = (Side){found.host + (address - found.address), false, found.kind == MEMORY_DEVICE};
  return cudaSuccess;
}

static cudaError_t transfer(struct CUstream_st *own, Rows rows, bool waits, bool stage) {
  if (!waits)
    return api_result(transfer_submit(MACHINE, &own->stream, rows, stage) ? cudaSuccess : cudaErrorMemoryAllocation);
  queue_wait_stream(QUEUE, &own->stream, true);
  TRY(api_synchronized(own->stream.device));
  transfer_now(&rows);
  return cudaSuccess;
}

// As the runtime's "API synchronization behavior" has it: only a copy between devices never blocks, one into pageable
// memory always does, and one out of it has read its source when it returns.
cudaError_t api_copy(struct CUstream_st *stream, Plane to, Plane from, size_t width, size_t height,
                     enum cudaMemcpyKind kind, bool waits) {
  REQUIRE((unsigned)kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (!width || !height) return cudaSuccess;
  Side target, source;
  TRY(resolve(to, width, height, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice, &target));
  TRY(resolve(from, width, height, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice, &source));
  waits = target.pageable || (waits && !(target.on_device && source.on_device));
  return transfer(stream, (Rows){target.host, source.host, to.pitch, from.pitch, width, height}, waits,
                  source.pageable);
}

cudaError_t api_copy_symbol(struct CUstream_st *stream, const void *symbol, size_t offset, const void *other,
                            size_t size, enum cudaMemcpyKind kind, bool to_symbol, bool waits) {
  uint64_t address, room;
  TRY(api_symbol(symbol, &address, &room));
  REQUIRE_VALUE(offset <= room && size <= room - offset);
  REQUIRE(kind >= cudaMemcpyDeviceToDevice || kind == (to_symbol ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost),
          cudaErrorInvalidMemcpyDirection);
  Plane variable = {(const void *)(address + offset)}, rest = {other};
  return api_copy(stream, to_symbol ? variable : rest, to_symbol ? rest : variable, size, 1, kind, waits);
}

cudaError_t api_fill(struct CUstream_st *stream, Plane to, int value, size_t width, size_t height, bool waits) {
  if (!width || !height) return cudaSuccess;
  Side target;
  TRY(resolve(to, width, height, true, &target));
  return transfer(stream, (Rows){target.host, NULL, to.pitch, 0, width, height, value}, waits && !target.on_device,
                  false);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t size,
                                cudaStream_t stream) {
  ENTER_STREAM(stream);
  REQUIRE(api_is_device(to_device) && api_is_device(from_device), cudaErrorInvalidDevice);
  return api_copy(own, (Plane){to}, (Plane){from}, size, 1, cudaMemcpyDeviceToDevice, false);
}

// It is ordered with all the work of both devices.
cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size) {
  ENTER_STREAM(NULL);
  queue_wait_device(QUEUE, (uint32_t)to_device);
  queue_wait_device(QUEUE, (uint32_t)from_device);
  TRY(cudaMemcpyPeerAsync(to, to_device, from, from_device, size, NULL));
  queue_wait_stream(QUEUE, &own->stream, true);
  return api_synchronized(own->stream.device);
}
