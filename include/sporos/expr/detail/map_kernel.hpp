// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <sporos/expr/detail/walk.hpp>
#include <sporos/expr/generate.hpp>
#include <sporos/indexing/selectors.hpp>
#include <utility>

namespace sporos::detail::expr {

/// The values of one index of a map: a count, or a range.
struct Sweep {
  Range range;

  template <std::integral T>
  SPOROS_INLINE Sweep(T count) : range{0, static_cast<Index>(count), 1} {}

  SPOROS_INLINE Sweep(Range const& values) : range(values) {}

  template <class Begin, class End>
  SPOROS_INLINE Sweep(Kokkos::pair<Begin, End> const& pair)
      : range(sporos::range(pair.first, pair.second)) {}

  [[nodiscard]] SPOROS_INLINE Index length() const {
    if (range.step > 0)
      return range.end > range.begin ? ceil_div(range.end - range.begin, range.step) : 0;
    return range.end < range.begin ? ceil_div(range.begin - range.end, -range.step) : 0;
  }
};

template <class T>
concept Order = std::same_as<T, Kokkos::LayoutLeft> || std::same_as<T, Kokkos::LayoutRight>;

/// The indices of a map. Variable 0 is the first of them if `IsLeft`, and else the last.
template <int Rank, bool IsLeft>
struct Indices {
  Index begin[Rank] = {};
  Index step[Rank] = {};
  Shape lengths{Rank};

  KOKKOS_FUNCTION static constexpr int variable(int r) { return IsLeft ? r : Rank - 1 - r; }

  template <class F>
  SPOROS_INLINE static Indices of(Sweep const* sweeps) {
    static_assert(Rank <= max_rank, "sporos::map takes at most 6 extents");
    static_assert(TakesIndices<F, Rank>,
                  "sporos::map needs a function of one integer for each extent");
    Indices all;
    SPOROS_UNROLL
    for (int r = 0; r < Rank; ++r) {
      if (sweeps[r].range.step == 0) {
        KOKKOS_IF_ON_HOST((fail_shape("map", "a range has step 0");))
        KOKKOS_IF_ON_DEVICE((Kokkos::abort("sporos::map: a range has step 0");))
      }
      all.begin[variable(r)] = sweeps[r].range.begin;
      all.step[variable(r)] = sweeps[r].range.step;
      all.lengths.extent[variable(r)] = sweeps[r].length();
    }
    return all;
  }

  /// The index of variable 0 is `fastest`, and the others follow from `at`.
  template <class F, std::size_t... R>
  SPOROS_INLINE void call([[maybe_unused]] F const& f, [[maybe_unused]] Index fastest,
                          [[maybe_unused]] Index const* at,
                          std::index_sequence<R...> /*all*/) const {
    if constexpr (TakesIndices<F, Rank>) {
      f((variable(R) == 0 ? fastest
                          : begin[variable(R)] + (at[variable(R)] * step[variable(R)]))...);
    }
  }

  template <class F>
  SPOROS_INLINE void call(F const& f, Index const* at) const {
    call(f, begin[0] + (at[0] * step[0]), at, std::make_index_sequence<Rank>{});
  }
};

template <class F, int Rank, bool IsLeft>
struct MapBody {
  static constexpr int variables = Rank;
  static constexpr int pack = 1;
  using State = None;

  Indices<Rank, IsLeft> indices;
  F f;

  SPOROS_INLINE void operator()(None /*state*/, Place<Rank, 1> const& place) const {
    indices.call(f, place.at);
  }

  SPOROS_INLINE void finish(None /*state*/) const {}
};

template <class F, int Rank, bool IsLeft>
SPOROS_FLATTEN void map_on_cpu(Loop const& loop, MapBody<F, Rank, IsLeft> const& shared,
                               Index begin, Index end) {
  KernelScope const scope;
  // The expressions in this copy own nothing, and no store changes it.
  auto const body = shared; // NOLINT(performance-unnecessary-copy-initialization)
  auto const& indices = body.indices;
  Index const length = loop.length;
  // The compiler vectorises a loop only if its counter is not narrowed on the way to `f`.
  bool const counts_in_int = indices.step[0] == 1 && indices.begin[0] >= 0 &&
                             indices.begin[0] + length <= std::numeric_limits<int>::max();
  while (begin < end) {
    auto place = loop.place<Rank, 1>(begin);
    Index const count = std::min(end - begin, length - place.at[0]);
    begin += count;
    if (counts_in_int) {
      auto const first = static_cast<int>(indices.begin[0] + place.at[0]);
      auto const stop = static_cast<int>(first + count);
      for (int i = first; i < stop; ++i)
        indices.call(body.f, i, place.at, std::make_index_sequence<Rank>{});
    } else {
      for (Index const stop = place.at[0] + count; place.at[0] < stop; ++place.at[0])
        indices.call(body.f, place.at);
    }
  }
}

} // namespace sporos::detail::expr
