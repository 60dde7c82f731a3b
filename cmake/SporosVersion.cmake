# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Sets SPOROS_VERSION from the header that defines it.

block(PROPAGATE SPOROS_VERSION)
  set(header "${CMAKE_CURRENT_LIST_DIR}/../include/sporos/core/version.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(STRINGS "${header}" numbers REGEX "^#define SPOROS_VERSION_[A-Z]+ [0-9]+$")
  list(TRANSFORM numbers REPLACE ".* " "")
  list(JOIN numbers . SPOROS_VERSION)
endblock()

# Before 1.0 a minor release may change the binary interface, so the soname has both numbers.
function(sporos_versioned target)
  set_target_properties(${target} PROPERTIES
    VERSION ${Sporos_VERSION} SOVERSION ${Sporos_VERSION_MAJOR}.${Sporos_VERSION_MINOR})
endfunction()
