// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/driver.hpp>
#include <sporos/indexing/plan.hpp>
#include <sporos/indexing/selectors.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace sporos::detail::ad {

/// What `gathered` and `ragged` know of an index View, a `one_based` one, or a plan.
template <class Indices>
struct IndexKind {
  static_assert(holds_indices<Indices> && Kokkos::is_view_v<Indices>,
                "sporos: indices are a View of integers, sporos::one_based of one, or for "
                "gathered a plan");
  using Integer = Leaf<Element<Indices>>;
  static constexpr bool is_plan = false;
  static constexpr int rank = rank_of<Indices> + (LeafNumber<Element<Indices>> ? 0 : 1);

  template <class Exec>
  static Selectors describe(Indices const& indices) {
    Selectors where;
    where.add(Selector::Kind::indices).indices = detail::describe<Exec>(indices);
    return where;
  }
};

template <class Indices>
struct IndexKind<OneBased<Indices>> : IndexKind<Indices> {
  template <class Exec>
  static Selectors describe(OneBased<Indices> const& one_based) {
    Selectors where = IndexKind<Indices>::template describe<Exec>(one_based.indices);
    where.list[0].origin = 1;
    return where;
  }
};

template <class Space>
struct IndexKind<Plan<Space>> {
  using Integer = std::int32_t;
  static constexpr bool is_plan = true;
  static constexpr int rank = 2;

  template <class Exec>
  static Selectors describe(Plan<Space> const& plan) {
    return describe_selection<Exec>(plan);
  }
};

/// The row that an index stands for, or -1 if it is skipped.
template <class Integer, bool IsPlan, Bounds Outside>
struct Rows {
  IndexReader reader;

  [[nodiscard]] SPOROS_INLINE Integer const* address(Index term, Index j) const {
    return reader.address<Integer>(term, j);
  }

  SPOROS_INLINE Index operator()(Index term, Index j) const { return row(*address(term, j)); }

  [[nodiscard]] SPOROS_INLINE Index row(Integer index) const {
    return reader.row_of<Outside, IsPlan>(index);
  }
};

/// The reader of what `SumDriver::corners` returns.
template <class Mode, class Integer, bool IsPlan>
using CornerRows = std::conditional_t<Mode::listed, Rows<Index, false, Bounds::skip>,
                                      Rows<Integer, IsPlan, Mode::bounds>>;

/// Announces the list of `sporos::over`, which may be `None`.
template <class Exec, class List>
void announce_terms([[maybe_unused]] SumDriver& sum, [[maybe_unused]] List const& list) {
  if constexpr (!std::same_as<List, None>)
    sum.run_over(IndexKind<List>::template describe<Exec>(list));
}

/// The same list for the kernel.
template <class List>
auto bind_terms([[maybe_unused]] SumDriver const& sum, List const& /*list*/) {
  if constexpr (std::same_as<List, None>) {
    return None{};
  } else {
    return Rows<typename IndexKind<List>::Integer, false, Bounds::skip>{sum.term_reader()};
  }
}

} // namespace sporos::detail::ad
