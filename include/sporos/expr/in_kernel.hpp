// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/assign.hpp>
#include <sporos/expr/map.hpp>
#include <sporos/expr/reduce_options.hpp>

#include <concepts>
#include <cstddef>

// The forms for kernels. With a team first, every thread and vector lane of the team makes the
// call, which begins and ends with a barrier. Without one, the calling thread does all the work.
// They use no memory, so a product or a reduction is computed again wherever it is read.

// A constant such as `op::max` has no address in device code, so options go by value.
// NOLINTBEGIN(performance-unnecessary-value-param)

namespace sporos {
namespace detail::expr {

template <class T>
concept Team = Kokkos::is_team_handle_v<T>;

template <int L>
SPOROS_INLINE Place<L, 1> numbered(Index number, Extents const& extents) {
  Place<L, 1> place;
  SPOROS_UNROLL
  for (int v = 0; v < L - 1; ++v) {
    place.at[v] = number % extents.extent[v];
    number /= extents.extent[v];
  }
  place.at[L - 1] = number;
  return place;
}

/// Calls `f(place)` for each place, with variable 0 the fastest. `None` is the calling thread.
template <int L, class Who, class F>
SPOROS_INLINE void for_each_place([[maybe_unused]] Who const& who, Extents const& extents,
                                  F const& f) {
  Index const size = extents.size();
  if constexpr (Team<Who>) {
    who.team_barrier();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(who, size),
                         [&](Index number) { f(numbered<L>(number, extents)); });
    who.team_barrier();
  } else {
    Place<L, 1> place;
    for (Index number = 0; number < size; ++number) {
      f(place);
      bool carries = true;
      SPOROS_UNROLL
      for (int v = 0; v < L; ++v) {
        carries = carries && ++place.at[v] == extents.extent[v];
        if (carries) place.at[v] = 0;
      }
    }
  }
}

/// A loop over the entries of a node, in the order of `LayoutLeft` or of `LayoutRight`.
template <int Rank>
struct InOrder {
  Frame<Rank, at_least_one<Rank>> frame;
  Extents extents{Rank};

  template <bool IsLeft, class Node>
  SPOROS_INLINE static InOrder of([[maybe_unused]] Node const& node) {
    InOrder order;
    SPOROS_UNROLL
    for (int r = 0; r != Rank; ++r) {
      int const variable = IsLeft ? r : Rank - 1 - r;
      order.frame.axis[r].step[variable] = 1;
      order.extents.extent[variable] = node.extent(r);
    }
    return order;
  }
};

/// Finds the overlap that a kernel can afford to see: an input that begins where the output does.
template <class T, int Rank>
struct SharedStart {
  Strided<T, Rank> const& out;
  bool found = false;

  template <class Leaf>
  SPOROS_INLINE void leaf(Leaf const& node, bool in_place) {
    if (static_cast<void const*>(node.values.data) != out.data || node.size() == 0) return;
    SPOROS_UNROLL
    for (int r = 0; r != Rank; ++r) {
      int const own = r - (Rank - rank_of<Leaf>);
      in_place = in_place && (own < 0 ? 0 : node.values.stride[own]) == out.stride[r];
    }
    found = found || !in_place;
  }
};

template <bool MayStretch, class Who, class View, class Node>
SPOROS_INLINE void assign_here(char const* function, Who const& who, View const& view,
                               Node const& node) {
  if constexpr (require_assignable<View, Node>()) {
    constexpr int rank = rank_of<View>;
    constexpr int variables = at_least_one<rank>;
    auto const out = stored(strided(view));
    require_shape_of<MayStretch>(function, node, out);
    SharedStart<Element<View>, rank> overlap{out.values};
    node.inspect(overlap, true);
    if (overlap.found && out.size() > 0)
      Kokkos::abort("sporos::assign: the output shares elements with an input");

    auto const order =
        InOrder<rank>::template of<std::same_as<typename View::array_layout, Kokkos::LayoutLeft>>(
            out);
    OnDemand const binder;
    auto const reader = widened<Element<View>, false>(node).bind(
        order.frame.template part<rank_of<Node>>(), binder);
    Affine<variables> const offset = out.values.offset(order.frame);
    for_each_place<variables>(who, order.extents, [&](Place<variables, 1> const& place) {
      out.values.data[offset(place)] = convert<Element<View>>(read_one(reader, place));
    });
  }
}

template <class... Options>
inline constexpr bool reduce_takes =
    (Takes<Operation, AxisOption, Partition>::check<Options...>(), true);

template <class Who, class View, class Source, class... Options>
SPOROS_INLINE void reduce_here(Who const& who, View const& out, Source const& source,
                               Options const&... options) {
  KernelScope const scope;
  using Asked = Reducing<rank_of<View>, NodeOf<Source>, Options...>;
  static_assert(reduce_takes<Options...>);
  if constexpr (Asked::is_valid) {
    auto const& given = node_of(source);
    auto const& terms = Asked::template terms_for<Element<View>>(given);
    assign_here<false>(
        "reduce", who, out,
        Asked::template finished<Element<View>>(Asked::combined(terms, options...), terms));
  }
}

template <class Who, class Node>
SPOROS_INLINE auto sum_here(Who const& who, Node const& node) {
  using T = Combined<Operation::sum, Element<Node>>;
  constexpr int variables = at_least_one<rank_of<Node>>;
  auto const order = InOrder<rank_of<Node>>::template of<false>(node);
  OnDemand const binder;
  auto const reader = widened<T, true>(node).bind(order.frame, binder);
  T total{};
  if constexpr (Team<Who>) {
    who.team_barrier();
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(who, node.size()),
        [&](Index number, T& part) {
          part += convert<T>(read_one(reader, numbered<variables>(number, order.extents)));
        },
        total);
    who.team_barrier();
  } else {
    for_each_place<variables>(who, order.extents, [&](Place<variables, 1> const& place) {
      total += convert<T>(read_one(reader, place));
    });
  }
  return total;
}

template <int Rank, class Who, class F>
SPOROS_INLINE void map_here(Who const& who, Sweep const* extents, F const& f) {
  KernelScope const scope;
  auto const indices = Indices<Rank, false>::template of<F>(extents);
  for_each_place<Rank>(who, indices.lengths,
                       [&](Place<Rank, 1> const& place) { indices.call(f, place.at); });
}

} // namespace detail::expr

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
