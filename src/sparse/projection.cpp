// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "sparse/projection.hpp"

#include "sparse/projection_kernel.hpp"

#include <algorithm>
#include <type_traits>

namespace sporos::detail::sparse {
namespace {

constexpr int warp_team = warp::least_team;

template <class Kernel>
Index projection_scratch(int size) {
  return Kernel::numbers_for(size) * Index{sizeof(double)};
}

template <class Kernel>
bool fits_scratch(DeviceLimits const& device, int size) {
  return projection_scratch<Kernel>(size) + scratch_padding <=
         (device.is_gpu ? device.scratch_limit() : host_scratch_bytes);
}

/// Calls `use(kernel)` with the first that has `rows` rows, for matrices that are stored with
/// `size`.
template <class Kernel, class... Larger, class Use>
void with_first_of(DeviceLimits const& device, int rows, int size, Use const& use) {
  if constexpr (sizeof...(Larger) > 0) {
    if (rows > Kernel::rows || !fits_scratch<Kernel>(device, size))
      return with_first_of<Larger...>(device, rows, size, use);
  }
  use(std::type_identity<Kernel>{});
}

/// A GPU's thread has registers for about 100 numbers.
template <class Use>
void with_projection(DeviceLimits const& device, int rows, int size, Use const& use) {
  if (!device.is_gpu) {
    with_first_of<Project<9, 1, 1>, Project<0, 1, 1>>(device, rows, size, use);
  } else if constexpr (warp::has_lanes) {
    with_first_of<Project<6, 1, warp_team>, Project<9, 1, warp_team>, Project<12, 2, warp_team>,
                  Project<21, 8, warp_team>, Project<0, 32, warp_team>>(device, rows, size, use);
  } else {
    with_first_of<Project<6, 1, warp_team>, Project<9, 1, warp_team>, Project<0, 1, warp_team>>(
        device, rows, size, use);
  }
}

int rows_for(DeviceLimits const& device, int rows, int size) {
  int found = 0;
  with_projection(device, rows, size,
                  [&]<class Kernel>(std::type_identity<Kernel>) { found = Kernel::rows; });
  return found;
}

/// A warp takes one tile of terms, since short teams end together. It takes more where it works in
/// memory, or `skims` for the few terms that are left.
template <class Kernel>
TeamShape projection_shape(DeviceLimits const& device, int size, Index terms, bool skims) {
  Index const tiles = ceil_div(terms, Kernel::at_once);
  Index const each = projection_scratch<Kernel>(size);
  bool const fits = fits_scratch<Kernel>(device, size);
  if (!device.is_gpu)
    return {std::min<Index>(tiles, device.multiprocessors), 1, 1, fits ? each : 0};
  if (!fits) return {std::min(tiles, Index{4} * device.multiprocessors), warp_team};
  Index const warps =
      std::min<Index>((device.scratch_limit() - scratch_padding) / each, most_projecting_warps);
  Index const most_teams = Index{device.multiprocessors} * (skims ? 8 : 1024) / warps;
  return {std::min(ceil_div(tiles, warps), most_teams), static_cast<int>(warp_team * warps), 1,
          each * warps};
}

Index warps_in(TeamShape const& shape) {
  return shape.league_size * ceil_div(shape.team_size, warp_team);
}

} // namespace

ProjectionMemory take_projection_memory(Context& context, Cells const& cells, Index terms) {
  DeviceLimits const& device = context.limits();
  int const size = cells.corners * cells.block;
  ProjectionMemory memory{.is_left = context.take<bool>(terms)};
  with_projection(device, size, size, [&]<class Kernel>(std::type_identity<Kernel>) {
    TeamShape const shape = projection_shape<Kernel>(device, size, terms, false);
    if (shape.scratch_bytes == 0)
      memory.work = context.take<double>(warps_in(shape) * Kernel::numbers_for(size));
  });
  return memory;
}

void project(Context const& context, Cells const& cells, Array const& hessians, Index terms,
             ProjectionMemory const& memory) {
  DeviceLimits const& device = context.limits();
  int const size = cells.corners * cells.block;
  auto const corners = CornerShape::of(cells.corners, cells.block);
  // Most terms lose their translations. If that lets a smaller kernel serve, it goes first.
  int const fewer = corners.rest();
  bool const goes_twice =
      fewer > 0 && rows_for(device, fewer, size) != rows_for(device, size, size);
  auto const launch = [&](int rows) {
    with_projection(device, rows, size, [&]<class Kernel>(std::type_identity<Kernel>) {
      bool const skims = goes_twice && rows == size;
      TeamShape const shape = projection_shape<Kernel>(device, size, terms, skims);
      kernel_traits<Kernel>(context);
      launch_teams(context, "project", shape,
                   Kernel{{.hessians = hessians.data,
                           .is_float = hessians.type == Type::float32,
                           .size = size,
                           .corners = corners,
                           .terms = terms,
                           .warps = warps_in(shape),
                           .work = shape.scratch_bytes == 0 ? memory.work : nullptr,
                           .is_left = memory.is_left,
                           .writes_left = rows < size,
                           .reads_left = skims}});
    });
  };
  if (goes_twice) launch(fewer);
  launch(size);
}

} // namespace sporos::detail::sparse
