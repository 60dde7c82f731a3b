// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing.hpp>
#include <sporos/tape/detail/expressions.hpp>

#include <concepts>

// The index arrays in a selection, which a tape keeps.

namespace sporos::detail::tape {

/// `where` with `f(indices)` in place of each View or expression in it. A plan has its own copy of
/// the indices, which rebuilding leaves alone.
template <class Where, class F>
auto with_indices(Where const& where, F const& f) {
  [[maybe_unused]] auto const in = [&](auto const& part) { return with_indices(part, f); };
  if constexpr (ReadableArray<Where>) {
    return f(where);
  } else if constexpr (is_along<Where>) {
    return along(where.axis, in(where.indices));
  } else if constexpr (expr::is_a<Where, At>) {
    return unpack(where.selectors, [&](auto const&... part) { return at(in(part)...); });
  } else if constexpr (expr::is_a<Where, OneBased>) {
    return one_based(in(where.indices));
  } else if constexpr (expr::is_a<Where, Points>) {
    return unpack(where.indices, [&](auto const&... part) { return points(in(part)...); });
  } else {
    return where;
  }
}

template <class Where>
concept Collective = requires(Where const& where) { SelectorTraits<Where>::peers(where); };

template <class Where>
inline constexpr bool is_plan = SelectorTraits<Where>::axes == known_at_run_time;

template <class Exec, class Where>
void name_selection(Call<Exec>& call, Where const& where) {
  if constexpr (Collective<Where>) call.shares_with(SelectorTraits<Where>::peers(where));
  with_indices(where, [&](auto const& indices) {
    name_leaves<Role::selector>(call, expr::node_of(indices), true);
    return indices;
  });
}

template <class Exec, class Where>
auto selection_then(Backward<Exec> const& back, Where const& where) {
  return with_indices(where, [&](auto const& indices) { return values_of(back, indices); });
}

/// The same, on the axis of `table` that the call's options name.
template <class Exec, class Table, class Where, class... Options>
auto placed_then(Backward<Exec> const& back, Table const& table, Where const& where,
                 Options const&... options) {
  auto const then = selection_then(back, where);
  return on_axis<Exec>(back.erased.context(), table, then, options...);
}

} // namespace sporos::detail::tape
