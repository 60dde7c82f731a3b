// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/checks.hpp"
#include "softmax/job.hpp"

namespace sporos::detail::softmax {

/// Turns offsets or groups into the kernels' segments, in temporaries and without a fence.
RaggedRows make_ragged(Context& context, SoftmaxCall const& call, RowAxis const& axis,
                       RowTiling const& tiling);

} // namespace sporos::detail::softmax
