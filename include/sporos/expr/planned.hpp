// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/allocation.hpp>
#include <sporos/expr/detail/erased.hpp>
#include <sporos/expr/operations.hpp>
#include <sporos/expr/take.hpp>
#include <sporos/indexing/plan.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <memory>

// `take` through a plan. It reads the plan's own indices, and its gradient goes through the plan.

namespace sporos {
namespace detail::expr {

/// Makes a row of one of a plan's indices, and keeps the plan alive.
struct PlanRow {
  using Holder = Kokkos::View<std::shared_ptr<PlanData const>, Kokkos::HostSpace>;
  SPOROS_INLINE static char const* name() { return "take"; }

  std::int32_t mask;
  PlanData const* plan;
  Owner<Holder> owner;

  SPOROS_INLINE std::int32_t operator()(std::int32_t index) const { return index & mask; }
};

template <int Rank, int First>
inline constexpr bool is_planned<Pick<Elementwise<PlanRow, Stored<std::int32_t, Rank>>, First>> =
    true;

} // namespace detail::expr

/// The rows of `source` that a plan of one index array selects. Nothing is checked again, and
/// `backward` adds in the plan's order. `Rank` is that of the indices: with `A` of shape (5, 3) and
/// a plan of indices of shape (7, 4), `take<2>(A, plan)` has shape (7, 4, 3).
template <int Rank = 1, class Source, class Space>
auto take(Source const& source, Plan<Space> const& plan) {
  using namespace detail;
  using namespace detail::expr;
  static_assert(rank_of<NodeOf<Source>> > 0, "sporos::take needs an array with an axis");
  auto const& node = node_of(source);
  auto const holder = make_shared_view<PlanRow::Holder::value_type>("sporos::take::plan");
  holder() = SelectorTraits<Plan<Space>>::data_of(plan);
  PlanData const& data = holder() ? *holder() : unbuilt_plan();
  Selector const selector = planned_selector(data, sketch(node), Rank);
  Strided<std::int32_t, Rank> indices{selector.indices.as<std::int32_t>()};
  for (int r = 0; r != Rank; ++r)
    indices.set(r, selector.indices.shape.extent[r], selector.indices.stride[r]);
  PlanRow const row{static_cast<std::int32_t>(selector.mask), &data, Owner(holder)};
  return select<Bounds::skip>("take", node, elementwise(row, stored(indices)));
}

} // namespace sporos
