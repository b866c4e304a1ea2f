// The OpenCL side of workload.h: CUDA's spellings mapped onto OpenCL C.
#pragma once
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <map>
#include <string>

#define KERNELS(...) const char *kernel_text = #__VA_ARGS__;
#define LAUNCH(kernel, grid, block, ...) launch(#kernel, grid, block, __VA_ARGS__)
extern const char *kernel_text;

struct dim3 {
  size_t x, y, z;
  dim3(size_t x = 1, size_t y = 1, size_t z = 1) : x(x), y(y), z(z) {}
};

struct Device {
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  std::map<std::string, cl_kernel> kernels;
  Device() {
    const char *sources[] = {
        "#define __global__ __kernel\n#define __shared__ __local\n#define GLOBAL __global\n"
        "#define XYZ(f) ((int3)((int)f(0), (int)f(1), (int)f(2)))\n"
        "#define threadIdx XYZ(get_local_id)\n#define blockIdx XYZ(get_group_id)\n"
        "#define blockDim XYZ(get_local_size)\n#define gridDim XYZ(get_num_groups)\n"
        "#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
        "#define atomicAdd atomic_add\n#define atomicMin atomic_min\n#define fmaf fma\n"
        "#define sqrtf sqrt\n#define rsqrtf rsqrt\n#define expf exp\n#define logf log\n#define fabsf fabs\n"
        "#define __device__\n#define uint64_t ulong\n",
        kernel_text};
    cl_platform_id platform;
    cl_device_id id;
    REQUIRE_OK(clGetPlatformIDs(1, &platform, nullptr));
    REQUIRE_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr));
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, id, 0, nullptr);
    program = clCreateProgramWithSource(context, 2, sources, nullptr, nullptr);
    REQUIRE_OK(clBuildProgram(program, 1, &id, "", nullptr, nullptr));
  }
};

inline Device &opencl() {
  static Device device;
  return device;
}

inline void finish() { REQUIRE_OK(clFinish(opencl().queue)); }

template <class... Args> void launch(const char *name, dim3 grid, dim3 block, Args... args) {
  cl_kernel &kernel = opencl().kernels[name];
  if (!kernel) kernel = clCreateKernel(opencl().program, name, nullptr);
  cl_uint index = 0;
  for (cl_int status : {clSetKernelArg(kernel, index++, sizeof args, &args)...}) REQUIRE_OK(status);
  size_t local[] = {block.x, block.y, block.z};
  size_t global[] = {grid.x * block.x, grid.y * block.y, grid.z * block.z};
  REQUIRE_OK(clEnqueueNDRangeKernel(opencl().queue, kernel, 3, nullptr, global, local, 0, nullptr, nullptr));
}

template <class T> struct Buffer {
  cl_mem device;
  size_t count;
  explicit Buffer(const std::vector<T> &host) : count(host.size()) {
    device = clCreateBuffer(opencl().context, CL_MEM_READ_WRITE, count * sizeof(T), nullptr, nullptr);
    write(host);
  }
  void write(const std::vector<T> &host) {
    REQUIRE_OK(
        clEnqueueWriteBuffer(opencl().queue, device, CL_TRUE, 0, count * sizeof(T), host.data(), 0, nullptr, nullptr));
  }
  std::vector<T> read() const {
    std::vector<T> host(count);
    REQUIRE_OK(
        clEnqueueReadBuffer(opencl().queue, device, CL_TRUE, 0, count * sizeof(T), host.data(), 0, nullptr, nullptr));
    return host;
  }
};
