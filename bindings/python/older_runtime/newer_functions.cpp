// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What Debian's Kokkos takes from glibc 2.38 and libstdc++ 13, under the linker's names.

#include <cstddef>
#include <cstring>
#include <iostream>
#include <string>

#pragma GCC visibility push(default)
extern "C" {

long strtol_of_c17(char const* text, char** end, int base) __asm__("strtol");
long strtol_of_c23(char const* text, char** end, int base) __asm__("__isoc23_strtol");
void start_streams() __asm__("_ZSt21ios_base_library_initv");
void replace_in_string(void* string, char* place, std::size_t removed, char const* text,
                       std::size_t added,
                       std::size_t tail) __asm__("_ZNSt7__cxx1112basic_stringIcSt11char_"
                                                 "traitsIcESaIcEE15_M_replace_coldEPcmPKcmm");

/// The two differ only for binary numbers.
long strtol_of_c23(char const* text, char** end, int base) {
  return strtol_of_c17(text, end, base);
}

void start_streams() {
  static std::ios_base::Init const streams;
}

/// The case of `std::string::replace` in which the new text is a part of the string itself.
void replace_in_string(void* /*string*/, char* place, std::size_t removed, char const* text,
                       std::size_t added, std::size_t tail) {
  std::string const copy(text, added);
  std::memmove(place + added, place + removed, tail);
  copy.copy(place, added);
}
}
#pragma GCC visibility pop
