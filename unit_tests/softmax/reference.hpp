// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/table.hpp"

#include <optional>

// Softmax and its gradients from their definitions, in long double and one row at a time.

namespace softmax_tests {

using support::Shape;
using support::Size;
using support::Table;

/// Arrays are outer x length x inner. The mask and the weights have rank 3, and broadcast.
struct Rows {
  Table x;
  double scale = 1;
  std::optional<Table> keep = {};
  std::optional<Table> weights = {};
  std::optional<Table> group = {}; ///< of each entry of the axis; those outside belong to none
  Size groups = 1;
};

struct Results {
  Table softmax;
  Table log_softmax;
  Table logsumexp; ///< outer x groups x inner
};

struct Gradients {
  Table dx;
  Table dw; ///< with the shape of the weights
};

Results forward(Rows const& rows);

/// `output` is the member of `Results` whose gradient is `incoming`.
Gradients backward(Rows const& rows, Table Results::* output, Table const& incoming);

/// Whether each entry is within `tolerance` times its own size plus `floor`.
support::Verdict is_close(Table const& got, Table const& expected, double tolerance,
                          double floor = 0);

} // namespace softmax_tests
