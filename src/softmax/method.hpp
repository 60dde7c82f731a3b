// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/checks.hpp"
#include "softmax/kernel.hpp"

namespace sporos::detail::softmax {

/// A call in its canonical shape, the kernel that suits it, and that kernel's launches.
struct RowMethod {
  RowProblem problem;
  Kernel kernel;
  KernelTraits traits;
  Schedule schedule;
  Kernel split_kernel;
  int row_summary_bytes = 0; ///< what each piece leaves for the others
};

/// The arrays must not be empty. It reads none of them, and leaves the segments to `make_ragged`.
RowMethod choose_method(Context const& context, SoftmaxCall const& call, RowAxis const& axis);

} // namespace sporos::detail::softmax
