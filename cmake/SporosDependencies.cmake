# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Provides Kokkos::kokkos and, when Kokkos Kernels is enabled, names its target in
# SPOROS_KOKKOS_KERNELS_TARGET. Targets that an enclosing project has made are used as they are.

if(NOT TARGET Kokkos::kokkos)
  # Kokkos 4 and 5 each refuse a request for the other's version, so compare afterwards.
  find_package(Kokkos REQUIRED)
  if(Kokkos_VERSION VERSION_LESS 4.5 OR Kokkos_VERSION VERSION_GREATER_EQUAL 6)
    set(rejected "${Kokkos_DIR}")
    set_property(CACHE Kokkos_DIR PROPERTY VALUE Kokkos_DIR-NOTFOUND) # Search again next time.
    message(FATAL_ERROR "Sporos needs Kokkos 4.5 to 5.x, but ${rejected} has ${Kokkos_VERSION}")
  endif()
  message(STATUS "Sporos: Kokkos ${Kokkos_VERSION} (${Kokkos_DEVICES}) in ${Kokkos_DIR}")
endif()

if(SPOROS_ENABLE_KOKKOS_KERNELS)
  if(NOT TARGET Kokkos::kokkoskernels)
    find_package(KokkosKernels REQUIRED)
  endif()
  if(TARGET Kokkos::kokkoskernels)
    set(SPOROS_KOKKOS_KERNELS_TARGET Kokkos::kokkoskernels)
  else()
    set(SPOROS_KOKKOS_KERNELS_TARGET KokkosKernels::all_libs) # Its name inside Trilinos.
  endif()
endif()

if(SPOROS_ENABLE_MPI)
  find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
endif()
