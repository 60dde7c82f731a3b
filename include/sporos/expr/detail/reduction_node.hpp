// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <sporos/core/array_options.hpp>
#include <sporos/core/detail/rules.hpp>
#include <sporos/expr/detail/widening.hpp>
#include <sporos/expr/operations.hpp>
#include <type_traits>

// The node that combines the entries along an axis.

namespace sporos::detail::expr {

/// Sums and products of integers have 64 bits, as in NumPy.
template <Operation Op, class T>
using Combined = std::conditional_t<
    std::integral<T> && (Op == Operation::sum || Op == Operation::prod),
    std::conditional_t<std::unsigned_integral<T> && sizeof(T) == 8, std::uint64_t, std::int64_t>,
    T>;

template <Operation Op, class T>
SPOROS_INLINE T identity() {
  if constexpr (Op == Operation::sum) {
    return T{};
  } else if constexpr (Op == Operation::prod) {
    return static_cast<T>(1);
  } else if constexpr (Binary32Or64<T> && assumes_finite_math) {
    // Under fast math, Clang drops the code that it can see to use an infinity.
    using Word = typename FloatBits<T>::Word;
    Word const volatile bits =
        FloatBits<T>::infinity | (Op == Operation::min ? 0 : FloatBits<T>::sign);
    return Kokkos::bit_cast<T>(Word{bits});
  } else if constexpr (std::floating_point<T>) {
    constexpr T infinity = Kokkos::Experimental::infinity_v<T>;
    return Op == Operation::min ? infinity : -infinity;
  } else {
    constexpr T end = Op == Operation::min ? Kokkos::Experimental::finite_max_v<T>
                                           : Kokkos::Experimental::finite_min_v<T>;
    return end;
  }
}

template <Operation Op, class T>
SPOROS_INLINE T join(T const& a, T const& b) {
  if constexpr (Op == Operation::sum) {
    return static_cast<T>(value_of<rule::Add>(a, b));
  } else if constexpr (Op == Operation::prod) {
    return static_cast<T>(value_of<rule::Multiply>(a, b));
  } else {
    return static_cast<T>(rule::Extremum < Op == Operation::max > ::value(a, b));
  }
}

/// The terms of one result: the positions from `first` up to `last`, within `length`.
template <class Edge>
struct Run {
  Edge first;
  Edge last;
  Index length;

  template <int L, int N>
  SPOROS_INLINE Kokkos::pair<Index, Index> operator()(Place<L, N> const& place) const {
    if constexpr (is_load<Edge>) {
      return {Kokkos::clamp<Index>(static_cast<Index>(read_one(first, place)), 0, length),
              Kokkos::clamp<Index>(static_cast<Index>(read_one(last, place)), 0, length)};
    } else {
      return {0, length};
    }
  }

  void collect(Forms& forms) {
    first.collect(forms);
    last.collect(forms);
  }
};

/// Combines, in the thread that asks, the terms along one more variable.
template <Operation Op, class T, class Terms, class Edge, int L>
struct Fold {
  using value_type = T;
  static constexpr bool has_gradient = false;

  template <int N>
  using State = Entries<T, N>;

  Terms terms;
  Run<Edge> run;

  template <int N>
  SPOROS_INLINE void fetch(State<N>& state, Place<L, N> const& place) const {
    for_each_live<N>(place.live, [&](int i) {
      auto own = place.template widened<0, 1>();
      own.at[0] += i * place.spacing;
      auto const [begin, end] = run(own);
      auto inner = own.template widened<1>();
      T total = identity<Op, T>();
      SPOROS_UNROLL_BY_4
      for (Index k = begin; k < end; ++k) {
        inner.at[L] = k;
        total = join<Op>(total, convert<T>(read_one(terms, inner)));
      }
      state.entry[i] = total;
    });
  }

  template <int N>
  SPOROS_INLINE T value(State<N> const& state, int i) const {
    return state.entry[i];
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return terms.moves() || run.first.moves(); }

