# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# These start and end Kokkos themselves, so each is a program of its own.

add_executable(sporos_c_tests c_program.c)
target_link_libraries(sporos_c_tests PRIVATE Sporos::sporos)
set_target_properties(sporos_c_tests PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
sporos_warnings(sporos_c_tests)
add_test(NAME bindings.c COMMAND sporos_c_tests)

if(SPOROS_ENABLE_FORTRAN)
  add_executable(sporos_fortran_tests fortran_program.f90)
  target_link_libraries(sporos_fortran_tests PRIVATE Sporos::fortran)
  add_test(NAME bindings.fortran COMMAND sporos_fortran_tests)
  add_test(NAME bindings.fortran_stops COMMAND sporos_fortran_tests stop)
  set_tests_properties(bindings.fortran_stops PROPERTIES
    PASS_REGULAR_EXPRESSION "sporos::scatter_add: index 4 " FAIL_REGULAR_EXPRESSION "went on")
endif()

if(SPOROS_ENABLE_PYTHON)
  add_test(NAME bindings.python COMMAND "${SPOROS_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider
    "${CMAKE_CURRENT_SOURCE_DIR}/python")
  set_tests_properties(bindings.python PROPERTIES
    ENVIRONMENT_MODIFICATION "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/bindings/python")
endif()
