# Finds the CUDA toolkit. CMake's own module is not used, since it cannot find one that came as Python packages.
set(HEDDLE_CUDA_MAJOR 13)
set(HEDDLE_RUNTIME_LIBRARY libcudart.so.${HEDDLE_CUDA_MAJOR})
find_program(HEDDLE_NVCC nvcc PATHS /usr/local/cuda/bin "${PROJECT_SOURCE_DIR}/.tools/cuda/bin" REQUIRED)

# nvcc says where its own files are, even from behind a link or a wrapper.
execute_process(COMMAND "${HEDDLE_NVCC}" --dryrun -E -x cu /dev/null ERROR_VARIABLE settings)
string(REGEX MATCH "#\\$ TOP=([^\n]*)" matched "${settings}")
get_filename_component(top "${CMAKE_MATCH_1}" REALPATH)
file(GLOB roots "${top}/targets/*" "${top}")
find_path(HEDDLE_CUDA_INCLUDE cuda_runtime_api.h HINTS ${roots} PATH_SUFFIXES include REQUIRED)
find_file(HEDDLE_CUDART ${HEDDLE_RUNTIME_LIBRARY} HINTS ${roots} PATH_SUFFIXES lib lib64 REQUIRED)
get_filename_component(HEDDLE_CUDA_LIBRARIES "${HEDDLE_CUDART}" DIRECTORY)

# heddle_cuda_program(OUTPUT SOURCE [FLAGS...]) builds a program with nvcc, as a user would.
function(heddle_cuda_program output source)
  get_filename_component(source "${source}" ABSOLUTE)
  get_filename_component(directory "${source}" DIRECTORY)
  get_filename_component(destination "${output}" DIRECTORY)
  file(GLOB headers "${directory}/*.h")
  file(MAKE_DIRECTORY "${destination}")
  add_custom_command(OUTPUT "${output}" DEPENDS "${source}" ${headers} VERBATIM
                     COMMAND "${HEDDLE_NVCC}" "${source}" -o "${output}" "-L${HEDDLE_CUDA_LIBRARIES}" ${ARGN})
endfunction()
