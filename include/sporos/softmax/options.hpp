// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/indexing/plan.hpp>

namespace sporos {
namespace detail {

struct ScaleOption {
  using Kind = ScaleOption;
  double value;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::scale makes no sense for this call");
  }
};

struct Masking;

template <class View>
struct MaskOption {
  using Kind = Masking;
  View keep;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::mask makes no sense for this call");
  }
};

template <class Where>
struct GroupsOption {
  using Kind = Partition;
  Where where;
  Index count; ///< a plan knows its own

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::groups makes no sense for this call");
  }
};

struct BudgetOption {
  using Kind = BudgetOption;
  Index bytes;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::scratch_budget makes no sense for this call");
  }
};

} // namespace detail

/// Takes the softmax of `factor * x`. The factor is finite, and of either sign.
KOKKOS_INLINE_FUNCTION constexpr detail::ScaleOption scale(double factor) {
  return {factor};
}

/// Leaves out the entries where `keep` is false or 0. It broadcasts to the shape of the input.
template <InputArray View>
KOKKOS_FUNCTION detail::MaskOption<View> mask(View const& keep) {
  static_assert(detail::IntegerArray<View> || detail::RealArray<View>,
                "sporos::mask takes a View of bool or of real numbers");
  return {keep};
}

/// Normalises together the entries of axis 0 with equal index, which is below `count`.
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

} // namespace sporos
