// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/checks.hpp"
#include "softmax/job.hpp"

namespace sporos::detail::rowwise {

/// Turns offsets or groups into the kernels' segments, in temporaries and without a fence.
Ragged make_ragged(Context& context, Call const& call, RowAxis const& axis, Tiling const& tiling);

} // namespace sporos::detail::rowwise
