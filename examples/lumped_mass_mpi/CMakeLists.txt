# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

add_executable(lumped_mass_mpi main.cpp)
target_link_libraries(lumped_mass_mpi PRIVATE Sporos::mpi sporos_example_readers)
set_target_properties(lumped_mass_mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
sporos_warnings(lumped_mass_mpi)

# The manual is a project of its own. This tells the linter the flags of its file that needs MPI.
add_library(manual_mpi_flags OBJECT EXCLUDE_FROM_ALL ../manual/mpi.cpp)
target_link_libraries(manual_mpi_flags PRIVATE Sporos::mpi)

if(NOT SPOROS_ENABLE_TESTS)
  return()
endif()

# The expected values are in the order of the output, each by its first digits.
function(sporos_test_lumped_mass name ranks mesh)
  sporos_add_mpi_test(examples.mpi.${name}.ranks_${ranks} ${ranks} lumped_mass_mpi ${mesh})
  list(JOIN ARGN "\n[^:]*: +" values)
  set_tests_properties(examples.mpi.${name}.ranks_${ranks} PROPERTIES
    PASS_REGULAR_EXPRESSION "nodes: +${values}\n")
endfunction()

set(one "(1|1.0000000000000[0-9]*|0.9999999999999[0-9]*)")
foreach(ranks 1 2 3 5)
  sporos_test_lumped_mass(cube ${ranks} "" 4913 24576 ${one} ${one} 6.103515625e-05)
  if(SPOROS_DATA_DIR)
    sporos_test_lumped_mass(naca0012 ${ranks} "${SPOROS_DATA_DIR}/meshes/naca0012.su2"
      5233 10216 1253.250499986[0-9]* 1253.2504999[0-9]* 1.329775469946[0-9]*e-07
      4.410290878408[0-9]*e-07 2.622795711384[0-9]* 6.105804219252[0-9]* 5151)
    sporos_test_lumped_mass(nested_cubes ${ranks} "${SPOROS_DATA_DIR}/meshes/nested_cubes.msh"
      138 520 ${one} ${one} 0.005048328226066[0-9]* 0.005048328226071[0-9]*
      0.003503037426853[0-9]* 0.01920943583113[0-9]* 12)
  endif()
endforeach()
