# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Builds TARGET in BUILD_DIR. Each "// error: TEXT" in SOURCE must be in a failed static_assert.

execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C
          "${CMAKE_COMMAND}" --build "${BUILD_DIR}" --target "${TARGET}" --config "${CONFIG}"
  OUTPUT_VARIABLE output
  ERROR_VARIABLE output)

file(STRINGS "${SOURCE}" comments REGEX "// error: ")
if(NOT comments)
  message(FATAL_ERROR "${SOURCE} expects no error")
endif()
foreach(comment IN LISTS comments)
  string(REGEX REPLACE ".*// error: " "" text "${comment}")
  string(REGEX REPLACE "[()]" "[\\0]" text "${text}")
  if(NOT output MATCHES "static assertion failed[^\n]*${text}")
    string(APPEND missing "\n  ${text}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "${output}\nThe compiler did not say:${missing}")
endif()
