// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum/engine.hpp>

#include "core/scalars.hpp"

namespace sporos::detail::sparse {

/// The node at a corner of a cell, or -1 if its index is skipped.
class NodeAt {
public:
  explicit NodeAt(ad::IndexTable const& table)
      : table_(table), indices_(const_cast<void*>(table.data), table.type) {}

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index cell, int corner) const {
    Index const index =
        indices_.integer((cell * table_.row_stride) + (corner * table_.column_stride));
    return table_.rule(table_.mask != ~0U ? index & table_.mask : index);
  }

private:
  ad::IndexTable table_;
  Scalars indices_;
};

} // namespace sporos::detail::sparse
