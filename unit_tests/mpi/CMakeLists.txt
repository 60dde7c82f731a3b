# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

add_executable(sporos_mpi_tests errors.cpp halos.cpp operations.cpp ranks.cpp sums.cpp traffic.cpp)
target_link_libraries(sporos_mpi_tests PRIVATE Sporos::mpi sporos_test_reference)
target_include_directories(sporos_mpi_tests PRIVATE
  "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/perf_tests") # the transport, and its counters
set_target_properties(sporos_mpi_tests PROPERTIES UNITY_BUILD ON)
target_compile_options(sporos_mpi_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
sporos_warnings(sporos_mpi_tests)

foreach(ranks 1 2 3 5)
  sporos_add_mpi_test(mpi.ranks_${ranks} ${ranks} sporos_mpi_tests)
endforeach()
sporos_add_mpi_test(mpi.staged 3 sporos_mpi_tests)
set_property(TEST mpi.staged APPEND PROPERTY ENVIRONMENT SPOROS_MPI_BUFFERS=staged)
