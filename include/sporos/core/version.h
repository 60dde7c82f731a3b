/* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception */
#ifndef SPOROS_VERSION_H
#define SPOROS_VERSION_H

/* CMake and the Python package read the version from these three lines. */
#define SPOROS_VERSION_MAJOR 0
#define SPOROS_VERSION_MINOR 1
#define SPOROS_VERSION_PATCH 1

/** For comparisons: 1.2.3 is 10203. */
#define SPOROS_VERSION                                                                             \
  ((SPOROS_VERSION_MAJOR * 10000) + (SPOROS_VERSION_MINOR * 100) + SPOROS_VERSION_PATCH)

#define SPOROS_DETAIL_QUOTED(major, minor, patch) #major "." #minor "." #patch
#define SPOROS_DETAIL_DOTTED(major, minor, patch) SPOROS_DETAIL_QUOTED(major, minor, patch)

/** As in "1.2.3". */
#define SPOROS_VERSION_STRING                                                                      \
  SPOROS_DETAIL_DOTTED(SPOROS_VERSION_MAJOR, SPOROS_VERSION_MINOR, SPOROS_VERSION_PATCH)

#endif
