// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/detail/recorder.hpp>

namespace sporos::detail::tape {

/// A temporary with the gradient of `output`, and 0 where `mask` marks it from entry `first` on.
Array without_fixed_rows(Reversal& back, Array const& output, Array const& mask, Index first);

} // namespace sporos::detail::tape
