// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/errors.hpp>

#include <ostream>
#include <sstream>

namespace sporos::detail {

/// The label in quotes.
std::ostream& operator<<(std::ostream& out, Name const& name);

/// The extents without the leaves, as `(3, 4)`.
std::ostream& operator<<(std::ostream& out, Shape const& shape);

/// Throws an `E` whose text is `sporos::<function>: ` and then the parts.
template <class E, class... Parts>
[[noreturn]] void fail(char const* function, Parts const&... parts) {
  std::ostringstream text;
  text << "sporos::" << function << ": ";
  (text << ... << parts);
  throw E(text.str());
}

/// Throws `ShapeError` unless `array` has the shape `wanted`, which is that of `whose`.
template <class Whose>
void require_shape(char const* function, Array const& array, Shape const& wanted,
                   Whose const& whose) {
  if (array.shape == wanted) return;
  fail<ShapeError>(function, array.name, " has shape ", array.shape, ", but ", whose, " has shape ",
                   wanted);
}

} // namespace sporos::detail
