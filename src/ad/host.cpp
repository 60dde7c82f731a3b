// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a differentiated function needs of the host.

#include <sporos/ad/detail/layers/dense.hpp>
#include <sporos/ad/detail/small_view.hpp>

#include "core/messages.hpp"

namespace sporos::detail::ad {

void fail_duplicated(int axis, Index extent, Index gradient_extent) {
  fail<ShapeError>("duplicated", "axis ", axis, " of the View has ", extent,
                   " entries, but that of its gradient has ", gradient_extent);
}

void fail_dense(char const* array, int axis, Index extent, int wanted) {
  fail<ShapeError>("dense", "axis ", axis, " of the ", array, " has ", extent, " entries, not ",
                   wanted);
}

void fail_species(char const* array, Index species, Index count) {
  fail<IndexError>("dense", "species ", species, " is outside the ", array, ", which have ", count);
}

} // namespace sporos::detail::ad
