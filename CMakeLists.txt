cmake_minimum_required(VERSION 3.22)
project(heddle VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang" OR CMAKE_C_COMPILER_VERSION VERSION_LESS 18)
  message(FATAL_ERROR "Heddle needs clang 18 or later, for its vector types. `make` finds or installs one.")
endif()

set(HEDDLE_CPU native CACHE STRING "The -march of the interpreter and of compiled kernels")
option(HEDDLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HEDDLE_STRICT "Treat warnings as errors" OFF)

set(HEDDLE_GENERATED "${PROJECT_BINARY_DIR}/generated")
include(cmake/CudaToolkit.cmake)
include(cmake/CudaLists.cmake)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED libzstd liblz4 libelf jansson inih libxxhash)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/heddle")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -std=gnu2x -march=${HEDDLE_CPU} -ffp-contract=off -fno-math-errno -fno-strict-aliasing
  -Wall -Wextra -Wshadow -Wsign-conversion -Wshorten-64-to-32 -Wimplicit-int-conversion -Wfloat-conversion
  -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wundef -Wvla -Wimplicit-fallthrough
  -Wno-missing-field-initializers -Wno-psabi $<$<BOOL:${HEDDLE_STRICT}>:-Werror>)
add_link_options(-Wl,--as-needed)
if(HEDDLE_SANITIZE)
  # The shared runtime can be preloaded into CUDA programs, ahead of Heddle's library.
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                  OUTPUT_VARIABLE HEDDLE_SANITIZER_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(sanitizer_directory "${HEDDLE_SANITIZER_LIBRARY}" DIRECTORY)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined -shared-libsan "-Wl,-rpath,${sanitizer_directory}")
endif()

add_subdirectory(src)

# What the programs read at run time sits beside them, as it would under an installed prefix.
file(GLOB descriptions CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" gpus/*.ini)
foreach(path ${descriptions})
  configure_file(${path} share/heddle/${path} COPYONLY)
endforeach()
file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src" src/isa/*)
foreach(path ${headers} jit/frame.h jit/kernel.h)
  configure_file(src/${path} share/heddle/include/${path} COPYONLY)
endforeach()

heddle_cuda_program("${PROJECT_BINARY_DIR}/examples/hello" examples/hello.cu -lineinfo)
add_custom_target(examples DEPENDS "${PROJECT_BINARY_DIR}/examples/hello")

add_subdirectory(bench EXCLUDE_FROM_ALL)
enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
