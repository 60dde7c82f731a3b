# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

set(suites matrix_reader mesh_reader picture_reader programs solvers)
if(SPOROS_ENABLE_LARGE_EXAMPLES)
  list(APPEND suites hexahedra message_passing potentials)
endif()
list(TRANSFORM suites APPEND .cpp OUTPUT_VARIABLE sources)
add_executable(example_tests ${sources})
target_link_libraries(example_tests PRIVATE sporos_example_readers sporos_test_main)
target_compile_definitions(example_tests PRIVATE DATA_DIR="${SPOROS_DATA_DIR}")
foreach(program euler graph_attention hexahedra inverse_elasticity lennard_jones lumped_mass
    message_passing neural_potential newton relax_mesh rotate_images silicon sparse_products)
  if(TARGET ${program})
    string(TOUPPER ${program} name)
    target_compile_definitions(example_tests PRIVATE ${name}="$<TARGET_FILE:${program}>")
    add_dependencies(example_tests ${program})
  endif()
endforeach()
sporos_warnings(example_tests)

foreach(suite IN LISTS suites)
  add_test(NAME examples.${suite} COMMAND example_tests --run_test=${suite})
endforeach()
add_test(NAME examples.array_expressions COMMAND array_expressions)
set_tests_properties(examples.array_expressions PROPERTIES
  PASS_REGULAR_EXPRESSION "entries: +52200\n.*differ: +0\n.*gradient: +-7800\n")
if(TARGET silicon)
  find_package(Python3 QUIET COMPONENTS Interpreter)
  execute_process(COMMAND "${Python3_EXECUTABLE}" -c "import ase.calculators.tersoff"
    RESULT_VARIABLE ase_is_missing OUTPUT_QUIET ERROR_QUIET)
  add_test(NAME examples.silicon_against_ase COMMAND "${Python3_EXECUTABLE}"
    "${CMAKE_CURRENT_SOURCE_DIR}/silicon_against_ase.py" $<TARGET_FILE:silicon>)
  if(NOT ase_is_missing EQUAL 0)
    set_tests_properties(examples.silicon_against_ase PROPERTIES DISABLED ON)
  endif()
endif()
if(SPOROS_DATA_DIR)
  add_test(NAME examples.real_data COMMAND example_tests --run_test=real_data
    WORKING_DIRECTORY "${SPOROS_DATA_DIR}")
  add_test(NAME examples.solvers_on_real_data COMMAND example_tests --run_test=solvers_on_real_data)
  set_tests_properties(examples.solvers examples.solvers_on_real_data PROPERTIES
    RESOURCE_LOCK relaxed.vtk)
  if(TARGET message_passing)
    add_test(NAME examples.message_passing_on_real_data
      COMMAND example_tests --run_test=message_passing_on_real_data)
  endif()
endif()

# An enclosing project's install rules would run too, and its Kokkos may not be installed.
if(Sporos_IS_TOP_LEVEL)
  add_test(NAME examples.installed_package
    COMMAND "${CMAKE_COMMAND}" -Dway=installed "-Dbuild=${PROJECT_BINARY_DIR}" "-Dconfig=$<CONFIG>"
      "-Dwork=${CMAKE_CURRENT_BINARY_DIR}/installed_package" "-Dpython=${SPOROS_PYTHON}"
      -P "${CMAKE_CURRENT_SOURCE_DIR}/outside_build.cmake")
  add_test(NAME examples.enclosing_project
    COMMAND "${CMAKE_COMMAND}" "-Dbuild=${PROJECT_BINARY_DIR}"
      "-Dwork=${CMAKE_CURRENT_BINARY_DIR}/enclosing_project"
      -P "${CMAKE_CURRENT_SOURCE_DIR}/enclosing_project.cmake")
endif()
