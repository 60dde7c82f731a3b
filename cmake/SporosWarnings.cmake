# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# Turns on warnings for one of our own targets. An enclosing project keeps its own flags.
function(sporos_warnings target)
  if(Sporos_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -Wall -Wextra)
  endif()
endfunction()
