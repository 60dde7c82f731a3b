# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# A project of its own that uses Sporos. Copy it to start yours, and keep one of the three ways.
cmake_minimum_required(VERSION 3.25)
project(UsesSporos LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF) # nvcc_wrapper has no -std=gnu++20.

if(SPOROS_GIT_URL)
  set(SPOROS_GIT_TAG HEAD CACHE STRING "A tag, branch or commit; HEAD is the default branch")
  include(FetchContent)
  FetchContent_Declare(Sporos GIT_REPOSITORY "${SPOROS_GIT_URL}" GIT_TAG "${SPOROS_GIT_TAG}")
  FetchContent_MakeAvailable(Sporos)
elseif(SPOROS_FOLDER)
  find_package(Kokkos REQUIRED) # Sporos uses the Kokkos::kokkos that is already there.
  add_subdirectory("${SPOROS_FOLDER}" sporos)
else()
  find_package(Sporos 0.1 REQUIRED)
endif()

add_executable(uses_sporos main.cpp springs.cpp)
target_link_libraries(uses_sporos PRIVATE Sporos::sporos)
