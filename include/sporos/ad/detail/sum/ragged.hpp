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

/// The list that a term's function gets.
template <class Input, class Seed>
class ListView {
public:
  using ViewSeed = Seed;
  using value_type = LiftedEntry<Input, Seed>;

  SPOROS_INLINE ListView(Input const& input, Seed const& seed, int first)
      : input_(input), seed_(seed), first_(first) {}

  [[nodiscard]] SPOROS_INLINE int size() const { return input_.entry_count(); }

  /// The row of the array that entry `j` comes from, counted from 0, or -1 if it is skipped.
  [[nodiscard]] SPOROS_INLINE Index index(int j) const { return input_.row(j); }

  /// Where entry `j` is stored: its place among all neighbours, or in a padded row its column.
  [[nodiscard]] SPOROS_INLINE Index edge(int j) const { return input_.edge(j); }

  SPOROS_INLINE value_type operator[](int j) const {
    note_read<Seed, Habit::reads_lists>();
    return lift_entry(input_.entry(j), input_, seed_, first_, j * Input::entry_leaves);
  }

  [[nodiscard]] SPOROS_INLINE Input const& input() const { return input_; }
  [[nodiscard]] SPOROS_INLINE Seed const& seed() const { return seed_; }

private:
  Input input_;
  Seed seed_;
  int first_;
};

template <class Mode, class Bound>
struct ListInput {
  using Entry = decltype(std::declval<Bound const&>().entries(0));
  static constexpr int leaves = 0;
  static constexpr int entry_leaves = Bound::leaves;

  Bound const& bound;
  Term<Mode> const& term;
  ListRange stretch;

  [[nodiscard]] SPOROS_INLINE int size() const { return stretch.size * Bound::leaves; }

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE ListView<ListInput, Seed> lift(Seed const& seed, int first) const {
    return {*this, seed, first};
  }

  [[nodiscard]] SPOROS_INLINE int entry_count() const { return stretch.size; }

  [[nodiscard]] SPOROS_INLINE Index edge(Index j) const { return stretch.begin + j; }
  [[nodiscard]] SPOROS_INLINE Index row(Index j) const {
    return bound.row_of(term.number, edge(j));
  }

  [[nodiscard]] SPOROS_INLINE Entry entry(int j) const { return bound.entries.or_zero(row(j)); }

  SPOROS_INLINE void add_entry(int j, typename Mode::T const* derivatives, bool /*recurs*/) const {
    Index const to = row(j);
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < entry_leaves; ++c) {
      if (to >= 0)
        term.template add<Ways{.cached = false}>(bound.to, to, c, term.share(derivatives[c]));
    }
  }

  SPOROS_INLINE void add(unsigned leaf, typename Mode::T const& derivative) const {
    Index const to = row(leaf / Bound::leaves);
    if (to >= 0)
      term.template add<Ways{.cached = false}>(bound.to, to, leaf % Bound::leaves,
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
    ListInput<Mode, BoundLists> const list{*this, term, stretch_of(term.number)};
    if constexpr (Varies) {
      return list;
    } else {
      return Fixed<decltype(list.lift(Unseeded{}, 0))>{list.lift(Unseeded{}, 0)};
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
  Index mask = -1; ///< the bits of a stored index that count, which only `displacements` sets

  template <class Exec>
  void announce(SumDriver& sum) {
    this->template announce_arrays<Exec>(sum);
    Array const source = describe_any<Exec>(this->values);
    Lists lists;
    lists.mask = mask;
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

  [[nodiscard]] auto stretch_of() const {
    if constexpr (is_counts<Ends>) {
      return ByCounts<decltype(ends.values)>{ends.values, limit};
    } else {
      return ByOffsets<Ends>{ends, limit};
    }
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
};

} // namespace sporos::detail::ad
