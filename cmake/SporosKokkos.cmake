# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# Sets `version` and `devices` to those of the Kokkos whose targets exist. They are read from its
# configuration header, since only find_package sets variables, and add_subdirectory does not.
function(sporos_describe_kokkos version devices)
  get_target_property(folders Kokkos::kokkoscore INTERFACE_INCLUDE_DIRECTORIES)
  string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^>]*)>" "\\1" folders "${folders}")
  set(header header-NOTFOUND)
  find_file(header KokkosCore_config.h PATHS ${folders}
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)

  file(STRINGS "${header}" number REGEX "^#define KOKKOS_VERSION [0-9]+")
  string(REGEX MATCH "[0-9]+" number "${number}")
  math(EXPR major "${number} / 10000")
  math(EXPR minor "${number} / 100 % 100")
  math(EXPR patch "${number} % 100")
  set(${version} "${major}.${minor}.${patch}" PARENT_SCOPE)

  file(STRINGS "${header}" enabled REGEX
    "^#define KOKKOS_ENABLE_(SERIAL|OPENMP|THREADS|HPX|CUDA|HIP|SYCL|OPENMPTARGET|OPENACC)$")
  list(TRANSFORM enabled REPLACE "#define KOKKOS_ENABLE_" "")
  list(SORT enabled)
  list(JOIN enabled ", " enabled)
  set(${devices} "${enabled}" PARENT_SCOPE)
endfunction()
