// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

namespace sporos::detail::sparse {

/// A term has `corners` nodes of `block` rows.
struct Cells {
  int corners = 0;
  int block = 0;
};

struct ProjectionMemory {
  bool* is_left = nullptr;
  double* work = nullptr;
};

/// Takes what `project` needs for batches of up to `terms`.
ProjectionMemory take_projection_memory(Context& context, Cells const& cells, Index terms);

/// Sets the negative eigenvalues of the first `terms` stored Hessians to 0. One with a NaN or an
/// infinity stays as it is.
void project(Context const& context, Cells const& cells, Array const& hessians, Index terms,
             ProjectionMemory const& memory);

} // namespace sporos::detail::sparse
