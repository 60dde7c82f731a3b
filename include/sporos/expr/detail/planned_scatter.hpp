// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/fast_math_guards.hpp>
#include <sporos/core/detail/fixed_point.hpp>
#include <sporos/expr/assign.hpp>
#include <sporos/expr/detail/stand_ins.hpp>
#include <sporos/indexing/detail/planned_rows.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// A scatter of an expression's rows by a plan. The owner of a row evaluates its terms in the plan's
// order, so none is stored, and the sum has the bits that stored terms would give.

namespace sporos::detail::expr {

/// The variables are the columns' axes, last first; then the piece, the update or the row; and last
/// the update's place in the plan's order.
template <class T, class Terms, int L, int N>
struct SumPieces {
  static constexpr int variables = L;
  static constexpr int pack = N;
  using State = None;
  using Word = typename FloatBits<T>::Word;

  Terms terms;
  RowPiece const* pieces;
  std::uint32_t const* order;
  std::uint32_t order_mask;
  Store<T, L> target;
  Store<T, L> partials;
  bool are_cells_aligned = false;
  Word zero = 0; ///< which the compiler does not know

  SPOROS_INLINE void operator()(None /*state*/, Place<L, N> const& place) const {
    RowPiece const piece = pieces[place.at[L - 2]];
    if (piece.count == 0 || place.live == 0) return;
    Place<L, N> cells = place;
    cells.at[L - 2] = piece.row;
    cells.is_narrow = false;
    cells.is_aligned = place.is_aligned && (N > widest_gpu_pack || are_cells_aligned);
    cells.row = Row::unknown;
    cells.streams = true;
    if (piece.is_partial == 0) prefetch(target.data + target.offset(cells));

    Entries<T, N> const total = total_of(piece, place);
    if (piece.is_partial != 0) return partials.put(cells, [&](int i) { return total.entry[i]; });
    Entries<T, N> old{};
    Load<T, L>{target.data, target.offset}.fetch(old, cells);
    target.put(cells, [&](int i) {
      return FixedPoint<T>::with_one_nan(sum(old.entry[i], total.entry[i]));
    });
  }

  SPOROS_INLINE void finish(None /*state*/) const {}

private:
  SPOROS_INLINE static T sum(T a, T b) { return as_written(a + b); }

  /// Keeps a product from being fused with the addition that follows.
  [[nodiscard]] SPOROS_INLINE T rounded(T term) const {
    return Kokkos::bit_cast<T>(static_cast<Word>(Kokkos::bit_cast<Word>(term) ^ zero));
  }

  [[nodiscard]] SPOROS_INLINE Entries<T, N> total_of(RowPiece piece, Place<L, N> place) const {
    // Beyond its end the last term is fetched again, so that no branch parts the loads.
    auto const place_of = [&](std::uint32_t i) {
      return piece.begin + Kokkos::min(i, piece.count - 1);
    };
    auto const update = [&](std::uint32_t i) {
      return order != nullptr ? order[place_of(i)] & order_mask : place_of(i);
    };
    Entries<T, N> chain[chains];
    std::uint32_t next[chains];
    SPOROS_UNROLL
    for (int j = 0; j < chains; ++j) {
      for_each_live<N>(all_live<N>,
                       [&](int i) { chain[j].entry[i] = from_hidden_bits<T>(FloatBits<T>::sign); });
      next[j] = update(j);
    }
    SPOROS_NO_UNROLL
    for (std::uint32_t first = 0; first < piece.count; first += chains) {
      StateOf<N, Terms> states[chains] = {};
      SPOROS_UNROLL
      for (int j = 0; j < chains; ++j) {
        place.at[L - 2] = next[j];
        place.at[L - 1] = place_of(first + j);
        next[j] = update(first + chains + j);
        terms.fetch(states[j], place);
      }
      SPOROS_UNROLL
      for (int j = 0; j < chains; ++j) {
        if (first + j >= piece.count) break;
        for_each_live<N>(place.live, [&](int i) {
          chain[j].entry[i] = sum(chain[j].entry[i], rounded(terms.value(states[j], i)));
        });
      }
    }
    Entries<T, N> total;
    for_each_live<N>(all_live<N>, [&](int i) {
      total.entry[i] =
          sum(sum(chain[0].entry[i], chain[1].entry[i]), sum(chain[2].entry[i], chain[3].entry[i]));
    });
    return total;
  }
};

template <class Body>
struct RowsWalk : GpuWalk<Body, Regularity::whole, false, true> {
  static constexpr int least_resident = 3;
};

template <class Exec, class Body>
void walk_pieces([[maybe_unused]] Exec const& exec, Context const& context, Loop const& loop,
                 Body const& body) {
  if constexpr (is_gpu<Exec>) {
    TeamShape const shape{ceil_div(loop.items, gpu_team_size), gpu_team_size};
    if (loop.is_by_rows) {
      launch_teams(context, "fused", shape, RowsWalk<Body>{{loop, body}});
    } else if (loop.regularity == Regularity::narrow) {
      launch_teams(context, "fused", shape, GpuWalk<Body, Regularity::narrow>{loop, body});
    } else {
      launch_teams(context, "fused", shape, GpuWalk<Body, Regularity::wide>{loop, body});
    }
  } else {
    walk(exec, context, "fused", loop, body);
  }
}

/// Reads an operand of one number an update, such as indices or weights, from a copy in the plan's
/// order. Read at random, each number would cost a trip to memory, and that for each panel.
template <class Exec, int Rank>
struct ReadsInOrder : ReadsRows<Exec> {
  PlannedRows const& planned;

