// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/writer.hpp>
#include <sporos/ad/detail/layers/taped_layer.hpp>
#include <sporos/core/backend/converged.hpp>

#include <Kokkos_Core.hpp>

// The gradient of a layer's weights: for each term, the outer product of the adjoints of its
// results with its inputs. `first` is the first weight's column in the one row of `to`.

namespace sporos::detail::ad {

template <class Term, class T>
SPOROS_INLINE void add_own_product(Term const& term, RowWriter const& to, int first,
                                   TapedLayer<T> const& layer) {
  // No store can change these copies, so a CPU tests the way of adding outside the loops.
  Term const own = term;
  RowWriter const writer = to;
  TapedLayer<T> const taped = layer;
  for (int i = 0; i < taped.rows; ++i) {
    T const adjoint = taped.adjoint(i);
    if (!is_reached(adjoint)) continue;
    for (int j = 0; j < taped.columns; ++j) {
      own.template add<shared_ways<>>(writer, 0, first + (i * taped.columns) + j,
                                      own.share(adjoint * taped.input(j)));
    }
  }
}

/// The products of `inputs` with the adjoints from row `top` on, summed over the warp. Each lane
/// gets one, in row-major order, and gives those of its first `rows`.
template <class Term, class T, int Wide>
SPOROS_INLINE auto sum_tile(Term const& term, TapedLayer<T> const& layer, T const (&inputs)[Wide],
                            int top, int rows) {
  using Real = typename Term::Real;
  Real tile[warp::size];
  SPOROS_UNROLL
  for (int i = 0; i < warp::size / Wide; ++i) {
    T const adjoint = top + i < rows ? layer.adjoint(top + i) : unreached<T>();
    SPOROS_UNROLL
    for (int j = 0; j < Wide; ++j)
      tile[(i * Wide) + j] = is_reached(adjoint) ? term.share(adjoint * inputs[j]) : -Real{0};
  }
  return warp::sum_columns(tile);
}

/// The sum over the lanes that `join` is a matrix product. The whole warp works it out a tile at a
/// time, and each lane adds one number of that tile.
template <class Term, class T>
SPOROS_INLINE void add_warp_product(Term const& term, RowWriter const& to, int first, int rows,
                                    int columns, TapedLayer<T> const& layer, bool joins) {
  constexpr int wide = warp::size > TapedLayer<T>::block ? TapedLayer<T>::block : 1;
  constexpr int high = warp::size / wide;
  SPOROS_NO_UNROLL
  for (int left = 0; left < columns; left += wide) {
    T inputs[wide];
    SPOROS_UNROLL
    for (int j = 0; j < wide; ++j)
      inputs[j] = joins && left + j < columns ? layer.input(left + j) : T(0);
    SPOROS_NO_UNROLL
    for (int top = 0; top < rows; top += high) {
      auto const sum = sum_tile(term, layer, inputs, top, joins ? rows : 0);
      int const row = top + (warp::lane() / wide);
      int const column = left + (warp::lane() % wide);
      if (row < rows && column < columns)
        term.template add<shared_ways<>>(to, 0, first + (row * columns) + column, sum);
    }
  }
}

/// A warp takes a turn for each matrix that its lanes have, as for each species. The rounding of a
/// `Reproducible` sum must not depend on which terms share a warp.
template <bool Reproducible, class Term, class T>
SPOROS_INLINE void add_outer_products(Term const& term, RowWriter const& to, int first,
                                      TapedLayer<T> const& layer) {
  if constexpr (!Reproducible && warp::size > 1) {
    // The compiler may merge the code of two arrays of weights, and with it their lanes.
    if (warp::is_whole() && warp::all(warp::read_lane(to.writer.words, 0) == to.writer.words)) {
      SPOROS_NO_UNROLL
      for (warp::Mask waiting = warp::all_lanes; waiting != 0;) {
        int const leader = Kokkos::Experimental::countr_zero_builtin(waiting);
        int const its_first = warp::read_lane(first, leader);
        int const rows = warp::read_lane(layer.rows, leader);
        int const columns = warp::read_lane(layer.columns, leader);
        bool const joins = first == its_first && layer.rows == rows && layer.columns == columns;
        add_warp_product(term, to, its_first, rows, columns, layer, joins);
        waiting &= ~warp::ballot(joins);
      }
      return;
    }
  }
  add_own_product(term, to, first, layer);
}

} // namespace sporos::detail::ad
