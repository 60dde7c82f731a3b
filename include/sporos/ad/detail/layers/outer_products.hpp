// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/writer.hpp>
#include <sporos/ad/detail/layers/taped_layer.hpp>
#include <sporos/core/backend/tile_product.hpp>

#include <Kokkos_Core.hpp>

// The gradient of a layer's weights: for each term, the outer product of the adjoints of its
// results with its inputs. `first` is the first weight's column in the one row of `to`.

namespace sporos::detail::ad {

/// Some rows and columns of a layer.
struct Patch {
  int top;
  int bottom;
  int left;
  int right;
};

template <class Term, class T>
SPOROS_INLINE void add_own_product(Term const& term, RowWriter const& to, int first,
                                   TapedLayer<T> const& layer, Patch patch) {
  // No store can change these copies, so a CPU tests the way of adding outside the loops.
  Term const own = term;
  RowWriter const writer = to;
  TapedLayer<T> const taped = layer;
  SPOROS_NO_UNROLL
  for (int i = patch.top; i < patch.bottom; ++i) {
    T const adjoint = taped.adjoint(i);
    if (!is_reached(adjoint)) continue;
    for (int j = patch.left; j < patch.right; ++j) {
      own.template add<shared_ways<>>(writer, 0, first + (i * taped.columns) + j,
                                      own.share(adjoint * taped.input(j)));
    }
  }
}

/// The sum over the terms of a warp is a matrix product. Their tapes are interleaved, so each lane
/// reads its factors from those of the others, and adds its sums of each tile.
template <class Term, class T>
class WarpProduct {
  using Real = typename Term::Real;
  using Tile = warp::TileProduct<Real>;

  static constexpr int steps = warp::size > Tile::depth ? warp::size / Tile::depth : 1;

  /// The tiles side by side whose inputs a lane holds.
  static constexpr int tiles = AdScalar<T> ? 1 : 3;

public:
  /// The lanes that `join` have the matrix of the lane `leader`.
  SPOROS_INLINE WarpProduct(Term const& term, TapedLayer<T> const& layer, int leader, bool joins)
      : term_(term), layer_(layer), rows_(warp::read_lane(layer.rows, leader)),
        columns_(warp::read_lane(layer.columns, leader)), joins_(joins) {
    bool const counts = joins && term.weight != 0;
    SPOROS_UNROLL
    for (int step = 0; step < steps; ++step)
      first_nodes_[step] = warp::read_lane(counts ? layer.first_node : -1, lane_at(step));
  }

  SPOROS_INLINE void add_to(RowWriter const& to, int first) const {
    SPOROS_NO_UNROLL
    for (int left = 0; left < columns_; left += tiles * Tile::side) {
      T inputs[tiles][steps];
      SPOROS_UNROLL
      for (int tile = 0; tile < tiles; ++tile)
        read_inputs(left + (tile * Tile::side) + Tile::own().column(), inputs[tile]);
      SPOROS_NO_UNROLL
      for (int top = 0; top < rows_; top += Tile::side) {
        Patch const patch{top, Kokkos::min(top + Tile::side, rows_), left,
                          Kokkos::min(left + (tiles * Tile::side), columns_)};
        add_patch(to, first, patch, inputs);
      }
    }
  }

private:
  SPOROS_INLINE static int lane_at(int step) { return (step * Tile::depth) + Tile::own().layer(); }

  [[nodiscard]] SPOROS_INLINE TapeRoom<T> room_at(int step) const {
    return layer_.room.of_lane(lane_at(step) - warp::lane());
  }

  SPOROS_INLINE void read_inputs(int column, T (&inputs)[steps]) const {
    SPOROS_UNROLL
    for (int step = 0; step < steps; ++step) {
      bool const exists = column < columns_ && first_nodes_[step] >= 0;
      inputs[step] = exists ? room_at(step).right_weight(first_nodes_[step] + column) : T(0);
    }
  }

