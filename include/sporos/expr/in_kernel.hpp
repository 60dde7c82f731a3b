// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstddef>
#include <sporos/expr/detail/team_loops.hpp>

// The forms for kernels. With a team first, every thread and vector lane of the team makes the
// call, which begins and ends with a barrier. Without one, the calling thread does all the work.
// They use no memory, so a product or a reduction is computed again wherever it is read.

// A constant such as `op::max` has no address in device code, so options go by value.
// NOLINTBEGIN(performance-unnecessary-value-param)

namespace sporos {

template <detail::expr::Team Team, OutputArray Out, class Source>
KOKKOS_FUNCTION void assign(Team const& team, Out const& out, Source const& source) {
  detail::expr::KernelScope const scope;
  detail::expr::assign_here<true>("assign", team, out, detail::expr::node_of(source));
}

template <OutputArray Out, class Source>
KOKKOS_FUNCTION void assign(Out const& out, Source const& source) {
  detail::expr::KernelScope const scope;
  detail::expr::assign_here<true>("assign", None{}, out, detail::expr::node_of(source));
}

/// Every thread gets the sum.
template <detail::expr::Team Team, ReadableArray Source>
KOKKOS_FUNCTION auto sum(Team const& team, Source const& source) {
  return detail::expr::sum_here(team, detail::expr::node_of(source));
}

template <ReadableArray Source>
KOKKOS_FUNCTION auto sum(Source const& source) {
  return detail::expr::sum_here(None{}, detail::expr::node_of(source));
}

/// Options: `op`, `axis`, `segments`. Offsets are not checked, and are clamped to the axis.
template <detail::expr::Team Team, OutputArray Out, ReadableArray Source, class... Options>
KOKKOS_FUNCTION void reduce(Team const& team, Out const& out, Source const& source,
                            Options... options) {
  detail::expr::reduce_here(team, out, source, options...);
}

template <OutputArray Out, ReadableArray Source, class... Options>
KOKKOS_FUNCTION void reduce(Out const& out, Source const& source, Options... options) {
  detail::expr::reduce_here(None{}, out, source, options...);
}

template <detail::expr::Team Team, std::size_t Axes, class F>
KOKKOS_FUNCTION void map(Team const& team, detail::expr::Sweep const (&extents)[Axes], F const& f) {
  detail::expr::map_here<static_cast<int>(Axes)>(team, extents, f);
}

template <std::size_t Axes, class F>
KOKKOS_FUNCTION void map(detail::expr::Sweep const (&extents)[Axes], F const& f) {
  detail::expr::map_here<static_cast<int>(Axes)>(None{}, extents, f);
}

} // namespace sporos

// NOLINTEND(performance-unnecessary-value-param)
