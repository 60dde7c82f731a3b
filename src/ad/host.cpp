// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What `autodiff` needs of the host.

#include <sporos/ad/detail/small_view.hpp>

#include "core/messages.hpp"

namespace sporos::detail::ad {

void fail_duplicated(int axis, Index extent, Index gradient_extent) {
  fail<ShapeError>("duplicated", "axis ", axis, " of the View has ", extent,
                   " entries, but that of its gradient has ", gradient_extent);
}

} // namespace sporos::detail::ad
