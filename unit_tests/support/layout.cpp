// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/layout.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace support {
namespace {

// Every type holds it, and it is small enough that a stray update changes it.
constexpr double guard = 77;
constexpr Size margin = 128;

Size padding_of(Layout layout) {
  if (layout == Layout::padded) return 4;
  return layout == Layout::padded_oddly || layout == Layout::padded_left ? 3 : 0;
}

std::vector<std::size_t> axes_fastest_first(std::size_t rank, Layout layout) {
  std::vector<std::size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (layout == Layout::left || layout == Layout::padded_left) return axes;
  std::reverse(axes.begin(), axes.end());
  if (layout == Layout::strided && rank > 2)
    std::rotate(axes.begin(), axes.begin() + 1, axes.end());
  return axes;
}

} // namespace

std::string describe(Layout layout) {
  char const* const names[] = {"right",        "left",        "strided",  "padded",
                               "padded oddly", "padded left", "unaligned"};
  return names[static_cast<int>(layout)];
}

Layout any_layout(Random& random) {
  return layouts[random.between(0, std::ssize(layouts) - 1)];
}

Placement::Placement(Shape extents, Layout layout, Format format)
    : _extents(std::move(extents)), _strides(_extents.size()), _format(format) {
  Size stride = layout == Layout::strided ? 2 : 1;
  Size padding = padding_of(layout);
  for (std::size_t const axis : axes_fastest_first(_extents.size(), layout)) {
    _strides[axis] = stride;
    stride *= std::max<Size>(_extents[axis], 1) + std::exchange(padding, 0);
  }
  if (layout != Layout::right) _start = layout == Layout::unaligned ? margin + 1 : margin;
  _span = layout == Layout::right ? size_of(_extents) : _start + stride + margin;
}

/// Calls `visit(position in the table, position in the buffer)`.
template <class Visit>
void Placement::for_each_scalar(Visit visit) const {
  Size const count = size_of(_extents);
  Size const parts = _format.parts;
  Size const length = _extents.empty() ? 1 : _extents.back();
  Size const step = _extents.empty() ? 1 : _strides.back();
  Shape coordinates(_extents.empty() ? 0 : _extents.size() - 1);
  Size offset = _start;
  for (Size line = 0; line < count; line += length) {
    for (Size k = 0; k < length; ++k)
      for (Size part = 0; part < parts; ++part)
        visit((line + k) * parts + part, (offset + k * step) * parts + part);
    for (std::size_t axis = coordinates.size(); axis-- > 0;) {
      offset += _strides[axis];
      if (++coordinates[axis] < _extents[axis]) break;
      offset -= _strides[axis] * std::exchange(coordinates[axis], 0);
    }
  }
}

void Placement::pack(Table const& table, std::byte* buffer) const {
  if (std::ssize(table.data) != size_of(_extents) * _format.parts)
    throw std::logic_error("a table of shape " + describe(table.shape) + " is of the wrong size");
  if (_span > size_of(_extents))
    for (Size byte = 0; byte < bytes(); byte += _format.bytes) _format.store(buffer + byte, guard);
  for_each_scalar(
      [&](Size k, Size place) { _format.store(buffer + place * _format.bytes, table.data[k]); });
}

Table Placement::unpack(std::byte const* buffer) const {
  Table table = filled(_format.parts > 1 ? joined(_extents, {_format.parts}) : _extents, 0);
  for_each_scalar(
      [&](Size k, Size place) { table.data[k] = _format.load(buffer + place * _format.bytes); });
  if (_span == size_of(_extents)) return table;

  std::vector<char> used(_span * _format.parts);
  for_each_scalar([&](Size, Size place) { used[place] = 1; });
  for (Size place = 0; place < std::ssize(used); ++place)
    if (!used[place] && _format.load(buffer + place * _format.bytes) != guard)
      throw std::runtime_error("padding of an array of shape " + describe(_extents) +
                               " and strides " + describe(_strides) + " was written");
  return table;
}

} // namespace support
