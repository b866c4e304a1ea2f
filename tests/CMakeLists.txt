# `tests` builds everything that ctest runs. Each *_test.c is one program.
pkg_check_modules(TESTING REQUIRED cmocka mpfr)
set(HEDDLE_TEST_PROGRAMS "${PROJECT_BINARY_DIR}/tests/programs" CACHE PATH "Where the CUDA test programs are")

add_library(support STATIC support/test.c support/rig.c isa/forms.c jit/generator.c)
target_include_directories(support PUBLIC .)
target_link_libraries(support PUBLIC core ${TESTING_LINK_LIBRARIES})
target_compile_definitions(support PUBLIC TEST_PROGRAMS="${HEDDLE_TEST_PROGRAMS}" TEST_SOURCES="${PROJECT_SOURCE_DIR}"
                           TEST_PRELOAD="${HEDDLE_SANITIZER_LIBRARY}")
add_custom_target(tests)
add_dependencies(tests heddle)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.c)
foreach(source ${sources})
  string(REGEX REPLACE "/(.*)\\.c" "_\\1" name "${source}")
  add_executable(${name} ${source})
  target_link_libraries(${name} support)
  # One level below the prefix, like bin/, so that it finds share/ and lib/.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

include(cuda/programs/programs.cmake)
