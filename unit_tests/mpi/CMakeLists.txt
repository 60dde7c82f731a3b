# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

add_executable(sporos_mpi_tests communicators.cpp errors.cpp failing_new.cpp halos.cpp memory.cpp
  operations.cpp ranks.cpp sums.cpp tapes.cpp traffic.cpp)
target_link_libraries(sporos_mpi_tests PRIVATE Sporos::mpi sporos_test_reference)
target_include_directories(sporos_mpi_tests PRIVATE
  "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/perf_tests") # the transport, and its counters
set_target_properties(sporos_mpi_tests PROPERTIES UNITY_BUILD ON)
set_source_files_properties(failing_new.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(sporos_mpi_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
sporos_warnings(sporos_mpi_tests)

foreach(ranks 1 2 3 5)
  sporos_add_mpi_test(mpi.ranks_${ranks} ${ranks} sporos_mpi_tests)
endforeach()
sporos_add_mpi_test(mpi.threads 3 sporos_mpi_tests
  --run_test=mpi_communicators/threads_use_their_own_plans_at_once -- threads)
sporos_add_mpi_test(mpi.staged 3 sporos_mpi_tests)
set_property(TEST mpi.staged APPEND PROPERTY ENVIRONMENT SPOROS_MPI_BUFFERS=staged)
