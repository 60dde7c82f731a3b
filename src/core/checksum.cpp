// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/checksum.hpp"

#include <sporos/core/backend/converged.hpp>
#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/launcher.hpp>

#include "core/elementwise.hpp"

#include <algorithm>

namespace sporos::detail {

/// The loads that a GPU's thread has in flight.
constexpr int checksum_loads = 8;

/// The teams on each multiprocessor. At 48 registers a thread, that many are all resident.
constexpr int checksum_teams = 4;

/// `T` has the size of a number.
template <class T>
struct AddHashes {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  static constexpr int most_threads = gpu_team_size;
  static constexpr int least_resident = 0;
  static constexpr int loads = checksum_loads;

  Grid<1> grid;
  T const* in;
  T* out; ///< may be null
  std::uint64_t address;
  std::uint64_t* sum;
  Index teams;

  /// The product of the halves keeps changes of several entries from cancelling.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t hash(T bits, Index offset) const {
    std::uint64_t x = bits + ((address + (offset * sizeof(T))) * 0x9E3779B97F4A7C15U);
    x = (x ^ (x >> 32U)) * 0xD6E8FEB86659FD93U;
    return x + ((x >> 32U) * (x & 0xFFFFFFFFU));
  }

  /// A team adds once, since additions to one address queue up.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    constexpr Index tile = Index{loads} * gpu_team_size;
    bool const is_run = grid.rank == 1 && grid.stride[0][0] == 1;
    std::uint64_t total = 0;
    for (Index first = team.league_rank() * tile; first < grid.size; first += teams * tile) {
      total += is_run && first + tile <= grid.size ? take_some<true>(first + team.rank())
                                                   : take_some<false>(first + team.rank());
    }
    auto* const of_warps = reinterpret_cast<std::uint64_t*>(team.scratch());
    total = warp::sum(total);
    if (warp::lane() == 0) of_warps[team.rank() / warp::size] = total;
    team.barrier();
    if (team.rank() > 0) return;
    for (int other = 1; other < gpu_team_size / warp::size; ++other) total += of_warps[other];
    DeviceAtomics::add(sum, total);
  }

  /// A thread's entries of one tile. Those of a whole tile of a run need no bounds and no strides.
  template <bool IsWholeRun>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t take_some(Index first) const {
    Index offsets[loads];
    T bits[loads];
    SPOROS_UNROLL
    for (int i = 0; i < loads; ++i) {
      offsets[i] = first + (Index{i} * gpu_team_size);
      if constexpr (!IsWholeRun) offsets[i] = Kokkos::min(offsets[i], grid.size - 1);
    }
    if constexpr (!IsWholeRun) grid.map_all(offsets);
    SPOROS_UNROLL
    for (int i = 0; i < loads; ++i) bits[i] = in[offsets[i]];
    std::uint64_t total = 0;
    SPOROS_UNROLL
    for (int i = 0; i < loads; ++i) {
      if (IsWholeRun || first + (Index{i} * gpu_team_size) < grid.size)
        total += take(bits[i], offsets[i]);
    }
    return total;
  }

  void add_run(Index begin, Index end) const {
    AddHashes const own = *this; // no store can change a copy
    Index const step = grid.stride[0][0];
    std::uint64_t total = 0;
    grid.for_each_stretch(begin, end, [&](Offsets<1> first, Index count) {
      for (Index i = 0, at = first[0]; i < count; ++i, at += step)
        total += own.take(own.in[at], at);
    });
    DeviceAtomics::add(sum, total);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t take(T bits, Index offset) const {
    if (out != nullptr) out[offset] = bits;
    return hash(bits, offset);
  }
};

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel adds to `sum`
void add_checksum(Context const& context, std::uint64_t* sum, Array const& model, void const* in,
                  void* out) {
  Array const array = model.as_reals();
  AxisSet repeated = 0; // an entry counts once, however it is broadcast
  for (int axis = 0; axis < array.shape.axes; ++axis)
    repeated |= array.stride[axis] == 0 ? 1U << axis : 0;
  Grid<1> const grid(array.shape, memory_order(array, ~repeated), {array.stride});
  DeviceLimits const& device = context.limits();
  Index const teams = std::min(ceil_div(grid.size, Index{gpu_team_size} * checksum_loads),
                               Index{device.multiprocessors} * checksum_teams);
  TeamShape const shape{.league_size = teams,
                        .team_size = gpu_team_size,
                        .scratch_bytes = gpu_team_size * Index{sizeof(std::uint64_t)}};
  with_size(size_of(array.type), [&]<class T>(T) {
    if constexpr (std::integral<T>) {
      AddHashes<T> const kernel{grid,
                                static_cast<T const*>(in),
                                static_cast<T*>(out),
                                reinterpret_cast<std::uintptr_t>(array.data),
                                sum,
                                teams};
      if (device.is_gpu) return launch_teams(context, "checksum", shape, kernel);
      for_each_run(context, "checksum", grid.size, 1,
                   [&](Index begin, Index end) { kernel.add_run(begin, end); });
    }
  });
}

} // namespace sporos::detail
