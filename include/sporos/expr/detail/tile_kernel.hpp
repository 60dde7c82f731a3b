// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/async_copy.hpp>
#include <sporos/expr/detail/evaluate.hpp>
#include <sporos/expr/detail/tiling.hpp>

#include <concepts>
#include <cstddef>

// A batch of small products, fused with the elementwise nodes around it. A team copies the operands
// of a tile to scratch, multiplies them there, and evaluates the rest on the way out.
// Its variables are the column, the row, the matrix within the tile, the tile, and any other
// batches.

namespace sporos::detail::expr {

/// A part of the scratch. As a reader it takes its entries late, once the products are there.
template <class T, int L>
struct Staged {
  using value_type = T;
  static constexpr bool has_gradient = false;

  template <int N>
  struct State {
    T* first;
    int step;
  };

  Affine<L> offset;

  static Staged of(Tiling::Part const& part) {
    return {{part.first, {1, part.row_step, part.matrix_step}}};
  }

  template <int N>
  SPOROS_INLINE void fetch(State<N>& state, Place<L, N> const& place) const {
    auto at = static_cast<int>(offset.base);
    SPOROS_UNROLL
    for (int v = 0; v < 3; ++v)
      at += static_cast<int>(offset.step[v]) * static_cast<int>(place.at[v]);
    state = {static_cast<T*>(place.scratch) + at,
             static_cast<int>(offset.step[0]) * static_cast<int>(place.spacing)};
  }

  template <int N>
  SPOROS_INLINE T value(State<N> const& state, int i) const {
    return state.first[i * state.step];
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return true; }
  void collect(Forms& forms) { forms.add(static_cast<T const*>(nullptr), offset); }
};

/// Brings an operand to scratch.
template <class T, class Reader, int L>
struct Stage {
  Reader from;
  Staged<T, L> to;
  Boxes boxes;

  template <int N>
  SPOROS_INLINE void operator()(Place<L, N> const& tile, bool is_last, int rank, int size) const {
    Box const& box = boxes.of[is_last ? 1 : 0];
    for (int item = rank; item < box.items; item += size) {
      Place<L, N> const place = box.place(tile, item);
      StateOf<N, Staged<T, L>> cells{};
      to.fetch(cells, place);
      if constexpr (std::same_as<Reader, Load<T, L>> && N <= widest_gpu_pack) {
        Index const first = from.offset(place);
        if (cells.step == 1 && is_pack(from.offset, place)) {
          copy_async(reinterpret_cast<Pack<T, N>*>(cells.first), from.data + first);
          continue;
        }
        for_each_live<N>(place.live, [&](int i) {
          copy_async(reinterpret_cast<Pack<T, 1>*>(cells.first + (i * cells.step)),
                     from.data + from.offset.entry(place, first, i));
        });
      } else {
        StateOf<N, Reader> state{};
        from.fetch(state, place);
        if constexpr (N > widest_gpu_pack) {
          Store<T, L>{static_cast<T*>(place.scratch), to.offset}.put(
              place, [&](int i) { return from.value(state, i); });
        } else {
          for_each_live<N>(place.live, [&](int i) {
            cells.first[i * cells.step] = convert<T>(from.value(state, i));
          });
        }
      }
    }
  }
};

template <class T, class A, class B, class Out, class Reader, int L, int N>
struct ProductKernel {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  static constexpr int most_threads = resident_tile_threads; ///< in one team or in several
  static constexpr int least_resident = 1;
  static constexpr bool is_alone = N > widest_gpu_pack;
  static constexpr int packs = is_alone ? 1 : tile_packs;

  Tiling tiling;
  Loop tiles;
  Stage<T, A, L> a;
  Stage<T, B, L> b;
  Store<Out, L> out;
  Reader reader;
  Boxes results;

  [[nodiscard]] SPOROS_INLINE int team_size() const { return is_alone ? 1 : tiling.threads; }

  template <class Team>
  SPOROS_INLINE void operator()(Team const& team) const {
    int const threads = team_size();
    auto const which = tiles.place<L - 3, 1>(team.league_rank());
    bool const is_last = which.at[0] == tiling.tiles - 1;
    Place<L, N> tile;
    tile.scratch = team.scratch();
    tile.is_narrow = !is_alone;
    SPOROS_UNROLL
    for (int v = 3; v < L; ++v) tile.at[v] = which.at[v - 3];
    a(tile, is_last, team.rank(), threads);
    b(tile, is_last, team.rank(), threads);

    // The first loads of the other operands are in flight together with those copies.
    Box const& box = results.of[is_last ? 1 : 0];
    SPOROS_NO_UNROLL
    for (int first = 0; first < box.items; first += packs * threads) {
      StateOf<N, Reader> states[packs] = {};
      SPOROS_UNROLL
      for (int p = 0; p < packs; ++p)
        reader.fetch(states[p], box.place(tile, first + (p * threads) + team.rank()));
      if (first == 0) {
        wait_for_copies();
        team.barrier();
        multiply(static_cast<T*>(tile.scratch), tiling.matrices[is_last ? 1 : 0], team.rank());
        team.barrier();
      }
      SPOROS_UNROLL
      for (int p = 0; p < packs; ++p) {
        out.put(box.place(tile, first + (p * threads) + team.rank()),
                [&](int i) { return reader.value(states[p], i); });
      }
    }
  }

