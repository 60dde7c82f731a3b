// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/transpose.hpp"

#include "core/grid.hpp"
#include "core/scalars.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sporos::detail {
namespace {

/// `to` is packed along x, and `from` along y. A team moves one tile, whose sides are powers of 2.
template <class T>
struct Transpose {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = true;
  static constexpr int most_threads = gpu_team_size;
  static constexpr int least_resident = 1;
  static constexpr int tile_bits = sizeof(T) > 4 ? 11 : 12;
  static constexpr int tile_size = 1 << tile_bits;
  static constexpr int least_side = 4;
  static constexpr Index scratch_bytes = (tile_size + (tile_size / least_side)) * sizeof(T);

  T* to;
  T const* from;
  Index extent_x, extent_y;
  Index to_stride_y, from_stride_x;
  int x_bits;
  Divisor tiles_x;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    constexpr int batch = 8; // loads that a thread has in flight
    auto* const tile = reinterpret_cast<T*>(team.scratch());
    int const y_bits = tile_bits - x_bits;
    int const pitch = (1 << x_bits) + 1; // odd, so that a column meets every bank
    Index const tile_y = tiles_x.quotient(team.league_rank());
    Index const x0 = (team.league_rank() - (tile_y * tiles_x.value())) << x_bits;
    Index const y0 = tile_y << y_bits;
    int const x_end = static_cast<int>(Kokkos::min<Index>(extent_x - x0, Index{tile_size}));
    int const y_end = static_cast<int>(Kokkos::min<Index>(extent_y - y0, Index{tile_size}));
    T const* const in = from + (x0 * from_stride_x) + y0;
    T* const out = to + (y0 * to_stride_y) + x0;

    for (int first = team.rank(); first < tile_size; first += batch * team.size()) {
      T loaded[batch];
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) {
        int const i = first + (j * team.size());
        int const x = i >> y_bits;
        int const y = i & ((1 << y_bits) - 1);
        loaded[j] = x < x_end && y < y_end ? in[(x * from_stride_x) + y] : T{};
      }
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) {
        int const i = first + (j * team.size());
        tile[((i & ((1 << y_bits) - 1)) * pitch) + (i >> y_bits)] = loaded[j];
      }
    }
    team.barrier();
    for (int i = team.rank(); i < tile_size; i += team.size()) {
      int const x = i & ((1 << x_bits) - 1);
      int const y = i >> x_bits;
      if (x < x_end && y < y_end) out[(y * to_stride_y) + x] = tile[(y * pitch) + x];
    }
  }
};

int bits_to_cover(Index extent) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(extent - 1)));
}

template <class T>
bool transpose(Context const& context, Array const& to, Array const& from, Grid<2> const& grid) {
  using Kernel = Transpose<T>;
  Index const extent_x = grid.extent[0].value();
  Index const extent_y = grid.extent[1].value();
  if (std::min(extent_x, extent_y) < Kernel::least_side) return false;
  constexpr int half = Kernel::tile_bits / 2;
  int const x_bits = extent_x <= extent_y
                         ? std::min(half, bits_to_cover(extent_x))
                         : Kernel::tile_bits - std::min(half, bits_to_cover(extent_y));
  Index const tiles_x = ceil_div(extent_x, Index{1} << x_bits);
  Index const tiles_y = ceil_div(extent_y, Kernel::tile_size >> x_bits);
  launch_teams(context, "transpose",
               {.league_size = tiles_x * tiles_y,
                .team_size = team_size(context.limits()),
                .scratch_bytes = Kernel::scratch_bytes},
               Kernel{to.as<T>(), from.as<T>(), extent_x, extent_y, grid.stride[1][0],
                      grid.stride[0][1], x_bits, Divisor(tiles_x)});
  return true;
}

} // namespace

bool try_transpose(Context const& context, Array const& to, Array const& from) {
  Grid<2> const grid(to.shape, memory_order(to), {to.stride, from.broadcast(to.shape).stride});
  if (grid.rank != 2 || grid.stride[0][0] != 1 || grid.stride[1][1] != 1) return false;
  switch (size_of(to.type)) {
  case 2: return transpose<std::uint16_t>(context, to, from, grid);
  case 4: return transpose<std::uint32_t>(context, to, from, grid);
  case 8: return transpose<std::uint64_t>(context, to, from, grid);
  default: return false;
  }
}

} // namespace sporos::detail
