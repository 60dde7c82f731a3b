// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Matrix-vector products that do not use Sporos. The build chooses one of two implementations.
#pragma once

#include "common/sparse_matrix.hpp"

#include <vector>

namespace examples {

char const* reference_name();

/// A x, or with `transposed` the product of A's transpose and x.
std::vector<double> reference_product(SparseMatrix const& matrix, std::vector<double> const& x,
                                      bool transposed);

} // namespace examples
