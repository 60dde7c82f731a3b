// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/structure.hpp>
#include <sporos/sparse/detail/target.hpp>

namespace sporos {

/// In place of a square matrix: only its diagonal, with a number for each row.
template <OutputArray View>
detail::sparse::Diagonal<View> diagonal(View const& values) {
  static_assert(detail::ad::RealLeaf<Leaf<detail::Element<View>>> && detail::rank_of<View> > 0,
                "sporos::diagonal takes a View of real numbers");
  return {values};
}

} // namespace sporos
