// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/reached.hpp>
#include <sporos/ad/detail/sum/ragged.hpp>
#include <sporos/ad/detail/sum/totals.hpp>

#include <cstdint>

// The kernel's side of `displacements`.
//
// A term first goes through its stored list, and notes the neighbours that it keeps: the first ones
// in its own variables, and the places of any others in memory. A derivative by a displacement goes
// to the neighbour at once, unless more may follow, as in a sum over pairs. Then the term adds up
// the parts, and sends their sum when it ends. It also keeps the sum of all that it sends, whose
// opposite is its own gradient, and so that of its virial if it has one to itself.

namespace sporos::detail::ad {

/// Each takes a thread 32 bytes at most, which cost time only where a list is that long.
inline constexpr int noted_entries = 64;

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
  TermMemory<Mode> memory;
  Entry own;
  Index begin; ///< of the stored list
  int count;
  int* further; ///< the places of the entries that have no note

  [[nodiscard]] SPOROS_INLINE int size() const { return count * entry_leaves; }

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE ListView<DisplacementsInput, Seed> lift(Seed const& seed,
                                                                      int first) const {
    return {*this, seed, first};
  }

  [[nodiscard]] SPOROS_INLINE int entry_count() const { return count; }

  [[nodiscard]] SPOROS_INLINE Index edge(int j) const {
    if constexpr (Bound::trims) {
      return j < bound.notes ? begin + memory.places[j] : edge_from_memory(j);
    } else {
      return begin + j;
    }
  }

  [[nodiscard]] SPOROS_INLINE Index row(int j) const {
    if constexpr (Bound::trims) {
      return j < bound.notes ? memory.rows[j] : bound.row(term.number, edge_from_memory(j));
    } else {
      return bound.row(term.number, edge(j));
    }
  }

  [[nodiscard]] SPOROS_INLINE Entry entry(int j) const {
    return bound.displacement(own, row(j), term.number, edge(j));
  }

  SPOROS_INLINE void add_entry(int j, T const* derivatives, bool recurs) const {
    if constexpr (Bound::form.virial != VirialKind::none) {
      Entry const r = entry(j);
      SPOROS_UNROLL_SMALL
      for (int b = 0; b < entry_leaves; ++b) add_to_virial(r, b, derivatives[b]);
    }
    if constexpr (Bound::form.has_gradient) {
      if (recurs) start_summing();
      if (j < *memory.summed) {
        SPOROS_UNROLL_SMALL
        for (int c = 0; c < entry_leaves; ++c) part(j, c) += term.share(derivatives[c]);
      } else {
        Index const to = row(j);
        SPOROS_UNROLL_SMALL
        for (int c = 0; c < entry_leaves; ++c)
          bound.send(term, memory, to, c, term.share(derivatives[c]));
      }
    }
  }

  /// For a subscript, of which any number may name one entry.
  SPOROS_INLINE void add(unsigned leaf, T const& derivative) const {
    auto const j = static_cast<int>(leaf / entry_leaves);
    auto const axis = static_cast<int>(leaf % entry_leaves);
    if constexpr (Bound::form.has_gradient) {
      start_summing();
      if (j < *memory.summed) part(j, axis) += term.share(derivative);
    }
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < entry_leaves; ++c) { // a subscript of the sums must be a constant
      if (c != axis) continue;
      if constexpr (Bound::form.virial != VirialKind::none) add_to_virial(entry(j), c, derivative);
      if constexpr (Bound::form.has_gradient) {
        if (j >= *memory.summed) bound.send(term, memory, row(j), c, term.share(derivative));
      }
    }
  }

  [[nodiscard]] SPOROS_INLINE auto& part(int j, int axis) const {
    return memory.parts[(j * entry_leaves) + axis];
  }

private:
  /// Unchecked lists may overlap and so spoil each other's places, which must still be in range.
  [[nodiscard]] SPOROS_INLINE Index edge_from_memory(int j) const {
    Index const stored = begin + further[j * bound.place.edge_stride];
    return Bound::skips ? Kokkos::min(stored, bound.stretch_of.limit - 1) : stored;
  }

  /// Where a function never gets here, the compiler drops the parts.
  SPOROS_INLINE void start_summing() const { *memory.summed = Kokkos::min(count, bound.notes); }

  SPOROS_INLINE void add_to_virial(Entry const& r, int b, T const& derivative) const {
    SPOROS_UNROLL_SMALL
    for (int a = 0; a < entry_leaves; ++a) {
      auto const share = term.share(static_cast<T>(r[a]) * derivative);
      if constexpr (Bound::form.virial == VirialKind::total) {
        memory.totals[(a * entry_leaves) + b].add(share);
      } else {
        memory.kept[((1 + a) * entry_leaves) + b] += share;
      }
    }
  }
};

/// Room for the place of each kept neighbour within its stored list, which lies as that list does.
struct KeptPlaces {
  int* places = nullptr;
  Index term_stride = 0;
  Index edge_stride = 1;

  [[nodiscard]] SPOROS_INLINE int* of(Index term, Index begin) const {
    return places + (term * term_stride) + (begin * edge_stride);
  }
};

