// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstddef>
#include <sporos/expr/detail/map_kernel.hpp>

namespace sporos {

/// Calls `f(i, j, ...)` in parallel, for all indices below the extents or in the ranges:
/// `{2, range(1, 3)}` gives (0, 1), (0, 2), (1, 1) and (1, 2).
/// Neighbouring calls are neighbours in the default layout of `Exec`, or in the one that is given.
template <ExecutionSpace Exec, std::size_t Axes, class F,
          detail::expr::Order Layout = typename Exec::array_layout>
void map(Exec const& exec, detail::expr::Sweep const (&extents)[Axes], F const& f,
         Layout const& /*order*/ = Layout()) {
  using namespace detail;
  using namespace detail::expr;
  constexpr int rank = static_cast<int>(Axes);
  constexpr bool is_left = std::same_as<Layout, Kokkos::LayoutLeft>;
  MapBody<F, rank, is_left> const body{Indices<rank, is_left>::template of<F>(extents), f};
  Context const context("map", exec);
  Loop const loop = plain_loop(context.limits(), body.indices.lengths);
  if constexpr (is_gpu<Exec>) {
    walk(exec, context, "body", loop, body);
  } else {
    // The cost of `f` is unknown, so any thread that can have a call gets one.
    constexpr Index cost = 1 << 13;
    for_each_run(context, "body", loop.items, cost,
                 [&](Index begin, Index end) { map_on_cpu(loop, body, begin, end); });
  }
}

} // namespace sporos
