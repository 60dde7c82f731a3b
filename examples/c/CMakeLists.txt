# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Also a project of its own, on an installed Sporos.
cmake_minimum_required(VERSION 3.25)
project(CHistogram LANGUAGES C)

if(NOT TARGET Sporos::sporos)
  find_package(Sporos 0.1 REQUIRED)
endif()

add_executable(c_histogram main.c)
target_link_libraries(c_histogram PRIVATE Sporos::sporos)

if(SPOROS_ENABLE_TESTS)
  add_test(NAME examples.c COMMAND c_histogram)
endif()
