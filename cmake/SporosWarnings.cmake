# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# Turns on warnings for one of our own targets. Inside another project, whose flags may ask for any
# warning, the target and its headers give none, as if they were installed.
function(sporos_warnings target)
  if(Sporos_IS_TOP_LEVEL)
    set(flags -Wall -Wextra)
  else()
    set(flags -w)
    set_target_properties(${target} PROPERTIES SYSTEM ON)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE ${flags})
  endif()
endfunction()
