// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Products on a GPU that are too large for team scratch. A team computes 64 x 64 entries in its
// registers, and takes the operands through its scratch in slabs of 16 terms.

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/launcher.hpp>
#include <sporos/core/detail/special_values.hpp>

#include "expr/matmul/batch.hpp"

#include <cstdlib>
#include <optional>

namespace sporos::detail::expr {

template <class T>
struct SlabKernel {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  static constexpr int most_threads = 128;
  static constexpr int least_resident = sizeof(T) == 4 ? 4 : 2;

  static constexpr int side = slab_side;
  static constexpr int depth = 16;
  static constexpr int quad = 4; ///< a thread has two of these of rows, and one of columns
  static constexpr int pitch = side + quad; ///< of a slab's terms, so that they lie in other banks
  static constexpr int share = side * depth / most_threads;
  static constexpr Index scratch_bytes = Index{2} * depth * pitch * sizeof(T);

  using Quad = Pack<T, quad>;

  /// A thread's part of one operand. Its lines are the rows of `a`, or the columns of `b`.
  /// Neighbouring threads take what is nearest in memory.
  struct Loader {
    T const* from;
    Index hop;     ///< between a thread's numbers
    Index advance; ///< between slabs
    T* to;
    int to_hop;
    int term;
    int term_hop;
    int inside; ///< how many of a thread's numbers lie in a line that exists

    KOKKOS_FORCEINLINE_FUNCTION Loader(T const* first, Index line_step, Index term_step,
                                       Index lines, T* slab, int thread) {
      bool const is_along_terms = Kokkos::abs(term_step) < Kokkos::abs(line_step);
      int const line = is_along_terms ? thread / depth : thread % side;
      int const line_hop = is_along_terms ? most_threads / depth : 0;
      int const left = static_cast<int>(Kokkos::min<Index>(lines, side)) - line;
      term = is_along_terms ? thread % depth : thread / side;
      term_hop = is_along_terms ? 0 : most_threads / side;
      inside = left <= 0        ? 0
               : is_along_terms ? (left + line_hop - 1) / (most_threads / depth)
                                : share;
      from = first + (line * line_step) + (term * term_step);
      hop = (line_hop * line_step) + (term_hop * term_step);
      advance = depth * term_step;
      to = slab + (term * pitch) + line;
      to_hop = (term_hop * pitch) + line_hop;
    }

    /// Reads the next slab, of whose terms the first `terms` exist.
    KOKKOS_FORCEINLINE_FUNCTION void fetch(T (&numbers)[share], int terms) {
      SPOROS_UNROLL
      for (int i = 0; i < share; ++i)
        numbers[i] = i < inside && term + (i * term_hop) < terms ? from[i * hop] : T{0};
      from += advance;
    }

    KOKKOS_FORCEINLINE_FUNCTION void put(T const (&numbers)[share]) const {
      SPOROS_UNROLL
      for (int i = 0; i < share; ++i) to[i * to_hop] = numbers[i];
    }
  };

  Products<T> p;
  Divisor column_tiles;
  Divisor row_tiles;
  bool stores_quads;
  bool adds;       ///< and leaves out the zeros
  Factor gradient; ///< of this factor

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    Index const tile_row = column_tiles.quotient(team.league_rank());
    Index const number = row_tiles.quotient(tile_row);
    Index const top = (tile_row - (number * row_tiles.value())) * side;
    Index const left = (team.league_rank() - (tile_row * column_tiles.value())) * side;
    auto const one = p[number];
    T* const of_a = reinterpret_cast<T*>(team.scratch());
    T* const of_b = of_a + (depth * pitch);
    Loader a(one[1].first + (top * p.a.row_step), p.a.row_step, p.a.column_step, p.rows - top, of_a,
             team.rank());
    Loader b(one[2].first + (left * p.b.column_step), p.b.column_step, p.b.row_step,
             p.columns - left, of_b, team.rank());
    int const row = team.rank() / (side / quad) * 2 * quad;
    int const column = team.rank() % (side / quad) * quad;

