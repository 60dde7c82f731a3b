// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstddef>
#include <sporos/expr/leaves.hpp>
#include <type_traits>
#include <utility>

namespace sporos::detail::expr {

/// One of braced extents, which may mix integer types.
struct AxisLength {
  Index value;

  template <std::integral T>
  SPOROS_INLINE AxisLength(T length) : value(static_cast<Index>(length)) {}
};

/// The call of `F` with `Rank` indices.
template <class F, int Rank, class... Indices>
struct IndexCall : IndexCall<F, Rank - 1, Index, Indices...> {};

template <class F, class... Indices>
struct IndexCall<F, 0, Indices...> : std::invoke_result<F const&, Indices...> {};

template <class F, int Rank>
concept TakesIndices = requires { typename IndexCall<F, Rank>::type; };

template <class F, int Rank>
using Generated = Computed<std::remove_cvref_t<typename IndexCall<F, Rank>::type>>;

template <class F, int Rank, int L>
struct Generator {
  using value_type = Generated<F, Rank>;
  static constexpr bool has_gradient = false;

  template <int N>
  using State = Entries<value_type, N>;

  F f;
  AxisMap<Rank, L> frame;

  template <int N>
  SPOROS_INLINE void fetch(State<N>& state, Place<L, N> const& place) const {
    for_each_live<N>(place.live, [&](int i) {
      state.entry[i] = call(place, i, std::make_index_sequence<Rank>{});
    });
  }

  template <int N, std::size_t... R>
  SPOROS_INLINE value_type call([[maybe_unused]] Place<L, N> const& place, [[maybe_unused]] int i,
                                std::index_sequence<R...> /*axes*/) const {
    return convert<value_type>(f(frame.axis[R].entry(place, frame.axis[R](place), i)...));
  }

  template <int N>
  SPOROS_INLINE value_type value(State<N> const& state, int i) const {
    return state.entry[i];
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const {
    bool any = false;
    SPOROS_UNROLL
    for (int r = 0; r != Rank; ++r) any = any || frame.axis[r].step[0] != 0;
    return any;
  }

  void collect(Forms& forms) {
    for (Affine<L>& position : frame.axis) forms.add(position);
  }
};

template <class F, int Rank>
struct Generate : Expression<Generate<F, Rank>, Generated<F, Rank>, Rank> {
  static constexpr bool has_gradient = false;
  static constexpr int products = 0;
  static constexpr Contents contents{.calls = true};

  F f;
  Index shape[at_least_one<Rank>] = {};

  [[nodiscard]] SPOROS_INLINE Index extent(int axis) const { return axis < Rank ? shape[axis] : 1; }

  template <int L, class Binder>
  SPOROS_INLINE auto bind([[maybe_unused]] AxisMap<Rank, L> const& frame,
                          Binder& /*binder*/) const {
    Generator<F, Rank, L> reader{f, {}};
    SPOROS_UNROLL
    for (int r = 0; r != Rank; ++r) reader.frame.axis[r].add(shape[r] == 1 ? 0 : 1, frame.axis[r]);
    return reader;
  }

  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& /*visitor*/, bool /*in_place*/) const {}
};

} // namespace sporos::detail::expr
