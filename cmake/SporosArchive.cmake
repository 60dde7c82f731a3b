# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The target package_source makes sporos-<version>.tar.gz.

block()
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME sporos-${PROJECT_VERSION})
  set(CPACK_VERBATIM_VARIABLES ON)

  # Of what lies at the top of a checkout, only these go in.
  set(contents .ci .clang-format .clang-tidy .gitignore CHANGELOG.md CMakeLists.txt
    CMakePresets.json CONTRIBUTING.md LICENSE README.md bindings cmake docs examples include
    perf_tests pyproject.toml scripts spack spack.yaml src unit_tests)
  file(GLOB others LIST_DIRECTORIES true RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/*")
  list(REMOVE_ITEM others ${contents})
  list(APPEND others build dist)
  list(TRANSFORM others PREPEND "${PROJECT_SOURCE_DIR}/")
  list(TRANSFORM others REPLACE "[][.+*?^$()|]" "\\\\\\0")
  list(TRANSFORM others REPLACE ".+" "^\\0(/|$)")
  set(CPACK_SOURCE_IGNORE_FILES ${others} /__pycache__ "/\\.[a-z]+_cache")
  include(CPack)
endblock()
