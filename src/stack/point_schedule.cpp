// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "stack/job.hpp"
#include "stack/tuning.hpp"

#include <algorithm>
#include <bit>

namespace sporos::detail::stack {
namespace {

using Strides = std::array<PerAxis, stream_count>;

int bits_for(Index count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

/// The point axes as the coordinates lie in memory, except that one which stays on a member leads.
AxisOrder walking_order(Shape const& points, Strides const& strides, AxisSet among) {
  Array coords;
  coords.shape = points;
  coords.stride = strides[at_coords];
  AxisOrder order = memory_order(coords, among);
  int* const axes = order.axis.data();
  int* const steady = std::find_if(axes, axes + order.count, [&](int axis) {
    return strides[at_slot][axis] == 0 && points.extent[axis] >= tuning::interleaved_span;
  });
  if (steady != axes + order.count) std::rotate(axes, steady, steady + 1);
  return order;
}

/// Cuts the walked axis into jumps and steps. A warp's accesses are whole lines where the axis is
/// long enough, and a thread takes several points only if the device is full without that.
void size_for_gpu(PointSchedule& schedule, DeviceLimits const& device, Index points,
                  Index longest_jump) {
  Index const resident = Index{device.multiprocessors} * device.threads_per_multiprocessor;
  Index const steps =
      std::clamp<Index>((points << schedule.lane_bits) / resident, 1, tuning::gpu_steps);
  schedule.jump_bits = bits_for(std::min(schedule.length, longest_jump));
  while ((1 << (schedule.jump_bits + schedule.lane_bits)) > device.warp_size &&
         (steps << schedule.jump_bits) > schedule.length) {
    --schedule.jump_bits;
  }
  Index const jumps = ceil_div(schedule.length, Index{1} << schedule.jump_bits);
  schedule.steps = static_cast<int>(ceil_div(jumps, ceil_div(jumps, steps)));
  schedule.span_bits = schedule.jump_bits;
}

/// A member's points often form a grid. A thread that jumps by about one row of it finds its next
/// pixels in the cache.
Index likely_row(Index points) {
  return std::clamp<Index>(Index{1} << (bits_for(points) / 2),
                           gpu_team_size / tuning::interleaved_members, gpu_team_size);
}

Place times(Place place, Index factor) {
  for (int n = 0; n < stream_count; ++n) place[n] *= factor;
  return place;
}

/// For points that are stored with the members' axis fastest. A warp takes a few points of a few
/// members, so that it reads whole sectors, and a team more points of the same members.
void interleave(PointSchedule& schedule, Index members, Place const& member_stride) {
  schedule.span_bits = std::min(schedule.jump_bits, bits_for(tuning::interleaved_span));
  Index const span = Index{1} << schedule.span_bits;
  Index const spans = Index{1} << (schedule.jump_bits - schedule.span_bits);
  Index const group = tuning::interleaved_members;
  Index const together = members % group == 0 ? group : members;
  Index const near = std::min(spans, std::max<Index>(gpu_team_size / group / span, 1));
  schedule.rows.append(together, member_stride);
  schedule.rows.append(near, times(schedule.stride, span));
  schedule.rows.append(members / together, times(member_stride, together));
  schedule.rows.append(spans / near, times(schedule.stride, span * near));
}

} // namespace

PointSchedule schedule_points(DeviceLimits const& device, Shape const& points,
                              Strides const& strides, int channels, bool summed) {
  PointSchedule schedule;
  if (channels >= tuning::channels_for_lanes)
    schedule.lane_bits = bits_for(std::min(channels, device.warp_size));

  int const last = points.rank() - 1;
  AxisOrder const order = walking_order(points, strides, summed ? ~(1U << last) : all_axes);
  Grid<stream_count> const grid(points, order, strides);
  if (summed) {
    schedule.rows = grid;
    schedule.length = points.extent[last];
    schedule.steps = static_cast<int>(schedule.length);
    for (int n = 0; n < stream_count; ++n) schedule.stride[n] = schedule.jump[n] = strides[n][last];
    return schedule;
  }

  schedule.length = grid.extent[0].value();
  schedule.stride = grid.stride[0];
  schedule.stride[at_position] = 1;
  int axis = 1;
  if (!device.is_gpu) {
    schedule.steps = static_cast<int>(std::min<Index>(schedule.length, tuning::cpu_steps));
  } else if (grid.rank == 1 || grid.rank > max_axes - 2 ||
             grid.stride[1][at_coords] >= grid.stride[0][at_coords]) {
    size_for_gpu(schedule, device, grid.size,
                 std::min<Index>(likely_row(schedule.length), gpu_team_size >> schedule.lane_bits));
  } else {
    bool const groups = grid.extent[1].value() % tuning::interleaved_members == 0;
    size_for_gpu(schedule, device, grid.size,
                 groups ? likely_row(schedule.length) : tuning::interleaved_span);
    interleave(schedule, grid.extent[1].value(), grid.stride[axis++]);
  }
  schedule.jump = times(schedule.stride, Index{1} << schedule.jump_bits);
  Place const chunk = times(schedule.jump, schedule.steps);
  schedule.rows.append(ceil_div(schedule.length, chunk[at_position]), chunk);
  for (; axis < grid.rank; ++axis)
    schedule.rows.append(grid.extent[axis].value(), grid.stride[axis]);
  return schedule;
}

} // namespace sporos::detail::stack
