include_directories(. "${HEDDLE_GENERATED}")
include_directories(SYSTEM "${HEDDLE_CUDA_INCLUDE}" ${LIBRARIES_INCLUDE_DIRS})

# Everything below the CUDA API and the command line.
file(GLOB core CONFIGURE_DEPENDS base/*.c gpu/*.c ir/*.c ptx/*.c exec/*.c interp/*.c jit/*.c device/*.c report/*.c)
list(FILTER core EXCLUDE REGEX "_main\\.c$")
add_library(core STATIC ${core})
target_include_directories(core INTERFACE .)
target_link_libraries(core PUBLIC ${LIBRARIES_LINK_LIBRARIES} m)

# A system compiler is looked for on PATH at run time, and any other where it was at build time.
string(REGEX REPLACE "^(/usr)?/bin/" "" clang "${CMAKE_C_COMPILER}")
set_source_files_properties(jit/cache.c PROPERTIES COMPILE_DEFINITIONS
                            "HEDDLE_CLANG=\"${clang}\";HEDDLE_CPU_FLAG=\"-march=${HEDDLE_CPU}\"")

add_executable(heddle-compile jit/compile_main.c)
target_link_libraries(heddle-compile core)
set_target_properties(heddle-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

file(GLOB runtime CONFIGURE_DEPENDS cuda/*.c)
list(FILTER runtime EXCLUDE REGEX "/driver\\.c$")
file(GLOB per_thread CONFIGURE_DEPENDS cuda/stream_*.c)
add_library(per_thread OBJECT ${per_thread})
target_compile_definitions(per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
add_library(cudart SHARED ${runtime})
target_link_libraries(cudart PRIVATE per_thread core)
target_link_options(cudart PRIVATE -Wl,-Bsymbolic -Wl,-z,nodelete "-Wl,--version-script=${HEDDLE_GENERATED}/runtime.map")
set_target_properties(cudart PROPERTIES SOVERSION ${HEDDLE_CUDA_MAJOR})

add_library(cuda SHARED cuda/driver.c)
target_link_libraries(cuda PRIVATE cudart)
set_target_properties(cuda PROPERTIES SOVERSION 1)

file(GLOB cli CONFIGURE_DEPENDS cli/*.c)
add_executable(heddle ${cli})
target_link_libraries(heddle core)
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}"
                           HEDDLE_RUNTIME_LIBRARY="${HEDDLE_RUNTIME_LIBRARY}")
add_dependencies(heddle cudart cuda heddle-compile)
