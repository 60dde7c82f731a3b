# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/sporos/mpi/*.hpp")

add_library(sporos_mpi ${sources})
add_library(Sporos::mpi ALIAS sporos_mpi)
target_sources(sporos_mpi PUBLIC FILE_SET HEADERS BASE_DIRS "${PROJECT_SOURCE_DIR}/include"
  FILES "${PROJECT_SOURCE_DIR}/include/sporos/mpi.hpp" ${headers})
target_include_directories(sporos_mpi PRIVATE ..)
target_link_libraries(sporos_mpi PUBLIC Sporos::sporos MPI::MPI_CXX)
set_target_properties(sporos_mpi PROPERTIES
  EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
sporos_versioned(sporos_mpi)
sporos_warnings(sporos_mpi)
sporos_kernel_flags(sporos_mpi)
