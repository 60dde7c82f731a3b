# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Installs the library, its headers and the package that find_package(Sporos) reads.

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Sporos")

install(TARGETS sporos EXPORT SporosTargets FILE_SET HEADERS)
install(EXPORT SporosTargets NAMESPACE Sporos:: DESTINATION "${package_dir}")
if(SPOROS_ENABLE_MPI)
  install(TARGETS sporos_mpi EXPORT SporosMpiTargets FILE_SET HEADERS)
  install(EXPORT SporosMpiTargets NAMESPACE Sporos:: DESTINATION "${package_dir}")
endif()

configure_package_config_file(cmake/SporosConfig.cmake.in cmake/SporosConfig.cmake
  INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(cmake/SporosConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/SporosKokkos.cmake cmake/SporosKokkos.cmake COPYONLY)
install(FILES
  "${PROJECT_BINARY_DIR}/cmake/SporosKokkos.cmake"
  "${PROJECT_BINARY_DIR}/cmake/SporosConfig.cmake"
  "${PROJECT_BINARY_DIR}/cmake/SporosConfigVersion.cmake"
  DESTINATION "${package_dir}")
install(FILES LICENSE TYPE DOC)
