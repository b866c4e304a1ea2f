// For clang-tidy only: just enough of CUDA's device side to parse this project's kernels as host code.
#pragma once
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __noinline__
#define __launch_bounds__(...)
#define __HOST_DEFINES_H__
#define CUDARTAPI
#define CUDARTAPI_CDECL
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#define __device_builtin__
#define __device_builtin_surface_type__
#define __device_builtin_texture_type__
#define __cudart_builtin__
#define __inline__ inline
#define __forceinline__ inline
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cuda_runtime.h>

extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = nullptr);
extern "C" cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern __device__ const uint3 threadIdx, blockIdx, blockDim, gridDim;

template <class T, class... More> cudaError_t cudaMemcpyToSymbol(T &, const void *, More...);
template <class T, class... More> cudaError_t cudaMemcpyFromSymbol(void *, T &, More...);
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, T *);
template <class T> cudaError_t cudaFuncSetAttribute(T *, cudaFuncAttribute, int);

#define ON_DEVICE(name) template <class T, class... More> __device__ T name(T, More...);
#define ATOMIC(name) template <class T, class... More> __device__ T name(T *, More...);
#define WARP(name) template <class T, class... More> __device__ T name(unsigned, T, More...);
// clang-format off
ON_DEVICE(min) ON_DEVICE(max) ON_DEVICE(fmax) ON_DEVICE(fmaxf) ON_DEVICE(fmaf) ON_DEVICE(fabs) ON_DEVICE(fabsf)
ON_DEVICE(sqrt) ON_DEVICE(sqrtf) ON_DEVICE(rsqrtf) ON_DEVICE(exp) ON_DEVICE(expf) ON_DEVICE(log) ON_DEVICE(logf)
ON_DEVICE(sin) ON_DEVICE(cos) ON_DEVICE(cosf) ON_DEVICE(pow) ON_DEVICE(erff) ON_DEVICE(atan2)
ATOMIC(atomicAdd) ATOMIC(atomicSub) ATOMIC(atomicMin) ATOMIC(atomicMax) ATOMIC(atomicOr) ATOMIC(atomicXor)
ATOMIC(atomicInc) ATOMIC(atomicExch) ATOMIC(atomicCAS)
WARP(__shfl_sync) WARP(__shfl_up_sync) WARP(__shfl_down_sync) WARP(__shfl_xor_sync)
    // clang-format on
    __device__ void __threadfence(),
    __threadfence_block(), __trap();
__device__ unsigned __activemask(), __isShared(const void *), __ballot_sync(unsigned, int);
__device__ int __all_sync(unsigned, int), __any_sync(unsigned, int), __uni_sync(unsigned, int);
__device__ int __syncthreads_count(int), __syncthreads_or(int), __syncthreads_and(int), printf(const char *, ...);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *);
