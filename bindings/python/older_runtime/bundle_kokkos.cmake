# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The Kokkos that the scripts unpack from Debian's unstable release starts programs with its own,
# newer C and C++ runtimes. Python is already running on the system's when it loads the module. So
# the package gets a copy of that Kokkos which accepts older runtimes, and the module defines the
# few functions that those lack.

get_target_property(kokkos Kokkos::kokkoscore LOCATION)
get_target_property(configurations Kokkos::kokkoscore IMPORTED_CONFIGURATIONS)
list(GET configurations 0 configuration)
get_target_property(soname Kokkos::kokkoscore IMPORTED_SONAME_${configuration})
set(copy "${package}/${soname}")
file(MAKE_DIRECTORY "${package}")
execute_process(COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/weaken_versions.py"
  "${kokkos}" "${copy}" COMMAND_ERROR_IS_FATAL ANY)

# Linking by file leaves out the options that name the newer runtimes.
target_sources(sporos_python PRIVATE older_runtime/newer_functions.cpp)
target_link_libraries(sporos_python PRIVATE $<TARGET_LINKER_FILE:sporos> "${copy}")
# The module must name the copy even where only a shared libsporos calls it, so that it loads first.
target_link_options(sporos_python PRIVATE LINKER:--no-as-needed)
add_dependencies(sporos_python sporos)
set_property(TARGET sporos_python APPEND PROPERTY LINK_DEPENDS $<TARGET_LINKER_FILE:sporos>)
if(SPOROS_KOKKOS_DEVICES MATCHES OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(sporos_python PRIVATE ${OpenMP_CXX_LIBRARIES})
endif()

# If a later Kokkos needs one more function, the build fails here, with its name.
add_custom_command(TARGET sporos_python POST_BUILD VERBATIM COMMAND "${Python_EXECUTABLE}" -c
  "import ctypes, sys; ctypes.CDLL(sys.argv[1])" $<TARGET_FILE:sporos_python>)

install(FILES "${copy}" DESTINATION "${installed}" COMPONENT python)
cmake_path(GET kokkos PARENT_PATH folder)
file(GLOB licences "${folder}/../../share/doc/*kokkos-dev/copyright")
install(FILES ${licences} DESTINATION "${installed}" RENAME KOKKOS_COPYRIGHT COMPONENT python)
