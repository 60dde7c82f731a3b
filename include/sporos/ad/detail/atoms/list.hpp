// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/ragged.hpp>
#include <sporos/ad/detail/sum/totals.hpp>

#include <cstdint>

// The kernel's side of `displacements`.
//
// A term first goes through its stored list, and notes the places of the neighbours that it keeps.
// The derivative by a displacement goes to the neighbour at once. The term keeps the sum of those,
// whose opposite is its own, and so that of its virial if it has one to itself.

namespace sporos::detail::ad {

enum class VirialKind : std::uint8_t { none, total, per_term };

/// What the compiler knows of a list of displacements.
struct ListForm {
  int axes;
  bool has_gradient;
  bool has_cutoff;
  VirialKind virial;
};

template <class Mode, class Bound>
struct DisplacementsInput {
  using Entry = typename Bound::Entry;
  using T = typename Mode::T;
  static constexpr int leaves = 0;
  static constexpr int entry_leaves = Bound::axes;

  Bound const& bound;
  Term<Mode> const& term;
  RunningSums<Mode> sums;
  Entry own;
  Index begin; ///< of the stored list
  int count;
  int intact; ///< the first entries, which are where they are stored

  [[nodiscard]] SPOROS_INLINE int size() const { return count * entry_leaves; }

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE ListView<DisplacementsInput, Seed> lift(Seed const& seed,
                                                                      int first) const {
    return {*this, seed, first};
  }

  [[nodiscard]] SPOROS_INLINE int entry_count() const { return count; }

  [[nodiscard]] SPOROS_INLINE Index edge(int j) const {
    if (!Bound::trims || j < intact) return begin + j;
    Index const stored = begin + bound.place(term.number, begin + j);
    return Bound::skips ? Kokkos::min(stored, bound.stretch_of.limit - 1) : stored;
  }

  [[nodiscard]] SPOROS_INLINE Index row(int j) const { return bound.row(term.number, edge(j)); }

  [[nodiscard]] SPOROS_INLINE Entry entry(int j) const {
    return bound.displacement(own, term.number, edge(j));
  }

  SPOROS_INLINE void add_entry(int j, T const* derivatives) const {
    if constexpr (Bound::form.virial != VirialKind::none) {
      Entry const r = entry(j);
      SPOROS_UNROLL_SMALL
      for (int b = 0; b < entry_leaves; ++b) add_to_virial(r, b, derivatives[b]);
    }
    Index const to = row(j);
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < entry_leaves; ++c) add_to_gradient(to, c, derivatives[c]);
  }

  SPOROS_INLINE void add(unsigned leaf, T const& derivative) const {
    auto const j = static_cast<int>(leaf / entry_leaves);
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < entry_leaves; ++c) { // a subscript of the sums must be a constant
      if (c != static_cast<int>(leaf % entry_leaves)) continue;
      if constexpr (Bound::form.virial != VirialKind::none) add_to_virial(entry(j), c, derivative);
      add_to_gradient(row(j), c, derivative);
    }
  }

private:
  SPOROS_INLINE void add_to_gradient([[maybe_unused]] Index to, [[maybe_unused]] int axis,
                                     [[maybe_unused]] T const& derivative) const {
    if constexpr (Bound::form.has_gradient) {
      auto const share = term.share(derivative);
      sums.kept[axis] += share;
      term.template add<Ways{.cached = false}>(bound.to, to, axis, share);
    }
  }

  SPOROS_INLINE void add_to_virial(Entry const& r, int b, T const& derivative) const {
    SPOROS_UNROLL_SMALL
    for (int a = 0; a < entry_leaves; ++a) {
      auto const share = term.share(static_cast<T>(r[a]) * derivative);
      if constexpr (Bound::form.virial == VirialKind::total) {
        sums.totals[(a * entry_leaves) + b].add(share);
      } else {
        sums.kept[((1 + a) * entry_leaves) + b] += share;
      }
    }
  }
};

/// Room for the place of each kept neighbour within its stored list, which lies as that list does.
struct KeptPlaces {
  int* places = nullptr;
  Index term_stride = 0;
  Index edge_stride = 1;

  SPOROS_INLINE int& operator()(Index term, Index edge) const {
    return places[(term * term_stride) + (edge * edge_stride)];
  }
};

