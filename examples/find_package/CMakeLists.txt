# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# A project of its own that uses an installed Sporos. Copy it to start yours.
cmake_minimum_required(VERSION 3.25)
project(UsesSporos LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Sporos 0.1 REQUIRED)

add_executable(uses_sporos main.cpp)
target_link_libraries(uses_sporos PRIVATE Sporos::sporos)
