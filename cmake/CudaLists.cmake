# Lists the toolkit's entry points and error names, so that Heddle exports exactly what the real libraries do.

# Writes MACRO(name) for each name, sorted, touching the file only if it changes.
function(heddle_write_list file macro names)
  list(REMOVE_DUPLICATES names)
  list(SORT names)
  list(TRANSFORM names REPLACE ".+" "${macro}(\\0)\n")
  string(JOIN "" text ${names})
  file(CONFIGURE OUTPUT "${HEDDLE_GENERATED}/${file}" CONTENT "${text}")
endfunction()

execute_process(COMMAND "${CMAKE_NM}" -D --defined-only "${HEDDLE_CUDART}" OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" names "${symbols}")
list(TRANSFORM names REPLACE " T " "")
heddle_write_list(runtime_entries.inc ENTRY "${names}")

set(names "")
foreach(flag "" -DCUDA_API_PER_THREAD_DEFAULT_STREAM)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -E -P ${flag} -x c "${HEDDLE_CUDA_INCLUDE}/cuda.h"
                  OUTPUT_VARIABLE header COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "CUresult +cu[A-Za-z0-9_]+" found "${header}")
  list(APPEND names ${found})
endforeach()
list(TRANSFORM names REPLACE "CUresult +" "")
heddle_write_list(driver_entries.inc ENTRY "${names}")

file(STRINGS "${HEDDLE_CUDA_INCLUDE}/driver_types.h" names REGEX "^ *(cudaSuccess|cudaError[A-Za-z0-9]+) *=")
list(TRANSFORM names REPLACE "^ *([A-Za-z0-9]+).*" "\\1")
list(FILTER names INCLUDE REGEX "^cuda")
heddle_write_list(error_names.inc ERROR_NAME "${names}")

# The real library versions every symbol with its soname.
file(CONFIGURE OUTPUT "${HEDDLE_GENERATED}/runtime.map"
     CONTENT "${HEDDLE_RUNTIME_LIBRARY} { global: cuda*; __cuda*; heddle_*; __gmon_start__; local: *; };\n")
