# `benchmarks` builds each workload twice: with nvcc, and as its OpenCL twin against PoCL.
set(HEDDLE_POCL "${PROJECT_SOURCE_DIR}/.tools/pocl" CACHE PATH "The prefix that holds PoCL 7.1")
file(GLOB sources CONFIGURE_DEPENDS workloads/*.cu)
file(GLOB headers CONFIGURE_DEPENDS workloads/*.h)
set(programs "")
foreach(source ${sources} launches.cu)
  get_filename_component(name "${source}" NAME_WE)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  heddle_cuda_program("${program}" "${source}" -O3)
  list(APPEND programs "${program}")
  file(STRINGS "${source}" twinned REGEX "^KERNELS")
  if(twinned)
    add_custom_command(OUTPUT "${program}-opencl" DEPENDS "${source}" ${headers} VERBATIM
                       COMMAND g++ -O2 -ffp-contract=off -DOPENCL -x c++ "${source}" -o "${program}-opencl"
                               "-I${HEDDLE_POCL}/include" "-L${HEDDLE_POCL}/lib" "-Wl,-rpath,${HEDDLE_POCL}/lib" -lOpenCL)
    list(APPEND programs "${program}-opencl")
  endif()
endforeach()
add_custom_target(benchmarks DEPENDS ${programs})
