// Copies, fills and hints in a stream.
#include "cuda/api.h"

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, size, from, size, size, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                         enum cudaMemcpyKind kind) {
  ENTER_STREAM(NULL);
  return api_copy(own, (Plane){to, to_pitch}, (Plane){from, from_pitch}, width, height, kind, true);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream) {
  ENTER_STREAM(stream);
  return api_copy(own, (Plane){to, to_pitch}, (Plane){from, from_pitch}, width, height, kind, false);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind) {
  ENTER_STREAM(NULL);
  return api_copy_symbol(own, symbol, offset, from, size, kind, true, true);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind) {
  ENTER_STREAM(NULL);
  return api_copy_symbol(own, symbol, offset, to, size, kind, false, true);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream) {
  ENTER_STREAM(stream);
  return api_copy_symbol(own, symbol, offset, from, size, kind, true, false);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
  ENTER_STREAM(stream);
  return api_copy_symbol(own, symbol, offset, to, size, kind, false, false);
}

cudaError_t cudaMemset(void *to, int value, size_t size) { return cudaMemset2D(to, size, value, size, 1); }

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream) {
  return cudaMemset2DAsync(to, size, value, size, 1, stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
  ENTER_STREAM(NULL);
  return api_fill(own, (Plane){to, pitch}, value, width, height, true);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  ENTER_STREAM(stream);
  return api_fill(own, (Plane){to, pitch}, value, width, height, false);
}

// Managed memory never moves, and every stream can reach all of it.
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, struct cudaMemLocation location, unsigned flags,
                                 cudaStream_t stream) {
  ENTER_STREAM(stream);
  REQUIRE_VALUE(!flags);
  REQUIRE(location.type != cudaMemLocationTypeDevice || api_is_device(location.id), cudaErrorInvalidDevice);
  return api_require_managed(pointer, size);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size, unsigned flags) {
  ENTER_STREAM(stream);
  REQUIRE_VALUE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle);
  return api_require_managed(pointer, size);
}
