# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The label "long" marks the sweeps over sizes, which a run under a
# sanitizer leaves out by `ctest -LE long` or `sporos_unit_tests '--run_test=!@long'`.

find_package(Boost 1.70 REQUIRED)

add_library(sporos_test_main STATIC support/main.cpp)
target_link_libraries(sporos_test_main PUBLIC Sporos::sporos Boost::headers)
target_compile_definitions(sporos_test_main PUBLIC BOOST_TEST_NO_LIB)
target_include_directories(sporos_test_main PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
sporos_warnings(sporos_test_main)

file(GLOB suite_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER suite_sources EXCLUDE REGEX "/(mpi|support)/[^/]*$|/(reference|misuse)\\.cpp$")

set(SPOROS_TEST_FILES "" CACHE STRING "Build only the suites whose file matches this regex")
list(FILTER suite_sources INCLUDE REGEX "${SPOROS_TEST_FILES}|/fast_math/accumulator")
option(SPOROS_OPTIMIZE_TESTS "Optimise the tests of AD and expressions, which are header code" OFF)

# The inputs and the serial reference. They include no Kokkos header, and compile quickly.
file(GLOB reference_sources CONFIGURE_DEPENDS */reference.cpp support/*.cpp)
list(FILTER reference_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(sporos_test_reference STATIC ${reference_sources})
target_link_libraries(sporos_test_reference PUBLIC sporos_test_main)
sporos_warnings(sporos_test_reference)

set(strict_sources ${suite_sources})
list(FILTER strict_sources EXCLUDE REGEX "/fast_math/[^/]*$")
add_executable(sporos_unit_tests ${strict_sources})
find_package(Threads REQUIRED)
target_link_libraries(sporos_unit_tests PRIVATE sporos_test_reference Threads::Threads)
target_include_directories(sporos_unit_tests PRIVATE "${PROJECT_SOURCE_DIR}/src") # the choosers
sporos_warnings(sporos_unit_tests)

# The suites only arrange calls, and optimising them would triple the time that they take to build.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  target_compile_options(sporos_test_main PRIVATE -O0)
  target_compile_options(sporos_unit_tests PRIVATE -O0)
  function(optimize pattern level)
    set(files ${strict_sources})
    list(FILTER files INCLUDE REGEX "${pattern}")
    if(files)
      # g++ cannot see that derivatives are read only if their tape was long enough.
      set_source_files_properties(${files} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
        COMPILE_OPTIONS "${level};$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
    endif()
  endfunction()
  # The long sums would run for minutes, and the linker may take their kernels from either file.
  if(strict_sources MATCHES "/long_sums")
    optimize("/(long_sums|every_call)" -O2)
  endif()
  if(SPOROS_OPTIMIZE_TESTS)
    optimize("/(ad|expr)/[^/]*$" -O1)
    # These would take five minutes. The examples run their features optimised.
    optimize("/(displacements|layers|loop_sums)\\.cpp$" -O0)
  endif()
endif()

sporos_precompile(sporos_unit_tests PRIVATE <Kokkos_Core.hpp> <boost/test/unit_test.hpp>)

# What a user's file gets from the headers under fast math. It is a program of its own, since the
# linker keeps one copy of each inline function, and this flag also flushes subnormal numbers.
set(fast_math_sources ${suite_sources})
list(FILTER fast_math_sources INCLUDE REGEX "/fast_math/[^/]*$")
add_executable(sporos_fast_math_tests ${fast_math_sources})
target_link_libraries(sporos_fast_math_tests PRIVATE sporos_test_reference)
sporos_warnings(sporos_fast_math_tests)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  target_compile_options(sporos_fast_math_tests PRIVATE -O2 -ffast-math
    $<$<CXX_COMPILER_ID:Clang,IntelLLVM>:-Wno-unknown-warning-option -Wno-nan-infinity-disabled>)
  target_link_options(sporos_fast_math_tests PRIVATE -ffast-math)
endif()

# Each suite of those files is a test.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suite_sources})
foreach(source IN LISTS suite_sources)
  set(program sporos_unit_tests)
  if(source IN_LIST fast_math_sources)
    set(program sporos_fast_math_tests)
  endif()
  file(STRINGS "${source}" openings REGEX "^BOOST_(AUTO|FIXTURE)_TEST_SUITE\\(")
  foreach(opening IN LISTS openings)
    string(REGEX REPLACE "^[A-Z_]+\\(([a-z_0-9]+).*" "\\1" suite "${opening}")
    add_test(NAME unit.${suite} COMMAND ${program} --run_test=${suite})
    if(opening MATCHES "label\\(\"long\"\\)")
      set_tests_properties(unit.${suite} PROPERTIES LABELS long)
    endif()
  endforeach()
endforeach()

if(Kokkos_ENABLE_OPENMP)
  foreach(threads 1 2 7)
    add_test(NAME unit.hashes.threads_${threads} COMMAND sporos_unit_tests --run_test=hashes)
    set_tests_properties(unit.hashes.threads_${threads} PROPERTIES ENVIRONMENT
      "OMP_NUM_THREADS=${threads};KOKKOS_NUM_THREADS=${threads};OMP_WAIT_POLICY=passive")
  endforeach()
endif()

if(NOT SPOROS_KOKKOS_DEVICES MATCHES "CUDA|HIP|SYCL" AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  add_library(sporos_misuse OBJECT EXCLUDE_FROM_ALL core/misuse.cpp)
  target_link_libraries(sporos_misuse PRIVATE Sporos::sporos)
  target_compile_definitions(sporos_misuse PRIVATE SPOROS_EXPECT_ERRORS)
  target_compile_options(sporos_misuse PRIVATE $<$<CXX_COMPILER_ID:Clang>:-ferror-limit=0>)
  set_target_properties(sporos_misuse PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME unit.misuse COMMAND "${CMAKE_COMMAND}"
    "-DBUILD_DIR=${CMAKE_BINARY_DIR}" -DTARGET=sporos_misuse "-DCONFIG=$<CONFIG>"
    "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/core/misuse.cpp"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/support/expect_errors.cmake")
  set_tests_properties(unit.misuse PROPERTIES RUN_SERIAL ON) # It runs the build tool.
endif()

add_subdirectory(bindings)

if(SPOROS_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