    Quad sums[2 * quad] = {};
    T next_a[share];
    T next_b[share];
    auto const fetch = [&](Index terms) {
      a.fetch(next_a, static_cast<int>(Kokkos::min<Index>(terms, depth)));
      b.fetch(next_b, static_cast<int>(Kokkos::min<Index>(terms, depth)));
    };
    fetch(p.inner);
    SPOROS_NO_UNROLL
    for (Index terms = p.inner; terms > 0; terms -= depth) {
      a.put(next_a);
      b.put(next_b);
      team.barrier();
      if (terms > depth) fetch(terms - depth);
      add_slab(sums, of_a + row, of_b + column);
      team.barrier();
    }
    SPOROS_UNROLL
    for (int r = 0; r < 2 * quad; ++r) {
      if (top + row + r < p.rows) store(one, top + row + r, left + column, sums[r]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_slab(Quad (&sums)[2 * quad], T const* rows,
                                                   T const* columns) {
    SPOROS_UNROLL
    for (int k = 0; k < depth; ++k) {
      Quad const factors[] = {load<quad>(rows + (k * pitch)),
                              load<quad>(rows + (k * pitch) + quad)};
      Quad const others = load<quad>(columns + (k * pitch));
      SPOROS_UNROLL
      for (int r = 0; r < 2 * quad; ++r) {
        SPOROS_UNROLL
        for (int c = 0; c < quad; ++c)
          sums[r].entry[c] += factors[r / quad].entry[r % quad] * others.entry[c];
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Kokkos::Array<Matrices<T, Index>, 3> const& one, Index row,
                                         Index column, Quad sums) const {
    T* const first = one[0].first + (row * p.out.row_step) + (column * p.out.column_step);
    if (stores_quads && column + quad <= p.columns) {
      bool has_nan = false;
      Quad const old = adds ? load<quad>(first) : Quad{};
      Quad total = sums;
      SPOROS_UNROLL
      for (int c = 0; c < quad; ++c) {
        has_nan = has_nan || is_nan(sums.entry[c]);
        if (adds) total.entry[c] += old.entry[c];
      }
      if (!adds || !has_nan) {
        *reinterpret_cast<Quad*>(first) = total;
        return;
      }
    }
    SPOROS_UNROLL
    for (int c = 0; c < quad; ++c) {
      if (column + c >= p.columns) break;
      T sum = sums.entry[c];
      if (adds && is_nan(sum))
        sum = without_zeros(one[1].first + (row * p.a.row_step),
                            one[2].first + ((column + c) * p.b.column_step));
      T& cell = first[c * p.out.column_step];
      cell = adds ? cell + sum : sum;
    }
  }

  [[gnu::noinline]] KOKKOS_FUNCTION T without_zeros(T const* row, T const* column) const {
    return gradient == Factor::left
               ? sum_without_zeros(row, p.a.column_step, column, p.b.row_step, p.inner)
               : sum_without_zeros(column, p.b.row_step, row, p.a.column_step, p.inner);
  }
};

template <class T>
void multiply_by_slabs(Context const& context, Products<T> p, std::optional<Factor> gradient) {
  using Kernel = SlabKernel<T>;
  if (std::abs(p.out.row_step) < std::abs(p.out.column_step)) {
    p.transpose();
    if (gradient) gradient = gradient == Factor::left ? Factor::right : Factor::left;
  }
  bool stores_quads =
      p.out.column_step == 1 && holds_packs<T, Kernel::quad>(p.out.first, p.out.row_step);
  for (int axis = 0; axis < p.batch.rank; ++axis)
    stores_quads =
        stores_quads && holds_packs<T, Kernel::quad>(p.out.first, p.batch.stride[axis][0]);
  Index const columns = ceil_div(p.columns, slab_side);
  Index const rows = ceil_div(p.rows, slab_side);
  launch_teams(context, "slabs",
               {.league_size = p.batch.size * rows * columns,
                .team_size = Kernel::most_threads,
                .scratch_bytes = Kernel::scratch_bytes},
               Kernel{p, Divisor(columns), Divisor(rows), stores_quads, gradient.has_value(),
                      gradient.value_or(Factor::left)});
}

template void multiply_by_slabs(Context const&, Products<float>, std::optional<Factor>);
template void multiply_by_slabs(Context const&, Products<double>, std::optional<Factor>);

} // namespace sporos::detail::expr
