// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/softmax/detail/option_types.hpp>

namespace sporos {

/// Takes the softmax of `factor * x`. The factor is finite, and of either sign.
KOKKOS_INLINE_FUNCTION constexpr detail::ScaleOption scale(double factor) {
  return {factor};
}

/// Leaves out the entries where `keep` is false or 0. It broadcasts to the shape of the input. The
/// softmax of {5, 9, 5} with `keep` {1, 0, 1} is {0.5, 0, 0.5}.
template <InputArray View>
KOKKOS_FUNCTION detail::MaskOption<View> mask(View const& keep) {
  static_assert(detail::IntegerArray<View> || detail::RealArray<View>,
                "sporos::mask takes a View of bool or of real numbers");
  return {keep};
}

/// Normalises together the entries of axis 0 with equal index, which is below `count`. The softmax
/// of {5, 9, 5} in the groups {0, 1, 0} is {0.5, 1, 0.5}.
template <Selection Indices>
detail::GroupsOption<Indices> groups(Indices const& indices, Index count) {
  using Traits = detail::SelectorTraits<Indices>;
  static_assert(Traits::axes == 1 && Traits::rank == 1,
                "sporos::groups takes a rank-1 View of integers and a count, or a plan alone");
  return {indices, count};
}

/// The same for indices that `make_plan` has checked and sorted.
template <class Space>
detail::GroupsOption<Plan<Space>> groups(Plan<Space> const& plan) {
  return {plan, 0};
}

/// Caps the scratch memory of each team. Any cap works, 0 too.
constexpr detail::BudgetOption scratch_budget(Index bytes) {
  return {bytes};
}

/// A mask that is an expression, such as `lazy(x) > 0`, for the calls on an execution space.
template <LazyArray Lazy>
detail::MaskOption<Lazy> mask(Lazy const& keep) {
  static_assert(std::is_arithmetic_v<detail::Element<Lazy>>,
                "sporos::mask takes a View of bool or of real numbers");
  return {keep};
}

/// Weights that are an expression, likewise.
template <LazyArray Lazy>
detail::WeightsOption<Lazy> weights(Lazy const& values) {
  return {values, {}, {}};
}

} // namespace sporos