  void collect(Forms& forms) {
    std::size_t const first = forms.list.size();
    terms.collect(forms);
    forms.add_variable(first, L, run.length);
    run.collect(forms);
  }
};

/// An `Edge` that is an array gives each segment's offset, and the axis then stays.
template <Operation Op, class Source, class Edge = Constant<Index>>
struct Reduction
    : Expression<Reduction<Op, Source, Edge>, Combined<Op, typename Source::value_type>,
                 rank_of<Source> - (is_stored<Edge> ? 0 : 1)> {
  static constexpr bool is_ragged = is_stored<Edge>;
  static constexpr int axes = rank_of<Source> - (is_ragged ? 0 : 1);
  static constexpr bool has_gradient = Source::has_gradient;
  static constexpr int products = 0;
  static constexpr Contents contents = Source::contents.folded();

  Source source;
  int axis;
  Run<Edge> run;

  /// The same node on another source of this shape.
  template <class Other>
  [[nodiscard]] SPOROS_INLINE Reduction<Op, Other, Edge> over(Other const& other) const {
    return {{}, other, axis, run};
  }

  [[nodiscard]] SPOROS_INLINE Index extent(int r) const {
    if (is_ragged && r == axis) return run.first.extent(r);
    return is_ragged || r < axis ? source.extent(r) : source.extent(r + 1);
  }

  SPOROS_MAY_CALL_HOST
  template <int L, class Binder>
  SPOROS_INLINE auto bind(AxisMap<axes, L> const& frame, Binder& binder) const {
    return binder.fold(*this, frame);
  }

  /// The frame of the source, in which the terms of a result lie along `Variable`.
  template <int Variables, int Variable, int L>
  [[nodiscard]] SPOROS_INLINE auto
  source_axes([[maybe_unused]] AxisMap<axes, L> const& frame) const {
    AxisMap<rank_of<Source>, Variables> inner;
    SPOROS_UNROLL
    for (int r = 0; r < rank_of<Source>; ++r) {
      if (r == axis) {
        inner.axis[r].step[Variable] = 1;
      } else if (is_ragged || r < axis) {
        if (r < axes) inner.axis[r].add(1, frame.axis[r]);
      } else if (r > 0) {
        inner.axis[r].add(1, frame.axis[r - 1]);
      }
    }
    return inner;
  }

  template <int L>
  [[nodiscard]] SPOROS_INLINE auto run_in(AxisMap<axes, L> const& frame) const {
    OnDemand const binder;
    auto const own = frame.template part<rank_of<Edge>>();
    return Run<decltype(run.first.bind(own, binder))>{run.first.bind(own, binder),
                                                      run.last.bind(own, binder), run.length};
  }

  template <int L, class Binder>
  SPOROS_INLINE auto fold(AxisMap<axes, L> const& frame, Binder& binder) const {
    auto terms = source.bind(source_axes<L + 1, L>(frame), binder);
    auto edges = run_in(frame);
    return Fold<Op, typename Reduction::value_type, decltype(terms), decltype(edges.first), L>{
        terms, edges};
  }

  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& visitor, bool /*in_place*/) const {
    source.inspect(visitor, false);
    run.first.inspect(visitor, false);
    run.last.inspect(visitor, false);
  }
};

template <class E>
inline constexpr bool is_reduction = false;

template <Operation Op, class Source, class Edge>
inline constexpr bool is_reduction<Reduction<Op, Source, Edge>> = true;

template <Operation Op, class Source>
SPOROS_INLINE Reduction<Op, Source> along_axis(Source const& source, int axis) {
  return {{}, source, axis, {{{}, 0}, {{}, source.extent(axis)}, source.extent(axis)}};
}

template <class Source>
SPOROS_INLINE AxisBits axes_in(char const* function, Source const& source, AxisOption axis) {
  return 1U << axis_number(function, source, axis.value);
}

template <class Source, int Count>
SPOROS_INLINE AxisBits axes_in(char const* function, Source const& source,
                               AxesOption<Count> const& several) {
  AxisBits axes = 0;
  SPOROS_UNROLL
  for (int const given : several.values) {
    int const axis = axis_number(function, source, given);
    require_that(((axes >> axis) & 1U) == 0, function, {false, "axis # is named twice for", {axis}},
                 source);
    axes |= 1U << axis;
  }
  return axes;
}

/// How many axes an option names.
template <class Option>
inline constexpr int axis_count = 0;

template <>
inline constexpr int axis_count<AxisOption> = 1;

template <int Count>
inline constexpr int axis_count<AxesOption<Count>> = Count;

SPOROS_INLINE int last_of(AxisBits axes) {
  return std::numeric_limits<AxisBits>::digits - 1 - Kokkos::countl_zero(axes);
}

/// Reduces the `Count` axes one after another, from the last.
template <Operation Op, int Count, class Source>
SPOROS_INLINE auto along_axes(Source const& source, [[maybe_unused]] AxisBits axes) {
  if constexpr (Count == 0) {
    return source;
  } else {
    int const last = Count == rank_of<Source> ? Count - 1 : last_of(axes);
    return along_axes<Op, Count - 1>(along_axis<Op>(source, last), axes & ~(1U << last));
  }
}

template <Operation Op, class Source, class View>
SPOROS_INLINE auto in_segments(char const* function, Source const& source, int axis,
                               View const& offsets) {
  auto const all = node_of(offsets);
  require_that(all.extent(0) > 0, function,
               {false, "even no segments take one offset, but there is none in", {}}, all);
  using Edge = Stored<Element<View>, rank_of<Source>, View>;
  Edge first{{}, {all.values.data}, all.owner};
  SPOROS_UNROLL
  for (int r = 0; r < rank_of<Source>; ++r)
    first.values.set(r, r == axis ? all.extent(0) - 1 : 1, all.values.stride[0]);
  Edge last = first;
  last.values.data += all.values.stride[0];
  return Reduction<Op, Source, Edge>{{}, source, axis, {first, last, source.extent(axis)}};
}

} // namespace sporos::detail::expr
