// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstddef>
#include <sporos/ad/detail/sum/indices.hpp>
#include <sporos/ad/detail/sum/source.hpp>
#include <utility>

// A term leaves its gradient in the team's scratch. From there neighbouring lanes take neighbouring
// leaves, which puts the additions to one row into one memory transaction. With a plan, the team
// first sums what its tile has for the same row. Single numbers have no rows, and leave at once.

namespace sporos::detail::ad {

template <int N, class Read, class RowOf>
struct Corners {
  Read entries;
  RowOf row_of;

  SPOROS_INLINE auto operator()(Index term) const {
    return read(term, std::make_index_sequence<N>{});
  }

private:
  template <std::size_t... J>
  [[nodiscard]] SPOROS_INLINE auto read(Index term, std::index_sequence<J...> /*all*/) const {
    Index const rows[] = {row_of(term, J)...};
    return Vector<decltype(entries(0)), N>{{entries.or_zero(rows[J])...}};
  }
};

template <class Mode, class Read>
struct BoundConstantCorners : Argument {
  Read corners;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term) const {
    return Fixed<decltype(corners(0))>{corners(term.place())};
  }
};

/// An odd count spreads the terms of a warp over the banks of the scratch.
KOKKOS_INLINE_FUNCTION constexpr int staged_for(int leaves) {
  return leaves | 1;
}

/// Items and the edges of a graph may have hot rows, which a team cache takes. The cells of a mesh
/// meet in small numbers, and their kernels have no registers to spare.
template <int N>
inline constexpr bool may_have_hot_rows = N <= 2;

template <int N, int Leaves>
inline constexpr bool leaves_at_once = may_have_hot_rows<N> && Leaves == 1;

template <class Mode, class Read, int N, int Leaves>
struct BoundCorners : Argument {
  using Real = typename Mode::Real;
  static constexpr bool has_cache = may_have_hot_rows<N> && Mode::directions == 1;
  static constexpr int staged = leaves_at_once<N, Leaves> || Mode::directions > 1
                                    ? 0
                                    : staged_for(N* Leaves);

  Read corners;
  RowWriter to;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term) const {
    return Varied<decltype(corners(0))>{corners(term.place())};
  }

  SPOROS_INLINE void store(Term<Mode> const& term, typename Mode::T const* by, auto* /*totals*/,
                           [[maybe_unused]] Real* scratch) const {
    if constexpr (Mode::directions > 1) {
      store_in_turn(term, by);
    } else {
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < N * Leaves; ++i) {
        if constexpr (staged > 0) {
          scratch[(term.in_tile * staged) + i] = term.share(by[i]);
        } else if (Index const row = corners.row_of(term.place(), i); row >= 0) {
          term.template add<shared_ways<true, 1>>(to, row, 0, term.share(by[i]));
        }
      }
    }
  }

  /// All runs of a term have its result, and so each passes on a part.
  SPOROS_INLINE void store_in_turn(Term<Mode> const& term, Real const* result) const {
    SPOROS_UNROLL_SMALL
    for (int first = 0; first < N * Leaves; first += Mode::directions) {
      int const i = first + term.direction;
      Index const row = i < N * Leaves ? corners.row_of(term.place(), i / Leaves) : -1;
      Real own = result[first];
      SPOROS_UNROLL_SMALL
      for (int k = 1; k < Mode::directions; ++k) { // a subscript would keep all in memory
        if (first + k < N * Leaves && k == term.direction) own = result[first + k];
      }
      if (row >= 0) term.template add<shared_ways<>>(to, row, i % Leaves, term.share(own));
    }
  }

  SPOROS_INLINE void expect(Index term) const { prefetch(corners.row_of.address(term, 0)); }

  /// Lane `lane` of `Lanes` passes on its part of a tile of `count` terms.
  template <int Lanes>
  SPOROS_INLINE void emit(std::integral_constant<int, Lanes> /*lanes*/, int lane,
                          WriterThread const& worker, Index tile, int count,
                          Real const* scratch) const {
    if constexpr (on_device && has_cache && staged > 0 && !Mode::reproducible) {
      if (meets_hot_row(lane, worker, tile, count))
        return emit_by_rows<Lanes, true>(lane, worker, tile, count, scratch);
      if (warps_choose_alone<Lanes> && to.column_stride != 1)
        return emit_by_columns(lane, worker, tile, count, scratch);
      emit_by_rows<Lanes, false>(lane, worker, tile, count, scratch);
    } else {
      emit_by_rows<Lanes, has_cache>(lane, worker, tile, count, scratch);
    }
  }

