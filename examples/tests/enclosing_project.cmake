# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Configures projects that take Sporos or Kokkos by add_subdirectory, and builds nothing:
#   cmake -Dbuild=BUILD_FOLDER -Dwork=FOLDER -P enclosing_project.cmake
cmake_minimum_required(VERSION 3.25)
cmake_path(SET source NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
load_cache("${build}" READ_WITH_PREFIX built_ CMAKE_GENERATOR CMAKE_CXX_COMPILER Kokkos_DIR)
file(REMOVE_RECURSE "${work}")

# Configures a project with the given text. Its messages must match `expected`.
function(configure name text expected)
  file(WRITE "${work}/${name}/CMakeLists.txt"
    "cmake_minimum_required(VERSION 3.25)\nproject(Outer CXX)\nset(CMAKE_CXX_EXTENSIONS OFF)\n${text}")
  execute_process(COMMAND "${CMAKE_COMMAND}" -S "${work}/${name}" -B "${work}/${name}/build"
    -G "${built_CMAKE_GENERATOR}" "-DCMAKE_CXX_COMPILER=${built_CMAKE_CXX_COMPILER}"
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON ${ARGN} OUTPUT_VARIABLE output ERROR_VARIABLE output)
  string(REGEX REPLACE "[ \n]+" " " output "${output}")
  if(NOT output MATCHES "${expected}")
    message(FATAL_ERROR "${name}: expected \"${expected}\" in\n${output}")
  endif()
endfunction()

# The text of a project that has the targets of a Kokkos, as add_subdirectory leaves them.
function(mock_kokkos version device)
  set(folder "${work}/kokkos-${version}-${device}")
  file(WRITE "${folder}/KokkosCore_config.h"
    "#define KOKKOS_VERSION ${version}\n#define KOKKOS_ENABLE_${device}\n")
  set(kokkos "add_library(core INTERFACE)
    target_include_directories(core INTERFACE $<BUILD_INTERFACE:${folder}>)
    install(TARGETS core EXPORT Mock)\ninstall(EXPORT Mock DESTINATION lib)
    add_library(Kokkos::kokkos ALIAS core)\nadd_library(Kokkos::kokkoscore ALIAS core)\n"
    PARENT_SCOPE)
endfunction()

set(sporos "add_subdirectory(\"${source}\" sporos)")
set(done "Generating done")

# The kernels are optimised and strict in a project with fast math and no build type.
configure(loose "add_compile_options(-ffinite-math-only --use_fast_math)\n${sporos}" "${done}"
  "-DKokkos_DIR=${built_Kokkos_DIR}" "-DCMAKE_CXX_FLAGS=-ffast-math")
file(STRINGS "${work}/loose/build/compile_commands.json" commands REGEX "\"command\"")
foreach(command IN LISTS commands)
  if(command MATCHES "use_fast_math" OR NOT command MATCHES " -O3 "
      OR NOT command MATCHES "-ffinite-math-only.* -(fno-fast-math|fp-model=precise|Kieee)")
    message(FATAL_ERROR "A kernel is not strict and optimised: ${command}")
  endif()
endforeach()

mock_kokkos(40401 SERIAL)
configure(old "${kokkos}${sporos}" "needs Kokkos 4.5 to 5.x, but .* has 4.4.1")

# A package that was built beside one Kokkos accepts that one, and no other.
mock_kokkos(40701 SERIAL)
configure(beside "${kokkos}${sporos}" "${done}")
set(package "${work}/beside/build/sporos/cmake")
file(WRITE "${package}/SporosTargets.cmake" "")
set(find "find_package(Sporos REQUIRED)")
configure(same "${kokkos}${find}" "${done}" "-DSporos_DIR=${package}")
set(refusal "built on Kokkos 4.7.1 \\(SERIAL\\), but")
mock_kokkos(40701 THREADS)
configure(other_device "${kokkos}${find}" "${refusal} .*THREADS" "-DSporos_DIR=${package}")
configure(other_installed "${find}" "${refusal}" "-DSporos_DIR=${package}"
  "-DKokkos_DIR=${built_Kokkos_DIR}")