  SPOROS_INLINE void read_adjoints(int row, T (&adjoints)[steps]) const {
    SPOROS_UNROLL
    for (int step = 0; step < steps; ++step) {
      bool const exists = row < rows_ && first_nodes_[step] >= 0;
      adjoints[step] = exists ? room_at(step).adjoint(first_nodes_[step] + columns_ + row) : T(0);
      if constexpr (Term::is_seeded) {
        Real const weight = warp::read_lane(term_.weight, lane_at(step));
        if (exists) adjoints[step] *= weight;
      }
    }
  }

  SPOROS_INLINE static Tile product(T const (&adjoints)[steps], T const (&inputs)[steps]) {
    Tile tile;
    SPOROS_UNROLL
    for (int step = 0; step < steps; ++step) {
      if constexpr (AdScalar<T>) {
        tile.add(adjoints[step].tangent(0), inputs[step].value());
        tile.add(adjoints[step].value(), inputs[step].tangent(0));
      } else {
        tile.add(adjoints[step], inputs[step]);
      }
    }
    return tile;
  }

  SPOROS_INLINE void add_patch(RowWriter const& to, int first, Patch const& patch,
                               T const (&inputs)[tiles][steps]) const {
    int const row = patch.top + Tile::own().row();
    T adjoints[steps];
    read_adjoints(row, adjoints);
    Tile products[tiles];
    bool is_sound = true;
    SPOROS_UNROLL
    for (int tile = 0; tile < tiles; ++tile) {
      if (patch.left + (tile * Tile::side) < patch.right)
        products[tile] = product(adjoints, inputs[tile]);
      is_sound &= !is_nan(products[tile].sums[0]) && !is_nan(products[tile].sums[Tile::held - 1]);
    }
    // What should be left out was multiplied by 0, which is wrong only where it leaves a NaN.
    if (!warp::all(is_sound)) {
      if (joins_) add_own_product(term_, to, first, layer_, patch);
      warp::barrier();
      return;
    }
    SPOROS_UNROLL
    for (int i = 0; i < Tile::held * tiles; ++i) {
      int const column =
          patch.left + (i / Tile::held * Tile::side) + Tile::own().column_of_sum(i % Tile::held);
      if (row < patch.bottom && column < patch.right) {
        term_.template add<shared_ways<>>(to, 0, first + (row * columns_) + column,
                                          products[i / Tile::held].sums[i % Tile::held]);
      }
    }
  }

  Term const& term_;
  TapedLayer<T> const& layer_;
  int rows_;
  int columns_;
  bool joins_;
  int first_nodes_[steps]; ///< of the terms that this lane reads, or -1 for those left out
};

/// A warp takes a turn for each matrix that its lanes have, as for each species. The rounding of a
/// `Reproducible` sum must not depend on which terms share a warp.
template <bool Reproducible, class Term, class T>
SPOROS_INLINE void add_outer_products(Term const& term, RowWriter const& to, int first,
                                      TapedLayer<T> const& layer) {
  if constexpr (!Reproducible && warp::size > 1) {
    // The compiler may merge the code of two arrays of weights, and with it their lanes.
    if (warp::is_whole() && warp::all(warp::read_lane(to.writer.words, 0) == to.writer.words)) {
      warp::barrier();
      SPOROS_NO_UNROLL
      for (warp::Mask waiting = warp::all_lanes; waiting != 0;) {
        int const leader = Kokkos::Experimental::countr_zero_builtin(waiting);
        int const its_first = warp::read_lane(first, leader);
        int const rows = warp::read_lane(layer.rows, leader);
        int const columns = warp::read_lane(layer.columns, leader);
        bool const joins = first == its_first && layer.rows == rows && layer.columns == columns;
        WarpProduct<Term, T>(term, layer, leader, joins).add_to(to, its_first);
        waiting &= ~warp::ballot(joins);
      }
      warp::barrier();
      return;
    }
  }
  add_own_product(term, to, first, layer, {0, layer.rows, 0, layer.columns});
}

} // namespace sporos::detail::ad
