// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/sparse/detail/assembly.hpp>

namespace sporos::detail::sparse {

/// Takes what `project` needs for batches of up to `terms`.
ProjectionMemory take_projection_memory(Context& context, Cells const& cells, Index terms);

/// Sets the negative eigenvalues of the first `terms` stored Hessians to 0. One with a NaN or an
/// infinity stays as it is.
void project(Context const& context, Cells const& cells, Array const& hessians, Index terms,
             ProjectionMemory const& memory);

} // namespace sporos::detail::sparse