private:
  /// Each warp has its own vote. So it may go by columns only if that gives it the same terms as
  /// going by rows would, or some would be added twice and others never.
  template <int Lanes>
  static constexpr bool warps_choose_alone =
      Lanes <= warp::size || (Mode::tile == Lanes && warp::size % (N * Leaves) == 0);

  /// Each lane of a warp tries the cache for one number. The faces of a mesh so do without it.
  [[nodiscard]] SPOROS_INLINE bool meets_hot_row(int lane, WriterThread const& worker, Index tile,
                                                 int count) const {
    Index const row = lane < count ? corners.row_of((tile * Mode::tile) + lane, lane % N) : -1;
    auto const at =
        static_cast<std::uint32_t>((row * to.row_stride) + (lane / N % Leaves * to.column_stride));
    return warp::ballot(row >= 0 && to.writer.template cache_in<Real>(worker).has_met(at, 0)) != 0;
  }

  /// In `LayoutLeft` it is the rows of neighbouring terms that may share a transaction.
  SPOROS_INLINE void emit_by_columns(int lane, WriterThread const& worker, Index tile, int count,
                                     Real const* scratch) const {
    for (int a = 0; a < N && lane < count; ++a) {
      Index const row = corners.row_of((tile * Mode::tile) + lane, a);
      SPOROS_UNROLL_BY_4
      for (int c = 0; c < Leaves && row >= 0; ++c)
        to.add<shared_ways<>, false>(worker, row, c, scratch[(lane * staged) + (a * Leaves) + c]);
    }
  }

  /// A lane takes one leaf of a few terms in a row. Neighbouring cells often share a corner, and
  /// then it adds their terms up first.
  template <int Lanes, bool Cached>
  SPOROS_INLINE void emit_by_rows(int lane, WriterThread const& worker, Index tile, int count,
                                  Real const* scratch) const {
    constexpr int leaves = N * Leaves;
    constexpr int groups = Lanes > leaves ? Lanes / leaves : 1;
    constexpr int length = (Mode::tile + groups - 1) / groups;
    for (int work = lane; staged > 0 && work < groups * leaves; work += Lanes) {
      int const first = work / leaves * length;
      int const leaf = work % leaves;
      if (first >= count) return;
      auto const* at = corners.row_of.address((tile * Mode::tile) + first, leaf / Leaves);
      auto const add = [&](auto index, Real sum) {
        Index const row = corners.row_of.row(index);
        if (row >= 0)
          to.add<shared_ways<Cached>, Mode::reproducible>(worker, row, leaf % Leaves, sum);
      };
      Real const* const terms = scratch + (first * staged) + leaf;
      auto index = *at;
      Real sum = terms[0];
      SPOROS_UNROLL_BY_4
      for (int i = 1; i < Kokkos::min(+length, count - first); ++i) {
        auto const next = *(at += corners.row_of.reader.stride);
        bool const goes_on = !Mode::reproducible && next == index;
        if (!goes_on) add(index, sum);
        sum = terms[i * staged] + (goes_on ? sum : -Real{0});
        index = next;
      }
      add(index, sum);
    }
  }
};

template <class Mode, class Read, int N, int Leaves>
struct BoundPlannedCorners : Argument {
  using Real = typename Mode::Real;
  static constexpr int staged = staged_for(N * Leaves);

