// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/reals.hpp>

#include "softmax/vector_exp.hpp"

namespace sporos::detail::softmax {

/// For tiles and stretches. In `double` the library's exp has a branch, which keeps a thread from
/// overlapping several: channels-1000 takes 0.83 ms with it, and 0.59 with this. It needs fewer
/// registers, though, and stays faster for rows in registers and for long rows.
struct GpuExp : HardwareExp {
  using HardwareExp::of_product;

  KOKKOS_FORCEINLINE_FUNCTION static double of_product(double x, double gain) {
    return VectorExp::of_product(x, gain);
  }
};

} // namespace sporos::detail::softmax
