# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# The file readers use neither Sporos nor Kokkos.
add_library(sporos_example_readers STATIC
  common/gmsh.cpp
  common/mesh.cpp
  common/picture.cpp
  common/sparse_matrix.cpp
  common/su2.cpp
  common/text_reader.cpp)
target_include_directories(sporos_example_readers PUBLIC .)
target_compile_features(sporos_example_readers PUBLIC cxx_std_20)
sporos_warnings(sporos_example_readers)

function(sporos_add_example name)
  add_executable(${name} ${name}/main.cpp)
  target_link_libraries(${name} PRIVATE Sporos::sporos sporos_example_readers)
  sporos_warnings(${name})
endfunction()

sporos_add_example(array_expressions)
sporos_add_example(graph_attention)
sporos_add_example(lennard_jones)
sporos_add_example(lumped_mass)
sporos_add_example(relax_mesh)
sporos_add_example(rotate_images)

option(SPOROS_ENABLE_LARGE_EXAMPLES "Build the examples that take a minute each to compile" ON)
if(SPOROS_ENABLE_LARGE_EXAMPLES)
  sporos_add_example(hexahedra)
  sporos_add_example(inverse_elasticity)
  sporos_add_example(message_passing)
  sporos_add_example(neural_potential)
  sporos_add_example(silicon)
endif()

sporos_precompile(relax_mesh PRIVATE <sporos/sporos.hpp>)
foreach(name array_expressions graph_attention hexahedra inverse_elasticity lennard_jones
    message_passing neural_potential rotate_images silicon)
  if(TARGET ${name})
    sporos_precompile(${name} REUSE_FROM relax_mesh)
  endif()
endforeach()

sporos_add_example(sparse_products)
if(SPOROS_ENABLE_KOKKOS_KERNELS)
  sporos_add_example(euler)
  target_sources(euler PRIVATE euler/airfoil.cpp)
  target_link_libraries(euler PRIVATE ${SPOROS_KOKKOS_KERNELS_TARGET})
  sporos_add_example(newton)
  target_link_libraries(newton PRIVATE ${SPOROS_KOKKOS_KERNELS_TARGET})
  target_sources(sparse_products PRIVATE sparse_products/reference_spmv.cpp)
  target_link_libraries(sparse_products PRIVATE ${SPOROS_KOKKOS_KERNELS_TARGET})
else()
  target_sources(sparse_products PRIVATE sparse_products/reference_serial.cpp)
endif()

add_subdirectory(c)
if(SPOROS_ENABLE_FORTRAN)
  add_subdirectory(fortran)
endif()

if(SPOROS_ENABLE_MPI)
  add_subdirectory(lumped_mass_mpi mpi) # The program takes the name in the build folder.
endif()

if(SPOROS_ENABLE_TESTS)
  add_subdirectory(tests)
endif()
