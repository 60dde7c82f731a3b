// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/destination.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/expr/detail/evaluate.hpp>

#include <optional>
#include <vector>

namespace sporos::detail::expr {

/// The tables that a loop reads by an index or adds to, and copies that stand in for some of them.
/// One whose rows lie column by column, or are not aligned to packs, has a copy if the loop comes
/// back to the rows. So has one with gaps that gets many terms, since its writer needs one run.
class StandIns {
public:
  /// For a loop over `extents` that reads `nodes`.
  template <int Rank, class... Nodes>
  static StandIns of(Context& context, Shape const& extents, Nodes const&... nodes) {
    Forms forms;
    OnDemand const binder;
    auto const frame = plain_axes<Rank>();
    // Only the jumps of the forms outlive these readers.
    (nodes.bind(frame.template part<rank_of<Nodes>>(), binder).collect(forms), ...);
    return {context, extents, forms};
  }

  /// What to read in place of `table`.
  template <class T, int Rank, int L>
  Strided<T, Rank> values(Strided<T, Rank> const& table, AxisMap<Rank, L> const& frame) {
    return replaced(table, frame, false);
  }

  /// What to add to in place of `table`.
  template <class T, int Rank, int L>
  Strided<T, Rank> cells(Strided<T, Rank> const& table, AxisMap<Rank, L> const& frame) {
    return replaced(table, frame, true);
  }

  /// Notes that the loop adds to `cells`, and returns their number.
  int expect(Array const& cells);

  /// Arranges the loop of `forms`, and gives each table its writer. Returns their caches. From here
  /// on nothing more is allocated.
  TeamCaches const& open(Forms& forms, Shape const& extents, int pack, Strategy strategy,
                         Loop& loop);

  /// After the loop, brings what it has added to the tables.
  void finish();

private:
  struct StandIn {
    Array table;
    unsigned indexed;
    bool adds;
    Array copy;
  };

  StandIns(Context& context, Shape const& extents, Forms const& forms);

  template <class T, int Rank, int L>
  Strided<T, Rank> replaced(Strided<T, Rank> table, [[maybe_unused]] AxisMap<Rank, L> const& frame,
                            [[maybe_unused]] bool adds) {
    if constexpr (Rank > 0 && LeafNumber<T>) {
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

  [[nodiscard]] bool rows_pay(Array const& table, unsigned indexed) const;
  void add_stand_ins();

  Context& context_;
  int variables_;   ///< of the loop itself; those after them are indices
  Index entries_;   ///< of the loop
  Index row_ = 1;   ///< the entries that share their indices
  Index bytes_ = 0; ///< of all stand-ins
  std::vector<StandIn> made_;
  std::vector<Array> added_;
  std::optional<Destinations> destinations_;
};

template <class Exec>
struct ReadsRows : Once<Exec> {
  StandIns& rows;

  template <class Leaf, class Where>
  auto leaf(Leaf const& node, Where const& frame) const {
    return rows.values(node.values, frame).reader(frame);
  }

  ReadsRows& below() { return *this; }
};

} // namespace sporos::detail::expr
