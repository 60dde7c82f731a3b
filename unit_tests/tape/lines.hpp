// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Small arrays and calls that the tests of rounds and of `repeat` share.

#include "tape/support.hpp"

#include <string>
#include <utility>

namespace tape_tests {

inline void multiply(auto const& on, Line const& out, Line const& a, Line const& b) {
  sporos::assign(on, out, lazy(a) * lazy(b));
}

/// After n of these from u = a = 1, u is 1 / (1 + n).
inline void decay(Tape const& on, Line const& u, Line const& a) {
  sporos::assign(on, u, lazy(u) / (1.0 + (lazy(a) * lazy(u))));
}

inline Line part(Line const& all, int begin, int end) {
  return Kokkos::subview(all, std::pair(begin, end));
}

inline Line ones(int count) {
  return line("ones", Values(count, 1));
}

/// A watched array.
struct Input {
  Line values;
  Line gradient;

  Input(Tape const& tape, std::string const& label, Values const& start)
      : values(line(label, start)), gradient("d" + label, start.size()) {
    tape.watch(values, gradient);
  }

  [[nodiscard]] Values slopes() const { return contents(gradient); }
};

inline bool says(std::string const& text, std::string const& words) {
  return text.find(words) != std::string::npos;
}

} // namespace tape_tests
