# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# icpx starts from fast math, under which the tests could not look for NaN or exact sums.
if(Sporos_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fp-model=precise>)
endif()

# Turns on warnings for one of our own targets. Inside another project, whose flags may ask for any
# warning, the target and its headers give none, as if they were installed.
function(sporos_warnings target)
  if(Sporos_IS_TOP_LEVEL)
    set(flags -Wall -Wextra)
  else()
    set(flags -w)
    set_target_properties(${target} PROPERTIES SYSTEM ON)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    target_compile_options(${target} PRIVATE
      "$<$<OR:$<COMPILE_LANGUAGE:CXX>,$<COMPILE_LANG_AND_ID:C,GNU,Clang>,$<COMPILE_LANG_AND_ID:Fortran,GNU>>:${flags}>")
  endif()
  if(SPOROS_KOKKOS_DEVICES MATCHES "HIP") # Some loops are to be unrolled only if their count is known.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-pass-failed>)
  endif()
endfunction()

# Parses Kokkos once for all files of a target, which is a third of the time that most of them take.
# The arguments are those of target_precompile_headers. nvcc cannot do it.
function(sporos_precompile target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT Kokkos_ENABLE_CUDA AND Sporos_IS_TOP_LEVEL)
    target_precompile_headers(${target} ${ARGN})
  endif()
endfunction()

# Gives a library's sources strict arithmetic and optimisation, whatever the enclosing project sets.
function(sporos_kernel_flags target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
    target_compile_options(${target} PRIVATE -fp-model=precise)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "NVHPC")
    target_compile_options(${target} PRIVATE -Kieee)
  elseif(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -fno-fast-math)
  endif()

  # Only a Debug build, or a level that the project names itself, is left as it is.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  get_directory_property(inherited COMPILE_OPTIONS)
  if(NOT CMAKE_CONFIGURATION_TYPES AND NOT type STREQUAL "DEBUG"
      AND NOT " ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}};${inherited}" MATCHES "[ ;]-O")
    separate_arguments(release NATIVE_COMMAND "${CMAKE_CXX_FLAGS_RELEASE}")
    target_compile_options(${target} PRIVATE ${release})
  endif()
endfunction()

# No flag of nvcc undoes its fast math, so the current folder and those below do not inherit it.
macro(sporos_drop_nvcc_fast_math)
  block(PROPAGATE CMAKE_CXX_FLAGS CMAKE_CXX_FLAGS_RELEASE CMAKE_CXX_FLAGS_RELWITHDEBINFO
      CMAKE_CXX_FLAGS_MINSIZEREL CMAKE_CXX_FLAGS_DEBUG)
    set(loose "--?(use_fast_math|ftz[= ]true|prec-(div|sqrt)[= ]false)")
    foreach(type "" _RELEASE _RELWITHDEBINFO _MINSIZEREL _DEBUG)
      string(REGEX REPLACE "${loose}" "" CMAKE_CXX_FLAGS${type} "${CMAKE_CXX_FLAGS${type}}")
    endforeach()
    get_directory_property(options COMPILE_OPTIONS)
    string(REGEX REPLACE "${loose}" "" options "${options}")
    set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
  endblock()
endmacro()