  SPOROS_INLINE void multiply(T* scratch, int matrices, int rank) const {
    if constexpr (is_alone && requires { multiply_on_cpu(tiling, scratch, matrices); }) {
      KOKKOS_IF_ON_HOST((multiply_on_cpu(tiling, scratch, matrices);))
    } else {
      multiply_in_blocks(scratch, matrices, rank);
    }
  }

  SPOROS_INLINE void multiply_in_blocks(T* scratch, int matrices, int rank) const {
    int const row_hop = tiling.row_groups.value();
    int const column_hop = tiling.column_groups.value();
    for (int block = rank; block < matrices * row_hop * column_hop; block += team_size()) {
      int matrix = block;
      int const j = tiling.column_groups.split(matrix);
      int const i = tiling.row_groups.split(matrix);
      auto const in = [&](Tiling::Part const& part) {
        return Matrices<T, int>{scratch + part.first + (matrix * part.matrix_step), part.row_step,
                                1};
      };
      multiply_block(in(tiling.product), in(tiling.a), in(tiling.b), tiling.rows, tiling.columns,
                     tiling.inner, i, row_hop, j, column_hop);
    }
  }
};

/// A thread of a CPU as a team.
struct LoneTeam {
  Index tile;
  void* memory;

  [[nodiscard]] SPOROS_INLINE static int rank() { return 0; }
  [[nodiscard]] SPOROS_INLINE Index league_rank() const { return tile; }
  [[nodiscard]] SPOROS_INLINE void* scratch() const { return memory; }
  SPOROS_INLINE static void barrier() {}
};

template <class T, class Kernel>
SPOROS_FLATTEN void tiles_on_cpu(Kernel const& shared, Index begin, Index end) {
  Kernel const kernel = shared;
  T scratch[tile_bytes / sizeof(T)];
  for (Index tile = begin; tile < end; ++tile) kernel(LoneTeam{tile, scratch});
}

/// Reads the one product of an expression from scratch.
template <class Exec>
struct FromTile : Once<Exec> {
  Tiling::Part product;

  template <class Node, int Rank, int L>
  auto fold(Node const& node, AxisMap<Rank, L> const& frame) {
    if constexpr (is_a<Node, Product>) {
      return Staged<typename Node::value_type, L>::of(product);
    } else {
      return this->below().fold(node, frame);
    }
  }
};

/// Evaluates `node`, whose one product has the shape of `out`. False if that is too large.
template <class Exec, class Out, int Rank, class Node, class A, class B>
bool compute_in_tiles(Exec const& exec, Context& context, Strided<Out, Rank> const& out,
                      Node const& node, Product<A, B> const& product) {
  using T = typename Product<A, B>::value_type;
  constexpr int variables = (Rank > 3 ? Rank : 3) + 1;
  constexpr int pack = pack_size<Exec, T>;
  Index const rows = out.extent[Rank - 2];
  Index const columns = out.extent[Rank - 1];
  Index const inner = product.inner_extent();
  constexpr int batch = Rank > 2 ? Rank - 3 : 0;
  auto const tiling = tiling_for(context.limits(), Rank > 2 ? out.extent[batch] : 1,
                                 out.stride[batch], rows, columns, inner, sizeof(T));
  if (!tiling) return false;

  AxisMap<Rank, variables> frame;
  Loop tiles;
  tiles.extent[0] = Divisor(tiles.items = tiles.length = tiling->tiles);
  for (int r = 0; r < Rank; ++r) {
    int const from_end = Rank - 1 - r;
    frame.axis[r].step[from_end > 2 ? from_end + 1 : from_end] = 1;
    if (from_end == 2) frame.axis[r].step[3] = tiling->matrices[0];
    if (from_end > 2) tiles.extent[from_end - 2] = Divisor(out.extent[r]);
    if (from_end > 2) tiles.items *= out.extent[r];
  }

  FromTile<Exec> binder{{exec, context}, tiling->product};
  auto const stage = [&]<class E>(E const& operand, Tiling::Part const& part) {
    auto reader = operand.bind(frame.template part<rank_of<E>>(), binder.below());
    return Stage<T, decltype(reader), variables>{reader, Staged<T, variables>::of(part), {}};
  };
  auto a = stage(product.a, tiling->a);
  auto b = stage(product.b, tiling->b);
  auto reader = node.bind(frame.template part<rank_of<Node>>(), binder);
  ProductKernel<T, decltype(a.from), decltype(b.from), Out, decltype(reader), variables, pack>
      kernel{*tiling, tiles, a, b, out.writer(frame), reader, {}};
  auto const arranged = [&](Boxes& boxes, auto& from, auto& to, Index height, Index width) {
    Forms forms;
    from.collect(forms);
    to.collect(forms);
    auto const found = arrange_tile(context.limits(), forms, *tiling, tiles, height, width, pack);
    if (found) boxes = *found;
    return found.has_value();
  };
  if (!arranged(kernel.a.boxes, kernel.a.from, kernel.a.to, rows, inner) ||
      !arranged(kernel.b.boxes, kernel.b.from, kernel.b.to, inner, columns) ||
      !arranged(kernel.results, kernel.reader, kernel.out, rows, columns)) {
    return false;
  }

  if constexpr (is_gpu<Exec>) {
    launch_teams(context, "tiles",
                 {.league_size = tiles.items,
                  .team_size = tiling->threads,
                  .scratch_bytes = Index{tiling->elements} * Index{sizeof(T)}},
                 kernel);
  } else {
    for_each_run(context, "tiles", tiles.items, tiling->elements,
                 [&](Index begin, Index end) { tiles_on_cpu<T>(kernel, begin, end); });
  }
  return true;
}

} // namespace sporos::detail::expr
