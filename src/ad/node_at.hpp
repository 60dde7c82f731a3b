// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/driver.hpp>

#include "core/scalars.hpp"

namespace sporos::detail::ad {

/// The node at a corner of a cell, or -1 if its index is skipped.
class NodeAt {
public:
  explicit NodeAt(IndexReader const& table)
      : table_(table), indices_(const_cast<void*>(table.data), table.type) {}

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index cell, int corner) const {
    Index const index = indices_.integer((cell * table_.stride) + (corner * table_.column_stride));
    return table_.rule(index & table_.mask);
  }

private:
  IndexReader table_;
  Scalars indices_;
};

} // namespace sporos::detail::ad
