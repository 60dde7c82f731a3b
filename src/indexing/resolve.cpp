// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/resolve.hpp"

#include <sporos/core/backend/pack.hpp>

#include "core/scalars.hpp"
#include <sporos/core/detail/index_reader.hpp>
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {
namespace {

/// A thread resolves `updates_per_load` consecutive updates.
struct Resolve {
  static constexpr int n = updates_per_load;

  struct Term {
    IndexReader index;
    bool direct; ///< whether `index` can read them; if not, `entries` and `grid` do
    Scalars entries;
    Grid<1> grid;
    Index weight;
  };

  Term terms[max_rank];
  int count = 0;
  Grid<1> walked; ///< what the row axes that are not indexed add
  void* out = nullptr;
  bool wide = false;
  Index skipped = 0;

  KOKKOS_FUNCTION void operator()(Index item) const {
    Index const k = item * n;
    Index row[n];
    offsets(walked, k, row);
    for (int t = 0; t < count; ++t) {
      Index position[n];
      positions(terms[t], k, position);
      SPOROS_UNROLL
      for (int j = 0; j < n; ++j) {
        row[j] = (row[j] | position[j]) < 0 ? -1 : row[j] + (position[j] * terms[t].weight);
      }
    }
    wide ? store<std::int64_t>(k, row) : store<std::uint32_t>(k, row);
  }

  /// Past the end, the last update stands in.
  KOKKOS_FORCEINLINE_FUNCTION static void offsets(Grid<1> const& grid, Index k,
                                                  Index (&offset)[n]) {
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) offset[j] = Kokkos::min(k + j, grid.size - 1);
    if (grid.extent[0].value() % n != 0) {
      grid.map_all(offset);
      return;
    }
    Index const first = grid(k)[0];
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) offset[j] = first + (j * grid.stride[0][0]);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void positions(Term const& term, Index k,
                                                    Index (&position)[n]) {
    if (term.direct) {
      term.index.load_rows(k, 1, position);
      return;
    }
    offsets(term.grid, k, position);
    SPOROS_UNROLL
    for (Index& entry : position) entry = term.entries.integer(entry) & term.index.mask;
    SPOROS_UNROLL
    for (Index& entry : position) entry = term.index.rule(entry);
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION void store(Index k, Index const (&row)[n]) const {
    Pack<Word, n> pack;
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) pack.entry[j] = static_cast<Word>(row[j] < 0 ? skipped : row[j]);
    Word* const to = static_cast<Word*>(out) + k;
    if (k + n <= walked.size) {
      *reinterpret_cast<Pack<Word, n>*>(to) = pack;
      return;
    }
    SPOROS_UNROLL
    for (int j = 0; j < n; ++j) {
      if (k + j < walked.size) to[j] = pack.entry[j];
    }
  }
};

} // namespace

void resolve_rows(Context const& context, Array const& rows, Shape const& table,
                  IndexMap const& map, PerAxis const& weights, Index skipped) {
  AxisOrder const order = memory_order(rows, map.update_dims);
  Resolve kernel;
  kernel.walked = Grid<1>(map.shape, order, {map.strides_by_dim(weights)});
  kernel.out = rows.data;
  kernel.wide = size_of(rows.type) == 8;
  kernel.skipped = skipped;
  for (int axis = 0; axis < map.axis_count; ++axis) {
    auto const& [dim, indices, origin, mask] = map.axes[axis];
    if (!indices) continue;
    AxisRule const rule(table.extent[axis], origin, map.bounds, indices.type);
    Grid<1> const grid(map.shape, order, {indices.stride});
    kernel.terms[kernel.count++] = {
        IndexReader(indices.data, indices.type, grid.size, grid.stride[0][0], rule, mask),
        grid.rank == 1 && IndexReader::can_read(indices.type, rule), Scalars(indices), grid,
        weights[axis]};
  }
  for_each(context, "resolve_rows", ceil_div(kernel.walked.size, Resolve::n), kernel, Resolve::n);
}

} // namespace sporos::detail
