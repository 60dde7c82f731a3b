# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Installs Sporos, moves the installation, and builds and runs an outside project on it.

file(REMOVE_RECURSE "${work}")
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND "${CMAKE_COMMAND}" --install "${build}" --config "${config}" --prefix "${work}/first")
file(RENAME "${work}/first" "${work}/moved")

execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE
  COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${project}" "${work}/build"
    --build-generator "${generator}" --build-config "${config}"
    --build-options
      "-DSporos_ROOT=${work}/moved"
      "-DCMAKE_CXX_COMPILER=${compiler}"
      "-DCMAKE_CXX_FLAGS=${flags}"
    --test-command uses_sporos)
if(NOT output MATCHES "gradient: 2 0 1 0\n")
  message(FATAL_ERROR "The outside project did not print the gradient 2 0 1 0")
endif()
