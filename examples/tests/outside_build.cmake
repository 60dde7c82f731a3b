# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Builds and runs examples/outside_project as a user would, and checks that Sporos adds no flag and
# no warning to that build:
#   cmake -Dway=WAY -Dbuild=BUILD_FOLDER -Dwork=FOLDER [-Dconfig=NAME] -P outside_build.cmake
# BUILD_FOLDER is a build of Sporos, whose compiler, flags and Kokkos are used. WAY is
#   installed      on an installation of that build which was moved; the other languages and examples/manual too
#   subdirectory   by add_subdirectory beside the project's own Kokkos, as a static library
#   fetch          by FetchContent of the checkout's last commit, as a shared library
cmake_minimum_required(VERSION 3.25)

# Runs a command that must succeed, and leaves what it prints in `output`.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY
    OUTPUT_VARIABLE output ERROR_VARIABLE output ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Builds examples/<name> into ${work}/bin. No build type is set.
function(build_example name flags)
  run("${CMAKE_COMMAND}" -S "${source}/examples/${name}" -B "${work}/${name}"
    -G "${built_CMAKE_GENERATOR}" "-DCMAKE_CXX_COMPILER=${built_CMAKE_CXX_COMPILER}"
    "-DCMAKE_CXX_FLAGS=${built_CMAKE_CXX_FLAGS} ${flags}"
    "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=$<1:${work}/bin>" ${ARGN})
  run("${CMAKE_COMMAND}" --build "${work}/${name}")
  if(output MATCHES "warning(:| #)")
    message(FATAL_ERROR "The build of ${name} gave a warning")
  endif()
endfunction()

# Sets `flags` to those with which the outside project compiles `target`, less the include paths.
function(read_flags target)
  file(STRINGS "${work}/outside_project/compile_commands.json" commands
    REGEX "\"command\".* -o CMakeFiles/${target}\\.dir/")
  list(GET commands 0 command)
  string(REGEX REPLACE " -o CMakeFiles/.*" "" command "${command}")
  string(REGEX MATCHALL " -[^ ]+" flags "${command}")
  list(FILTER flags EXCLUDE REGEX "^ -(I|isystem)")
  set(flags "${flags}" PARENT_SCOPE)
endfunction()

cmake_path(SET source NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
load_cache("${build}" READ_WITH_PREFIX built_
  CMAKE_GENERATOR CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS Kokkos_DIR SPOROS_ENABLE_MPI
  SPOROS_ENABLE_FORTRAN SPOROS_ENABLE_PYTHON SPOROS_PYTHON_INSTALL_DIR SPOROS_PORTABLE_GPU)
if(NOT work)
  message(FATAL_ERROR "work must name a folder, which will be emptied")
endif()
file(REMOVE_RECURSE "${work}")

if(way STREQUAL "installed")
  run("${CMAKE_COMMAND}" --install "${build}" --config "${config}" --prefix "${work}/first")
  file(RENAME "${work}/first" "${work}/moved")
  set(options "-DSporos_ROOT=${work}/moved")
elseif(way STREQUAL "subdirectory")
  set(options "-DKokkos_DIR=${built_Kokkos_DIR}" "-DSPOROS_FOLDER=${source}")
elseif(way STREQUAL "fetch")
  set(options "-DKokkos_DIR=${built_Kokkos_DIR}" "-DSPOROS_GIT_URL=file://${source}"
    -DBUILD_SHARED_LIBS=ON -DCMAKE_CXX_VISIBILITY_PRESET=hidden)
else()
  message(FATAL_ERROR "way must be installed, subdirectory or fetch, not \"${way}\"")
endif()

# For comparison, the project gets a target with Kokkos and C++20 alone, which is never built.
file(WRITE "${work}/kokkos_alone.cmake" [[
  find_package(Kokkos REQUIRED)
  add_library(kokkos_alone OBJECT EXCLUDE_FROM_ALL main.cpp)
  target_compile_features(kokkos_alone PRIVATE cxx_std_20)
  target_link_libraries(kokkos_alone PRIVATE Kokkos::kokkos)]])
file(WRITE "${work}/at_the_end.cmake"
  "cmake_language(DEFER CALL include \"${work}/kokkos_alone.cmake\")")

build_example(outside_project "-Wall -Wextra -Wshadow -Wconversion" ${options}
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "-DCMAKE_PROJECT_UsesSporos_INCLUDE=${work}/at_the_end.cmake")
run("${work}/bin/uses_sporos")
if(NOT output MATCHES "gradient: 2 0 1 0\nenergy: 10\nforces: 0 2 2 -4\n")
  message(FATAL_ERROR "The outside project printed wrong results")
endif()

read_flags(kokkos_alone)
set(needed "${flags}")
if(built_SPOROS_PORTABLE_GPU)
  list(APPEND needed " -DSPOROS_PORTABLE_GPU") # The headers must take the library's path.
endif()
read_flags(uses_sporos)
list(REMOVE_ITEM flags ${needed})
load_cache("${work}/outside_project" READ_WITH_PREFIX outside_ CMAKE_BUILD_TYPE)
if(flags OR outside_CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "Sporos added to its user's build: ${flags} ${outside_CMAKE_BUILD_TYPE}")
endif()

if(way STREQUAL "installed")
  build_example(c "" ${options})
  run("${work}/bin/c_histogram")
  if(built_SPOROS_ENABLE_FORTRAN)
    build_example(fortran "" ${options})
    run("${work}/bin/fortran_assembly")
  endif()
  if(built_SPOROS_ENABLE_PYTHON)
    run("${CMAKE_COMMAND}" -E env "PYTHONPATH=${work}/moved/${built_SPOROS_PYTHON_INSTALL_DIR}"
      "${python}" "${source}/examples/python/attention.py")
  endif()

  # The package serves a request for its own minor version, and for no other.
  file(GLOB_RECURSE version_file "${work}/moved/SporosConfigVersion.cmake")
  set(PACKAGE_FIND_VERSION 0.0)
  set(PACKAGE_FIND_VERSION_MAJOR 0)
  set(PACKAGE_FIND_VERSION_MINOR 0)
  include("${version_file}")
  if(PACKAGE_VERSION_COMPATIBLE)
    message(FATAL_ERROR "Sporos ${PACKAGE_VERSION} was accepted for version 0.0")
  endif()

  build_example(manual "" ${options})
  run("${work}/bin/manual")
  if(built_SPOROS_ENABLE_MPI)
    run("${CMAKE_COMMAND}" -E env ASAN_OPTIONS=detect_leaks=0 "${work}/bin/manual_mpi")
  endif()
endif()
