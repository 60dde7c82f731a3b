// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/table.hpp"

#include <cstdint>
#include <vector>

/// What the indexing calls must compute, as plain serial loops that share no code with Sporos.
namespace support::reference {

enum class Op : std::uint8_t { sum, prod, min, max, mean, last };

/// `skip` also serves for checked indices, which are all inside.
enum class Bounds : std::uint8_t { skip, clamp, wrap };

struct Rule {
  Op op = Op::sum;
  bool include_old = true;
};

/// A selection written out: for each value, in row-major order, the row-major offset of its target.
struct Places {
  static constexpr Size skipped = -1;
  Shape target;
  Shape shape;
  std::vector<Size> offsets;
};

/// Coordinates of one shape, one table for each of some consecutive axes.
using Selector = std::vector<Table>;

Table steps(Size begin, Size end, Size step = 1);

/// The outer product of the selectors; the axes after theirs are whole.
Places at(Shape const& target, std::vector<Selector> const& selectors,
          Bounds bounds = Bounds::skip);
Places index(Shape const& target, Table const& indices, Bounds bounds = Bounds::skip);
Places along(Shape const& target, int axis, Table const& indices, Bounds bounds = Bounds::skip);

Table gather(Table const& target, Places const& places);
Table scatter(Table target, Places const& places, Table const& values, Rule rule = {});

struct Gradients {
  Table target;
  Table values;
};

Gradients scatter_adjoint(Table const& target, Places const& places, Table const& values,
                          Table const& incoming, Rule rule);

/// Whether each entry of `got` is within n * epsilon * sum |terms| of the exact sum of its n terms.
Verdict within_error_bound(Table const& got, Places const& places, Table const& values,
                           double epsilon);

} // namespace support::reference
