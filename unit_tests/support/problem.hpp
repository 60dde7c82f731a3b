// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/layout.hpp"
#include "support/reference.hpp"
#include "support/table.hpp"

#include <functional>

namespace support {

/// The inputs of any indexing call. `incoming` is a gradient of the target's shape.
struct Problem {
  reference::Places places;
  Table target;
  Table values;
  Table incoming;
};

/// Small integers, whose sums are exact in any order and type, with many ties and zeros.
Problem make_problem(Random& random, reference::Places places, Size low = -2, Size high = 2);

/// The same without `incoming`, and with values from a wider span, for large arrays.
Problem make_forward_problem(Random& random, reference::Places places);

/// Compares results with the reference, rounded once to the type of the output. They must be equal
/// unless a division was needed. A failure names the operation and the layouts.
struct Judge {
  Format target_format;
  Format value_format;
  Layout target_layout;
  Layout value_layout;

  [[nodiscard]] Verdict scatter(Problem const& p, reference::Rule rule, Table const& got) const;
  [[nodiscard]] Verdict gather(Problem const& p, Table const& got) const;
  [[nodiscard]] Verdict gather_adjoint(Problem const& p, bool overwrite, Table const& got) const;

  /// `start` is what the gradients were added to.
  [[nodiscard]] Verdict scatter_adjoint(Problem const& p, reference::Rule rule, double start,
                                        reference::Gradients const& got) const;
};

/// Whether `gradient` is the adjoint of `forward` at `x`, applied to `incoming`. Checks the
/// identity <J u, incoming> = <u, gradient> for random directions u, then each entry, with J u from
/// central differences. `forward` must be smooth within 0.01 of `x`.
Verdict is_adjoint(std::function<Table(Table const&)> const& forward, Table const& x,
                   Table const& incoming, Table const& gradient);

} // namespace support
