# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# Each Fortran compiler has its own layout of descriptors, so its header is copied to where no other
# compiler's can hide it.
find_file(SPOROS_FORTRAN_BINDING_HEADER ISO_Fortran_binding.h REQUIRED NO_DEFAULT_PATH
  PATHS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES}
  PATH_SUFFIXES include ../include ../include/flang
  DOC "The ISO_Fortran_binding.h of the Fortran compiler")
configure_file("${SPOROS_FORTRAN_BINDING_HEADER}" descriptors/ISO_Fortran_binding.h COPYONLY)

# These sources use only sporos.h, so Kokkos's flags stay away from them, and from users' Fortran.
add_library(sporos_fortran
  descriptors.cpp constants.f90 c_interface.f90 calls.f90 indexing.f90 softmax.f90 sampling.f90 sporos.f90)
add_library(Sporos::fortran ALIAS sporos_fortran)
target_link_libraries(sporos_fortran
  PRIVATE $<LINK_ONLY:Sporos::sporos> INTERFACE $<LINK_ONLY:Sporos::sporos>)
target_compile_features(sporos_fortran PRIVATE cxx_std_20)
set(modules "${CMAKE_CURRENT_BINARY_DIR}/modules")
set(installed_modules "${CMAKE_INSTALL_INCLUDEDIR}/sporos/fortran")
target_include_directories(sporos_fortran
  PRIVATE "${PROJECT_SOURCE_DIR}/include"
  PUBLIC "$<BUILD_INTERFACE:${modules}>" "$<INSTALL_INTERFACE:${installed_modules}>")
target_include_directories(sporos_fortran SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/descriptors")
set_target_properties(sporos_fortran PROPERTIES
  EXPORT_NAME fortran Fortran_MODULE_DIRECTORY "${modules}" POSITION_INDEPENDENT_CODE ON)
sporos_versioned(sporos_fortran)
sporos_warnings(sporos_fortran)

install(TARGETS sporos_fortran EXPORT SporosTargets)
install(DIRECTORY "${modules}/" DESTINATION "${installed_modules}")
