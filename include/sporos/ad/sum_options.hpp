// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/indices.hpp>
#include <sporos/ad/detail/sum/options.hpp>

namespace sporos {

/// Stores the sum in a rank-0 View instead of returning it, so that the call need not fence.
template <OutputArray View>
detail::ad::Setting<detail::ad::Into, View> into(View const& sum) {
  static_assert(detail::ad::RealsOfRank<View, 0>,
                "sporos::into takes a rank-0 View of a real type");
  return {{}, sum};
}

/// Weights every gradient, and never the value: by a number, a rank-0 View, or one for each term.
/// `seed(-1.0)` turns the gradient of an energy into forces.
template <class Weight>
detail::ad::Setting<detail::ad::Seeding, Weight> seed(Weight const& weight) {
  static_assert(std::is_arithmetic_v<Weight> || detail::ad::RealsOfRank<Weight, 0> ||
                    detail::ad::RealsOfRank<Weight, 1>,
                "sporos::seed takes a number, or a View of real numbers of rank 0 or 1");
  return {{}, weight};
}

/// Stores the value of term `k` in `values(k)`.
template <OutputArray View>
detail::ad::Setting<detail::ad::KeptTerms, View> terms(View const& values) {
  static_assert(detail::ad::RealsOfRank<View, 1>,
                "sporos::terms takes a rank-1 View of a real type");
  return {{}, values};
}

/// The function returns a pair, whose second half is stored in `states(k)`, without a derivative.
template <class View>
detail::ad::Setting<detail::ad::Output, View> output(View const& states) {
  static_assert(Kokkos::is_view_v<View> && detail::ad::axes_of<View> == 1 &&
                    !std::is_const_v<typename View::value_type>,
                "sporos::output takes a rank-1 View that is not const");
  return {{}, states};
}

/// Runs the terms `numbers(0)` to `numbers(n - 1)` in place of 0 to `n - 1`. With `numbers` =
/// {4, 1}, a sum of two terms reads the entries 4 and 1 of its `each` arrays.
template <class Indices>
detail::ad::Setting<detail::ad::Over, Indices> over(Indices const& numbers) {
  using Kind = detail::ad::IndexKind<Indices>;
  static_assert(!Kind::is_plan && Kind::rank == 1, "sporos::over takes a rank-1 View of integers");
  return {{}, numbers};
}

/// Dirichlet conditions. Nothing is added to the rows that `mask` marks, nor to those columns of a
/// matrix, whose diagonal there is set to 1.
template <class View>
detail::ad::Setting<detail::ad::FixedRows, View> fixed(View const& mask) {
  static_assert(Kokkos::is_view_v<View> && detail::ad::axes_of<View> == 1 &&
                    std::same_as<detail::ad::EntryOf<View>, bool>,
                "sporos::fixed takes a rank-1 View of bool");
  return {{}, mask};
}

/// Gives each thread a tape of `nodes` operations in `workspace`.
template <class Space>
detail::ad::TapeSpace<Space> tape_space(Workspace<Space> const& workspace, int nodes) {
  if (nodes < 0) throw Error("sporos::tape_space: the size is " + std::to_string(nodes));
  return {workspace, nodes};
}

/// Has the call say how it was launched.
inline detail::ad::Setting<detail::ad::Reporting, SumReport*> report(SumReport& launch) {
  return {{}, &launch};
}

} // namespace sporos