template <class Mode, ListForm Form, class Read, class Integer, class StretchOf, class Images>
struct BoundDisplacements : Argument {
  using Entry = decltype(std::declval<Read const&>()(0));
  using Real = typename Mode::Real;
  using Coordinate = Primal<typename Entry::value_type>;
  static constexpr ListForm form = Form;
  static constexpr int axes = Form.axes;
  static constexpr bool skips = Mode::bounds == Bounds::skip;
  static constexpr bool trims = Form.has_cutoff || skips;
  static constexpr int totals = Form.virial == VirialKind::total ? axes * axes : 0;
  static constexpr int kept = axes + (Form.virial == VirialKind::per_term ? axes * axes : 0);
  static constexpr int noted = noted_entries;
  static constexpr int parts = Form.has_gradient ? axes * noted : 0;

  Read positions;
  IndexReader neighbors;
  Integer mask;
  StretchOf stretch_of;
  Images images;
  Coordinate squared_cutoff;
  int notes; ///< `noted`, or 0 if a row may need over 32 bits
  KeptPlaces place;
  RowWriter to;
  RowWriter to_virials;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term,
                                         TermMemory<Mode> const& memory) const {
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < kept; ++i) memory.kept[i] = 0;
    *memory.summed = 0;
    auto const [begin, size] = stretch_of(term.number);
    DisplacementsInput<Mode, BoundDisplacements> list{*this,
                                                      term,
                                                      memory,
                                                      positions(term.number),
                                                      begin,
                                                      size,
                                                      trims ? place.of(term.number, begin)
                                                            : nullptr};
    if constexpr (trims) trim(list);
    if constexpr (Form.has_gradient) {
      SPOROS_NO_UNROLL
      for (int j = 0; j < Kokkos::min(list.count, notes); ++j) {
        SPOROS_UNROLL_SMALL
        for (int c = 0; c < axes; ++c) list.part(j, c) = unreached<Real>();
      }
    }
    if constexpr (Form.has_gradient || Form.virial != VirialKind::none) {
      return list;
    } else {
      return Fixed<decltype(list.lift(Unseeded{}, 0))>{list.lift(Unseeded{}, 0)};
    }
  }

  SPOROS_INLINE void send(Term<Mode> const& term, TermMemory<Mode> const& memory, Index neighbor,
                          int axis, Real share) const {
    memory.kept[axis] += share;
    term.template add<Ways{.cached = false}>(to, neighbor, axis, share);
  }

  SPOROS_INLINE void close(Term<Mode> const& term, TermMemory<Mode> const& memory) const {
    if constexpr (Form.has_gradient) send_parts(term, memory);
    SPOROS_UNROLL_SMALL
    for (int i = Form.has_gradient ? 0 : axes; i < kept; ++i) {
      Real const sum = memory.kept[i];
      if (i < axes) {
        term.template add<Ways{.cached = false}>(to, term.number, i, -sum);
      } else {
        term.template add<Ways{.cached = false}>(to_virials, term.number, i - axes, sum);
      }
    }
  }

  /// The index has been checked or trimmed, unless it is to be clamped or wrapped. One from a
  /// spoilt place must still stay inside the arrays.
  [[nodiscard]] SPOROS_INLINE Index row(Index term, Index edge) const {
    auto const found = static_cast<std::uint64_t>(row_of(index(term, edge)));
    auto const last = static_cast<std::uint64_t>(neighbors.rule.extent - 1);
    return static_cast<Index>(skips ? Kokkos::min(found, last) : found);
  }

  [[nodiscard]] SPOROS_INLINE Entry displacement(Entry const& own, Index neighbor, Index term,
                                                 Index edge) const {
    Entry const other = positions(neighbor);
    auto const apart = [](auto const& x, auto const& y) {
      using Wide = typename Images::Real;
      return static_cast<Wide>(primal(x)) - static_cast<Wide>(primal(y));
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

  [[nodiscard]] SPOROS_INLINE Index row_of(Integer index) const {
    if constexpr (Mode::bounds > Bounds::skip) {
      return neighbors.row_of<Mode::bounds, false>(index);
    } else {
      return static_cast<Index>(static_cast<std::uint64_t>(index) - neighbors.rule.origin);
    }
  }

  SPOROS_INLINE void trim(auto& list) const {
    Index const term = list.term.number;
    int const stored = list.count;
    list.count = 0;
    for (int j = 0; j < stored; ++j) {
      Integer const named = index(term, list.begin + j);
      if (skips && !neighbors.rule.is_inside(named)) continue;
      Index const neighbor = row_of(named);
      if constexpr (Form.has_cutoff) {
        auto const squared =
            primal(squared_norm(displacement(list.own, neighbor, term, list.begin + j)));
        if (!(squared < squared_cutoff) && !is_nan(squared)) continue;
      }
      if (list.count < notes) {
        list.memory.rows[list.count] = static_cast<std::uint32_t>(neighbor);
        list.memory.places[list.count] = j;
      } else {
        list.further[list.count * place.edge_stride] = j;
      }
      ++list.count;
    }
  }

  SPOROS_INLINE void send_parts(Term<Mode> const& term, TermMemory<Mode> const& memory) const {
    SPOROS_NO_UNROLL
    for (int j = 0; j < *memory.summed; ++j) {
      Index const neighbor =
          trims ? memory.rows[j] : row(term.number, stretch_of(term.number).begin + j);
      SPOROS_UNROLL_SMALL
      for (int c = 0; c < axes; ++c) {
        Real const part = memory.parts[(j * axes) + c];
        if (is_reached(part)) send(term, memory, neighbor, c, part);
      }
    }
  }
};

} // namespace sporos::detail::ad
