// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/table.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace support {

enum class Layout : std::uint8_t {
  right,        ///< Fills its allocation exactly, so that a sanitizer sees any overrun.
  left,         ///< Contiguous and column-major.
  strided,      ///< The axes in a rotated order, and no two elements adjacent.
  padded,       ///< Row-major with four spare elements a row, which keeps rows aligned.
  padded_oddly, ///< Row-major with three spare elements a row, which does not.
  padded_left,  ///< Column-major with three spare elements a column.
  unaligned     ///< Contiguous and row-major, starting one element past an aligned address.
};
inline constexpr Layout layouts[] = {Layout::right,    Layout::left,         Layout::strided,
                                     Layout::padded,   Layout::padded_oddly, Layout::padded_left,
                                     Layout::unaligned};
std::string describe(Layout layout);
Layout any_layout(Random& random);

/// How an element is stored: `parts` scalars of `bytes` each.
struct Format {
  Size bytes;
  Size parts;
  void (*store)(std::byte* to, double value);
  double (*load)(std::byte const* from);
};

/// Where the elements of an array lie in a flat buffer. Every other place holds a guard value.
class Placement {
public:
  /// `extents` leaves out the axis of an element's parts.
  Placement(Shape extents, Layout layout, Format format);

  [[nodiscard]] Shape const& extents() const { return _extents; }
  [[nodiscard]] Shape const& strides() const { return _strides; }
  [[nodiscard]] Size first_byte() const { return _start * _format.parts * _format.bytes; }
  [[nodiscard]] Size bytes() const { return _span * _format.parts * _format.bytes; }

  void pack(Table const& table, std::byte* buffer) const;

  /// Throws if a guard value has changed.
  [[nodiscard]] Table unpack(std::byte const* buffer) const;

private:
  template <class Visit>
  void for_each_scalar(Visit visit) const;

  Shape _extents;
  Shape _strides;
  Size _start = 0;
  Size _span = 0;
  Format _format;
};

} // namespace support