template <class Mode, ListForm Form, class Read, class Integer, class StretchOf, class Images>
struct BoundDisplacements : Argument {
  using Entry = decltype(std::declval<Read const&>()(0));
  using Coordinate = Primal<typename Entry::value_type>;
  static constexpr ListForm form = Form;
  static constexpr int axes = Form.axes;
  static constexpr bool skips = Mode::bounds == Bounds::skip;
  static constexpr bool trims = Form.has_cutoff || skips;
  static constexpr int totals = Form.virial == VirialKind::total ? axes * axes : 0;
  static constexpr int kept = axes + (Form.virial == VirialKind::per_term ? axes * axes : 0);

  Read positions;
  IndexReader neighbors;
  Integer mask;
  StretchOf stretch_of;
  Images images;
  Coordinate squared_cutoff;
  KeptPlaces place;
  RowWriter to;
  RowWriter to_virials;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term,
                                         RunningSums<Mode> const& sums) const {
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < kept; ++i) sums.kept[i] = 0;
    auto const [begin, size] = stretch_of(term.number);
    DisplacementsInput<Mode, BoundDisplacements> list{*this, term, sums, positions(term.number),
                                                      begin, size, 0};
    if constexpr (trims) trim(list);
    if constexpr (Form.has_gradient || Form.virial != VirialKind::none) {
      return list;
    } else {
      return Fixed<decltype(list.lift(Unseeded{}, 0))>{list.lift(Unseeded{}, 0)};
    }
  }

  SPOROS_INLINE void close(Term<Mode> const& term, typename Mode::Real const* sums) const {
    SPOROS_UNROLL_SMALL
    for (int i = Form.has_gradient ? 0 : axes; i < kept; ++i) {
      if (i < axes) {
        term.template add<Ways{.cached = false}>(to, term.number, i, -sums[i]);
      } else {
        term.template add<Ways{.cached = false}>(to_virials, term.number, i - axes, sums[i]);
      }
    }
  }

  /// The index has been checked or trimmed, unless it is to be clamped or wrapped. Unchecked lists
  /// may overlap and so spoil each other's places, but must still stay inside the arrays.
  [[nodiscard]] SPOROS_INLINE Index row(Index term, Index edge) const {
    if constexpr (Mode::bounds > Bounds::skip) {
      return neighbors.row_of<Mode::bounds, false>(index(term, edge));
    } else {
      auto const row = static_cast<std::uint64_t>(index(term, edge)) - neighbors.rule.origin;
      auto const last = static_cast<std::uint64_t>(neighbors.rule.extent - 1);
      return static_cast<Index>(skips ? Kokkos::min(row, last) : row);
    }
  }

  [[nodiscard]] SPOROS_INLINE Entry displacement(Entry const& own, Index term, Index edge) const {
    Entry const other = positions(row(term, edge));
    auto const apart = [](auto const& x, auto const& y) {
      using Real = typename Images::Real;
      return static_cast<Real>(primal(x)) - static_cast<Real>(primal(y));
    };
    auto const r = convert_entries<Coordinate>(images(map_entries(apart, other, own), term, edge));
    if constexpr (AdScalar<typename Entry::value_type>) {
      return map_entries(
          [](auto const& x, Coordinate value) {
            return in_place_of(x, core_of(x).with_value(value));
          },
          other - own, r);
    } else {
      return r;
    }
  }

private:
  [[nodiscard]] SPOROS_INLINE Integer index(Index term, Index edge) const {
    return static_cast<Integer>(*neighbors.address<Integer>(term, edge) & mask);
  }

  [[nodiscard]] SPOROS_INLINE bool keeps([[maybe_unused]] Entry const& own, Index term,
                                         Index edge) const {
    if (skips && !neighbors.rule.is_inside(index(term, edge))) return false;
    if constexpr (Form.has_cutoff) {
      Coordinate const squared = primal(squared_norm(displacement(own, term, edge)));
      return squared < squared_cutoff || is_nan(squared);
    } else {
      return true;
    }
  }

  /// Without a cut-off, a list mostly stays whole, and then nothing is written.
  SPOROS_INLINE void trim(auto& list) const {
    Index const term = list.term.number;
    int const stored = list.count;
    if constexpr (!Form.has_cutoff) {
      while (list.intact < stored && keeps(list.own, term, list.begin + list.intact)) ++list.intact;
    }
    list.count = list.intact;
    for (int j = list.intact; j < stored; ++j) {
      if (keeps(list.own, term, list.begin + j)) place(term, list.begin + list.count++) = j;
    }
  }
};

} // namespace sporos::detail::ad