  template <class Leaf, class Where>
  auto leaf(Leaf const& node, Where const& frame) const {
    auto reader = ReadsRows<Exec>::leaf(node, frame);
    using T = std::remove_cvref_t<decltype(*reader.data)>;
    if constexpr (LeafNumber<T> && !Complex<T>) {
      decltype(reader.offset) along_updates{reader.offset.base};
      Index const step = along_updates.step[Rank - 1] = reader.offset.step[Rank - 1];
      if (planned.order != nullptr && step != 0 && reader.offset == along_updates) {
        reader.data = static_cast<T const*>(in_planned_order(
            this->context, planned, reader.data + reader.offset.base, step, sizeof(T)));
        reader.offset = {};
        reader.offset.step[Rank] = 1;
      }
    }
    return reader;
  }

  ReadsInOrder& below() { return *this; }
};

/// Returns false, with nothing done, where storing the terms first is the faster way.
template <class Exec, class View, class Node>
bool scatter_rows_lazily(Exec const& exec, Context& context, View const& target,
                         Selectors const& plan, Node const& given, bool overwrite) {
  using T = Element<View>;
  constexpr int rank = rank_of<View>;
  char const* const function = context.function();
  Array const out = describe<Exec>(target);
  Shape const extents = extents_of(given);
  Shape with_leaf = extents;
  with_leaf.extent[with_leaf.axes++] = 1;
  if (!has_planned_rows(function, out, plan, with_leaf)) return false;

  AxisMap<rank, rank + 1> frame;
  Shape sweep{rank};
  for (int r = 0; r < rank; ++r) {
    frame.axis[r].step[rank - 1 - r] = 1;
    sweep.extent[rank - 1 - r] = extents.extent[r];
  }
  OnDemand const plainly;
  auto probe = given.bind(frame, plainly);
  Forms reads;
  probe.collect(reads);
  if (!lie_by_rows(reads, rank)) return false;

  require_distinct_elements(function, out);
  require_apart(function, out, inspected<Exec>(given), false);
  auto const& node = screened(exec, context, given);
  add_planned_rows(context, out, plan, overwrite, [&](PlannedRows const& planned) {
    StandIns rows = StandIns::of<rank>(context, extents, node);
    ReadsInOrder<Exec, rank> binder{{{exec, context}, rows}, planned};
    auto const terms = node.bind(frame, binder);
    Strided<T, rank> partials{planned.partials.as<T>()};
    for (int r = 0; r < rank; ++r) partials.stride[r] = planned.partials.stride[r];
    constexpr int pack = pack_size<Exec, T>;
    SumPieces<T, std::remove_const_t<decltype(terms)>, rank + 1, pack> body{
        terms,
        planned.pieces,
        planned.order,
        planned.order_mask,
        strided(target).writer(frame),
        partials.writer(frame)};
    Forms forms;
    body.terms.collect(forms);
    Forms cells;
    body.target.collect(cells);
    body.partials.collect(cells);
    auto const [loop, are_cells_aligned] =
        arrange_pieces(context.limits(), forms, cells, sweep, planned.count, pack);
    body.are_cells_aligned = are_cells_aligned;
    walk_pieces(exec, context, loop, body);
  });
  return true;
}

} // namespace sporos::detail::expr
