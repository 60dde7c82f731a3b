# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

add_executable(sporos_call_cost call_cost.cpp)
target_link_libraries(sporos_call_cost PRIVATE Sporos::sporos benchmark::benchmark)
sporos_warnings(sporos_call_cost)
if(SPOROS_ENABLE_FORTRAN)
  add_library(sporos_call_cost_fortran STATIC call_cost.f90)
  target_link_libraries(sporos_call_cost_fortran PRIVATE Sporos::fortran)
  target_link_libraries(sporos_call_cost PRIVATE sporos_call_cost_fortran)
  target_compile_definitions(sporos_call_cost PRIVATE SPOROS_ENABLE_FORTRAN)
endif()
