// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <sporos/ad/detail/sum/indices.hpp>
#include <sporos/ad/detail/sum/source.hpp>
#include <sporos/core/array_options.hpp>

namespace sporos::detail::ad {

template <class View>
struct Counts {
  View values;
};

template <class T>
inline constexpr bool is_counts = false;

template <class View>
inline constexpr bool is_counts<Counts<View>> = true;

/// Where a term's list lies. Offsets and counts that were not checked are clamped.
struct ListRange {
  Index begin;
  int size;
};

template <class View>
struct ByOffsets {
  View offsets;
  Index limit;

  SPOROS_INLINE ListRange operator()(Index term) const {
    Index const begin = Kokkos::clamp<Index>(offsets(term), 0, limit);
    return {begin, static_cast<int>(Kokkos::clamp<Index>(offsets(term + 1), begin, limit) - begin)};
  }
};

template <class View>
struct ByCounts {
  View counts;
  Index limit;

  SPOROS_INLINE ListRange operator()(Index term) const {
    return {0, static_cast<int>(Kokkos::clamp<Index>(counts(term), 0, limit))};
  }
};

/// For data on the edges themselves.
struct OwnRows {
  SPOROS_INLINE Index operator()(Index /*term*/, Index edge) const { return edge; }
};

/// Stands for the seed of a list that is a constant.
struct Unseeded {};

/// The list that a term's function gets.
template <class Bound, class Seed>
class ListView {
public:
  SPOROS_INLINE ListView(Bound const& bound, Index term, ListRange stretch, Seed const& seed,
                         int first)
      : bound_(bound), term_(term), stretch_(stretch), seed_(seed), first_(first) {}

  [[nodiscard]] SPOROS_INLINE int size() const { return stretch_.size; }

  /// The row of the array that entry `j` comes from, counted from 0, or -1 if it is skipped.
  [[nodiscard]] SPOROS_INLINE Index index(int j) const {
    return bound_.row_of(term_, stretch_.begin + j);
  }

  SPOROS_INLINE auto operator[](int j) const {
    if constexpr (std::same_as<Seed, Unseeded>) {
      return bound_.entries.or_zero(index(j));
    } else if constexpr (requires { &Seed::run; }) {
      return map_numbered(bound_.entries.or_zero(index(j)), 0,
                          [&](auto const& x, int leaf) { return seed_.of_entry(x, j, leaf); });
    } else {
      return map_numbered(bound_.entries.or_zero(index(j)), first_ + (j * Bound::leaves), seed_);
    }
  }

private:
  Bound const& bound_;
  Index term_;
  ListRange stretch_;
  Seed seed_;
  int first_;
};

template <class Mode, class Bound>
struct ListInput {
  static constexpr int leaves = 0;
  static constexpr int entry_leaves = Bound::leaves;

  Bound const& bound;
  Term<Mode> const& term;
  ListRange stretch;

  [[nodiscard]] SPOROS_INLINE int size() const { return stretch.size * Bound::leaves; }

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE ListView<Bound, Seed> lift(Seed const& seed, int first) const {
    return {bound, term.number, stretch, seed, first};
  }

  SPOROS_INLINE void add_entry(int entry, typename Mode::T const* derivatives) const {
    Index const row = bound.row_of(term.number, stretch.begin + entry);
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < entry_leaves; ++c) {
      if (row >= 0)
        term.template add<Ways{.cached = false}>(bound.to, row, c, term.share(derivatives[c]));
    }
  }

  SPOROS_INLINE void add(unsigned leaf, typename Mode::T const& derivative) const {
    Index const row = bound.row_of(term.number, stretch.begin + (leaf / Bound::leaves));
    if (row >= 0)
      term.template add<Ways{.cached = false}>(bound.to, row, leaf % Bound::leaves,
                                               term.share(derivative));
  }
};

template <class Mode, class Read, class RowOf, class StretchOf, bool Varies, int Leaves>
struct BoundLists : Argument {
  static constexpr int leaves = Leaves;

  Read entries;
  RowOf row_of;
  StretchOf stretch_of;
  RowWriter to;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term) const {
    if constexpr (Varies) {
      return ListInput<Mode, BoundLists>{*this, term, stretch_of(term.number)};
    } else {
      return Fixed<ListView<BoundLists, Unseeded>>{
          {*this, term.number, stretch_of(term.number), {}, 0}};
    }
  }
};

/// `Indices` is `None` for data on the edges. `Ends` is the offsets, or `Counts`.
template <class From, class Indices, class Ends>
struct Ragged : From {
  static constexpr bool on_edges = std::same_as<Indices, None>;

  Indices indices;
  Ends ends;
  IndexReader table{};
  Index limit = 0; ///< of the offsets or counts

  template <class Exec>
  void announce(SumDriver& sum) {
    this->template announce_arrays<Exec>(sum);
    Array const source = describe_any<Exec>(this->values);
    Lists lists;
    if constexpr (!on_edges) {
      static_assert(!IndexKind<Indices>::is_plan &&
                        IndexKind<Indices>::rank == (is_counts<Ends> ? 2 : 1),
                    "sporos::ragged takes rank-1 neighbours with offsets, or rank-2 ones with "
                    "sporos::counts");
      Selector const selector = IndexKind<Indices>::template describe<Exec>(indices).list[0];
      lists.indices = selector.indices;
      lists.origin = selector.origin;
    }
    if constexpr (is_counts<Ends>) {
      static_assert(!on_edges, "sporos::counts needs the padded neighbours before it");
      lists.counts = describe<Exec>(ends.values);
      limit = lists.indices.shape.extent[1];
    } else {
      static_assert(IntegerArray<Ends> && rank_of<Ends> == 1,
                    "sporos::ragged ends with a rank-1 View of offsets, or with sporos::counts");
      lists.offsets = describe<Exec>(ends);
      limit = (on_edges ? source : lists.indices).shape.extent[0];
    }
    table = sum.lists(source, lists);
    if constexpr (From::varies && !From::holds_structs) expect_terms(sum);
  }

  template <class Mode, class Exec>
  auto bind(SumDriver& sum, Exec const& exec) {
    this->template prepare_target<Mode>(sum, exec, this->values.extent(0), From::entry_leaves);
    if constexpr (From::holds_structs) expect_terms(sum);
    using Read = decltype(this->template entries<Mode>());
    return BoundLists<Mode, Read, decltype(row_of<Mode>()), decltype(stretch_of()), From::varies,
                      From::entry_leaves>{
        {}, this->template entries<Mode>(), row_of<Mode>(), stretch_of(), sum.open(this->target)};
  }

private:
  void expect_terms(SumDriver& sum) const {
    Index const entries = limit * (is_counts<Ends> ? sum.terms() : 1);
    sum.expect(
        this->target,
        {.terms = entries * From::entry_leaves, .is_exclusive = on_edges, .skips_cache = true});
  }

  template <class Mode>
  [[nodiscard]] auto row_of() const {
    if constexpr (on_edges) {
      return OwnRows{};
    } else {
      return Rows<typename IndexKind<Indices>::Integer, false, Mode::bounds>{table};
    }
  }

  [[nodiscard]] auto stretch_of() const {
    if constexpr (is_counts<Ends>) {
      return ByCounts<decltype(ends.values)>{ends.values, limit};
    } else {
      return ByOffsets<Ends>{ends, limit};
    }
  }
};

} // namespace sporos::detail::ad
