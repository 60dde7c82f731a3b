# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
find_package(benchmark 1.7 REQUIRED)

add_executable(
  sporos_benchmarks
  main.cpp
  harness/harness.cpp
  indexing/cases.cpp
  indexing/neighbourhood.cpp
  indexing/workloads.cpp
  softmax/cases.cpp
  stack/cases.cpp)
target_include_directories(sporos_benchmarks PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sporos_benchmarks PRIVATE Sporos::sporos benchmark::benchmark)
sporos_warnings(sporos_benchmarks)

add_test(NAME benchmarks COMMAND sporos_benchmarks --scale=2048 --check_only)
