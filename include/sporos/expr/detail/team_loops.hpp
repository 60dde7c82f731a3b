// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/expr/assign.hpp>
#include <sporos/expr/detail/reduce_options.hpp>
#include <sporos/expr/map.hpp>

// The loops behind in_kernel.hpp.

// A constant such as `op::max` has no address in device code, so options go by value.
// NOLINTBEGIN(performance-unnecessary-value-param)

namespace sporos::detail::expr {

template <class T>
concept Team = Kokkos::is_team_handle_v<T>;

template <int L>
SPOROS_INLINE Place<L, 1> numbered(Index number, Shape const& extents) {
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
SPOROS_INLINE void for_each_place([[maybe_unused]] Who const& who, Shape const& extents,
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
  AxisMap<Rank, at_least_one<Rank>> frame;
  Shape extents{Rank};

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
    (Takes<Operation, AxisOption, SeveralAxes, KeepDims, Partition>::check<Options...>(), true);

template <class Who, class View, class Source, class... Options>
SPOROS_INLINE void reduce_here(Who const& who, View const& out, Source const& source,
                               Options const&... options) {
  KernelScope const scope;
  using Asked = Reducing<rank_of<View>, NodeOf<Source>, Options...>;
  static_assert(reduce_takes<Options...>);
  if constexpr (Asked::is_valid) {
    auto const& given = node_of(source);
    auto const& terms = Asked::template terms_for<Element<View>>(given);
    AxisBits const axes = Asked::axes_of("reduce", terms, options...);
    auto const combined = Asked::combined("reduce", terms, axes, options...);
    assign_here<false>("reduce", who, out,
                       Asked::template finished<Element<View>>(combined, terms, axes));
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

} // namespace sporos::detail::expr

// NOLINTEND(performance-unnecessary-value-param)