  Read corners;
  TilePlan tiles;
  GroupSumRoom group_sums;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term) const {
    return Varied<decltype(corners(0))>{corners(term.place())};
  }

  SPOROS_INLINE void expect(Index term) const {
    prefetch(corners.row_of.address(term, 0));
    prefetch(tiles.places + (term * N));
    Index const group = tiles.first[term / Mode::tile] + (term % Mode::tile);
    if (group < tiles.groups) prefetch(tiles.ends + group);
  }

  SPOROS_INLINE void store(Term<Mode> const& term, typename Mode::T const* by, auto* /*totals*/,
                           Real* scratch) const {
    int places[N];
    SPOROS_UNROLL_SMALL
    for (int j = 0; j < N; ++j) places[j] = tiles.places[(term.number * N) + j];
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < N * Leaves; ++i)
      scratch[(places[i / Leaves] * Leaves) + (i % Leaves)] = term.share(by[i]);
  }

  template <int Lanes>
  SPOROS_INLINE void emit(std::integral_constant<int, Lanes> /*lanes*/, int lane,
                          WriterThread const& /*worker*/, Index tile, int /*count*/,
                          Real const* scratch) const {
    if constexpr (std::same_as<Real, float>) {
      if (group_sums.is_wide) return sum_groups<Lanes, double>(lane, tile, scratch);
    }
    sum_groups<Lanes, Real>(lane, tile, scratch);
  }

  template <int Lanes, class Total>
  SPOROS_INLINE void sum_groups(int lane, Index tile, Real const* scratch) const {
    auto* const to = static_cast<Total*>(group_sums.sums);
    Index const first = tiles.first[tile];
    auto const groups = static_cast<int>(tiles.first[tile + 1] - first);
    for (int group = lane; group < groups; group += Lanes) {
      int const end = tiles.ends[first + group];
      int place = group > 0 ? tiles.ends[first + group - 1] : 0;
      Total sums[Leaves];
      SPOROS_UNROLL_SMALL
      for (int c = 0; c < Leaves; ++c) sums[c] = scratch[(place * Leaves) + c];
      while (++place < end) {
        SPOROS_UNROLL_SMALL
        for (int c = 0; c < Leaves; ++c) sums[c] += scratch[(place * Leaves) + c];
      }
      SPOROS_UNROLL_SMALL
      for (int c = 0; c < Leaves; ++c) to[((first + group) * Leaves) + c] = sums[c];
    }
  }
};

template <int N, class From, class Indices>
struct Gathered : From {
  using Where = IndexKind<Indices>;
  static_assert(N > 0, "sporos::gathered needs at least one entry for each term");
  static_assert(Where::rank == 2 || (Where::rank == 1 && N == 1),
                "sporos::gathered<N> takes indices of shape (terms, N)");
  static constexpr int staged =
      From::varies && (Where::is_plan || !leaves_at_once<N, From::entry_leaves>)
          ? staged_for(N * From::entry_leaves)
          : 0;

  Indices indices;
  IndexReader table{};

  template <class Exec>
  void announce(SumDriver& sum) {
    this->template announce_arrays<Exec>(sum);
    table =
        sum.corners(describe_any<Exec>(this->values), Where::template describe<Exec>(indices), N);
    if constexpr (From::varies && !From::holds_structs) expect_terms(sum);
  }

  template <class Mode>
  [[nodiscard]] auto corners() const {
    using RowOf = CornerRows<Mode, typename Where::Integer, Where::is_plan>;
    auto const entries = this->template entries<Mode>();
    return Corners<N, std::remove_const_t<decltype(entries)>, RowOf>{entries, {table}};
  }

  template <class Mode, class Exec>
  auto bind(SumDriver& sum, Exec const& exec) {
    static_assert(!Where::is_plan || Mode::bounds <= Bounds::skip,
                  "sporos::bounds::clamp and sporos::bounds::wrap belong to make_plan, and make no "
                  "sense for a call that takes the plan");
    constexpr int leaves = From::entry_leaves;
    using Read = decltype(corners<Mode>());
    this->template prepare_target<Mode>(sum, exec, this->values.extent(0), leaves);
    if constexpr (!From::varies) {
      return BoundConstantCorners<Mode, Read>{{}, corners<Mode>()};
    } else if constexpr (Where::is_plan && Mode::follows_plans) {
      PlanData const& plan = *Where::template describe<Exec>(indices).plan;
      TilePlan const tiles = tiles_of(sum.context(), plan, Mode::tile * N);
      return BoundPlannedCorners<Mode, Read, N, leaves>{
          {}, corners<Mode>(), tiles, sum.group_sums(this->target, tiles)};
    } else {
      if constexpr (From::holds_structs) expect_terms(sum);
      return BoundCorners<Mode, Read, N, leaves>{{}, corners<Mode>(), sum.open(this->target)};
    }
  }

private:
  void expect_terms(SumDriver& sum) const {
    if (Where::is_plan && sum.follows_plans()) return;
    sum.expect(this->target, {.terms = sum.terms() * N * From::entry_leaves,
                              .takes_rows = true,
                              .skips_cache = !may_have_hot_rows<N> || sum.directions() > 1});
  }
};

} // namespace sporos::detail::ad
