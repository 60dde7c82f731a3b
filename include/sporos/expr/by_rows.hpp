// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>
#include <sporos/expr/evaluate.hpp>

#include <vector>

namespace sporos::detail::expr {

/// Stands in for tables whose rows an index picks, but which lie column by column or are not
/// aligned to packs. A loop that comes back to the rows is faster with a copy that has them in
/// packs. A fused call allocates nothing unasked, so this needs a `Workspace`.
class ByRows {
public:
  /// For a loop over `extents` that reads `nodes`.
  template <int Rank, class... Nodes>
  static ByRows of(Context& context, Extents const& extents, Nodes const&... nodes) {
    Forms forms;
    OnDemand const binder;
    auto const frame = plain_frame<Rank>();
    // Only the jumps of the forms outlive these readers.
    (nodes.bind(frame.template part<rank_of<Nodes>>(), binder).collect(forms), ...);
    return {context, extents, forms};
  }

  /// What to read in place of `table`.
  template <class T, int Rank, int L>
  Strided<T, Rank> values(Strided<T, Rank> const& table, Frame<Rank, L> const& frame) {
    return replaced(table, frame, false);
  }

  /// What to add to in place of `table`.
  template <class T, int Rank, int L>
  Strided<T, Rank> cells(Strided<T, Rank> const& table, Frame<Rank, L> const& frame) {
    return replaced(table, frame, true);
  }

  /// Before the first write, takes the memory that `finish` needs.
  void reserve();

  /// After the loop, adds the stand-ins to their tables.
  void finish();

private:
  struct StandIn {
    Array table;
    unsigned indexed;
    bool adds;
    Array copy;
  };

  ByRows(Context& context, Extents const& extents, Forms const& forms);

  template <class T, int Rank, int L>
  Strided<T, Rank> replaced(Strided<T, Rank> table, [[maybe_unused]] Frame<Rank, L> const& frame,
                            [[maybe_unused]] bool adds) {
    if constexpr (Rank > 1 && Scalar<T>) {
      unsigned indexed = 0;
      for (int r = 0; r < Rank; ++r) {
        for (int v = variables_; v < L; ++v) indexed |= frame.axis[r].step[v] != 0 ? 1U << r : 0;
      }
      Array const other = stand_in(table.erased(), indexed, adds);
      table.data = other.as<T>();
      for (int r = 0; r < Rank; ++r) table.stride[r] = other.stride[r];
    }
    return table;
  }

  /// `table` itself if it is better left alone. `indexed` has a bit for each axis.
  Array stand_in(Array const& table, unsigned indexed, bool adds);

  Context& context_;
  int variables_;   ///< of the loop itself; those after them are indices
  Index entries_;   ///< of the loop
  Index row_ = 1;   ///< the entries that share their indices
  Index bytes_ = 0; ///< of all stand-ins
  std::vector<StandIn> made_;
};

template <class Exec>
struct ReadsRows : Once<Exec> {
  ByRows& rows;

  template <class Leaf, class Where>
  auto leaf(Leaf const& node, Where const& frame) const {
    return rows.values(node.values, frame).reader(frame);
  }

  ReadsRows& below() { return *this; }
};

} // namespace sporos::detail::expr
