# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

sporos_drop_nvcc_fast_math()

# The kernels are compiled here once, for every enabled back end, and not again in users' files.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/include/sporos/*.hpp" "${PROJECT_SOURCE_DIR}/include/sporos/*.h")
list(FILTER sources EXCLUDE REGEX "/mpi/[^/]*$")
list(FILTER headers EXCLUDE REGEX "/mpi(/[^/]*|\\.hpp)$")

add_library(sporos ${sources})
add_library(Sporos::sporos ALIAS sporos)
target_sources(sporos PUBLIC
  FILE_SET HEADERS BASE_DIRS "${PROJECT_SOURCE_DIR}/include" FILES ${headers})
target_include_directories(sporos PRIVATE .)
target_compile_features(sporos PUBLIC cxx_std_20)
target_link_libraries(sporos PUBLIC Kokkos::kokkos)
set_target_properties(sporos PROPERTIES POSITION_INDEPENDENT_CODE ON)
sporos_versioned(sporos)
sporos_warnings(sporos)
sporos_kernel_flags(sporos)
sporos_precompile(sporos PRIVATE <Kokkos_Core.hpp>)

if(SPOROS_PORTABLE_GPU)
  target_compile_definitions(sporos PUBLIC SPOROS_PORTABLE_GPU)
endif()

if(SPOROS_ENABLE_KOKKOS_KERNELS)
  target_link_libraries(sporos PUBLIC ${SPOROS_KOKKOS_KERNELS_TARGET}) # for sparse.hpp
  target_compile_definitions(sporos PRIVATE SPOROS_ENABLE_KOKKOS_KERNELS)
endif()

# Parsing Kokkos takes longer than most of these files, so those of a group are compiled as one.
# The files with many kernels stay apart, to be compiled side by side.
set_target_properties(sporos PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  if(NOT source MATCHES "/(cuda/sort|gather|bucketed|cached|kernels|planar|tree|tree_exact)\\.cpp$" AND NOT source MATCHES "/softmax/")
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endif()
endforeach()

# The CPU's softmax loops vectorise only if an operation whose result is not chosen may be done.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  set_source_files_properties(softmax/host.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-fno-trapping-math;-ffp-contract=fast")
endif()

if(SPOROS_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
