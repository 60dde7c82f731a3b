// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/array.hpp>
#include <sporos/expr/detail/loop.hpp>
#include <sporos/expr/node.hpp>

#include <concepts>
#include <type_traits>

// Reading and writing arrays. Their layout is no part of a type, so one kernel serves them all.

namespace sporos::detail::expr {

/// Whether the entries move as one.
template <int L, int N>
SPOROS_INLINE bool is_pack(Affine<L> const& offset, Place<L, N> const& place) {
  return offset.entry(place, 0, 1) == 1 && place.is_aligned && place.live == all_live<N>;
}

template <class T, int L>
struct Load {
  using value_type = Computed<T>;
  static constexpr bool has_gradient = false;

  template <int N>
  using State = Entries<T, N>;

  T const* data;
  Affine<L> offset;

  template <int N>
  SPOROS_INLINE void fetch(State<N>& state, Place<L, N> const& place) const {
    Index const first = offset(place);
    if constexpr (N > 1 && LeafNumber<T>) {
      if ((place.row != Row::unknown && place.live == 1) ||
          (place.row == Row::plain && offset.step[0] == 0)) {
        T const only = data[first];
        for_each_live<N>(all_live<N>, [&](int i) { state.entry[i] = only; });
        return;
      }
      if (place.row != Row::unknown || is_pack(offset, place)) {
        if constexpr (N > widest_gpu_pack) {
          SPOROS_MEMCPY(static_cast<void*>(&state), data + first, sizeof(state));
        } else {
          Pack<T, N> const pack =
              place.streams ? load_streaming<N>(data + first) : load<N>(data + first);
          for_each_live<N>(all_live<N>, [&](int i) { state.entry[i] = pack.entry[i]; });
        }
        return;
      }
      if (N > widest_gpu_pack && offset.step[0] == 0 && place.live == all_live<N>) {
        T const only = data[first];
        for (T& entry : state.entry) entry = only;
        return;
      }
    }
    for_each_live<N>(place.live,
                     [&](int i) { state.entry[i] = data[offset.entry(place, first, i)]; });
  }

  template <int N>
  SPOROS_INLINE value_type value(State<N> const& state, int i) const {
    return convert<value_type>(state.entry[i]);
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return offset.step[0] != 0; }
  void collect(Forms& forms) { forms.add(data, offset); }
};

template <class T>
inline constexpr bool is_load = false;

template <class T, int L>
inline constexpr bool is_load<Load<T, L>> = true;

template <class T, int L>
struct Store {
  T* data;
  Affine<L> offset;

  /// Stores `value(i)` for each live entry.
  template <int N, class F>
  SPOROS_INLINE void put(Place<L, N> const& place, F const& value) const {
    Entries<T, N> results{};
    for_each_live<N>(place.live, [&](int i) { results.entry[i] = convert<T>(value(i)); });
    Index const first = offset(place);
    if constexpr (N > 1 && LeafNumber<T>) {
      if (is_pack(offset, place)) {
        if constexpr (N > widest_gpu_pack) {
          SPOROS_MEMCPY(static_cast<void*>(data + first), &results, sizeof(results));
        } else {
          Pack<T, N> pack;
          for_each_live<N>(all_live<N>, [&](int i) { pack.entry[i] = results.entry[i]; });
          store_streaming<N>(data + first, pack);
        }
        return;
      }
    }
    for_each_live<N>(place.live,
                     [&](int i) { data[offset.entry(place, first, i)] = results.entry[i]; });
  }

  void collect(Forms& forms) { forms.add(data, offset); }
};

/// An array of a known type and rank. Its stride is 0 on an axis of extent 1.
template <class T, int Rank>
struct Strided {
  using Element = T;

  T* data = nullptr;
  Index extent[at_least_one<Rank>] = {};
  Index stride[at_least_one<Rank>] = {};

  SPOROS_INLINE void set(int axis, Index length, Index step) {
    extent[axis] = length;
    stride[axis] = length == 1 ? 0 : step;
  }

  template <int L>
  [[nodiscard]] SPOROS_INLINE Affine<L>
  offset([[maybe_unused]] AxisMap<Rank, L> const& frame) const {
    Affine<L> total;
    if constexpr (Rank > 0) {
      SPOROS_UNROLL
      for (int r = 0; r < Rank; ++r) total.add(stride[r], frame.axis[r]);
    }
    return total;
  }

  template <int L>
  [[nodiscard]] SPOROS_INLINE Load<T, L> reader(AxisMap<Rank, L> const& frame) const {
    return {data, offset(frame)};
  }

  template <int L>
  [[nodiscard]] Store<T, L> writer(AxisMap<Rank, L> const& frame) const {
    return {data, offset(frame)};
  }

  [[nodiscard]] Shape extents() const {
    Shape all{Rank};
    for (int r = 0; r != Rank; ++r) all.extent[r] = extent[r];
    return all;
  }

  [[nodiscard]] Array erased(Name name = {}) const {
    Array array{data, type_of<sporos::Leaf<T>>, {Rank + 1, {}}, {}, name};
    for (int r = 0; r != Rank; ++r) {
      array.shape.extent[r] = extent[r];
      array.stride[r] = stride[r] * leaf_count<T>;
    }
    array.shape.extent[Rank] = leaf_count<T>;
    array.stride[Rank] = 1;
    return array;
  }
};

template <InputArray View>
SPOROS_INLINE Strided<Element<View>, rank_of<View>> strided(View const& view) {
  static_assert(rank_of<View> <= max_rank, "sporos: arrays have at most 6 axes");
  Strided<Element<View>, rank_of<View>> array{const_cast<Element<View>*>(view.data())};
  if constexpr (rank_of<View> > 0) {
    SPOROS_UNROLL
    for (int r = 0; r < rank_of<View>; ++r)
      array.set(r, static_cast<Index>(view.extent(r)), static_cast<Index>(view.stride(r)));
  }
  return array;
}

} // namespace sporos::detail::expr
