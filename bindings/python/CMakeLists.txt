# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Puts the package together in sporos/ of this build folder, and installs it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(SPOROS_PYTHON "${Python_EXECUTABLE}" PARENT_SCOPE)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS "${nanobind_hint}")

set(SPOROS_PYTHON_INSTALL_DIR
  "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
  CACHE STRING "Where the Python package is installed, below the prefix")
set(installed "${SPOROS_PYTHON_INSTALL_DIR}/sporos")
set(package "${CMAKE_CURRENT_BINARY_DIR}/sporos")

# These sources use only sporos.h, so they are compiled without Kokkos's flags.
nanobind_add_module(sporos_python NB_DOMAIN sporos NOMINSIZE NB_SUPPRESS_WARNINGS
  arrays.cpp module.cpp options.cpp running.cpp)
target_include_directories(sporos_python PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_features(sporos_python PRIVATE cxx_std_20)
sporos_warnings(sporos_python)
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  target_compile_options(nanobind-static PUBLIC --host-only)
endif()
file(RELATIVE_PATH libraries "/${installed}" "/${CMAKE_INSTALL_LIBDIR}")
set_target_properties(sporos_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "$<1:${package}>")
set_property(TARGET sporos_python APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
if(BUILD_SHARED_LIBS)
  set_property(TARGET sporos_python APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${libraries}")
endif()

get_target_property(kokkos_link_options Kokkos::kokkoscore INTERFACE_LINK_OPTIONS)
if(kokkos_link_options MATCHES "--dynamic-linker")
  include(older_runtime/bundle_kokkos.cmake)
else()
  target_link_libraries(sporos_python PRIVATE $<LINK_ONLY:Sporos::sporos>)
  set_target_properties(sporos_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  sporos/*.py sporos/*.pyi sporos/py.typed sporos/torch/*.py)
foreach(file IN LISTS files)
  configure_file(${file} ${file} COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION "${SPOROS_PYTHON_INSTALL_DIR}/${folder}" COMPONENT python)
endforeach()
install(TARGETS sporos_python LIBRARY DESTINATION "${installed}" COMPONENT python)
