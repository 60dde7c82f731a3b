// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>
#include <sporos/core/team_launch.hpp>

#include "core/function_ref.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <variant>

// Launches on whichever execution space a `Context` holds. None of these fences or allocates, and
// in a rehearsal they do nothing.

namespace sporos::detail {

using Gpu = Kokkos::DefaultExecutionSpace;
inline constexpr bool has_gpu = !can_access<Gpu, Kokkos::HostSpace>;

inline constexpr int gpu_team_size = 256;

/// Runs `task(0)` to `task(count - 1)` on the threads of a CPU.
void for_each_task(Context const& context, char const* step, int count,
                   FunctionRef<void(int)> task);

/// Cuts [0, count) into a run for each thread of a CPU. `cost` is in elements touched an item.
void for_each_run(Context const& context, char const* step, Index count, Index cost,
                  FunctionRef<void(Index begin, Index end)> run);

/// Where part `part` of `parts` nearly equal ones of [0, count) begins.
KOKKOS_INLINE_FUNCTION Index part_begin(Index count, Index parts, Index part) {
  return (count / parts * part) + Kokkos::min(part, count % parts);
}

/// Calls `f(i)` for each i below `count`; neighbouring i are neighbouring lanes of a warp.
template <class Bounds = Kokkos::LaunchBounds<gpu_team_size>, class F>
void for_each_on_gpu(Context const& context, char const* step, Index count, F const& f) {
  if constexpr (has_gpu) {
    if (context.is_rehearsing()) return;
    Kokkos::RangePolicy<Gpu, Kokkos::IndexType<Index>, Bounds> const policy(
        std::get<Gpu>(context.instance()), 0, count);
    Kokkos::parallel_for(context.label(step), Kokkos::Experimental::require(policy, as_argument),
                         f);
  }
}

template <class F>
void for_each(Context const& context, char const* step, Index count, F const& f, Index cost = 1) {
  if (context.limits().is_gpu) {
    for_each_on_gpu(context, step, count, f);
    return;
  }
  for_each_run(context, step, count, cost, [&f](Index begin, Index end) {
    F const own = f; // tells the compiler that no store changes it
    for (Index i = begin; i < end; ++i) own(i);
  });
}

inline int team_size(DeviceLimits const& device) {
  return device.is_gpu ? gpu_team_size : 1;
}

/// The most scratch with which `resident` teams of `for_each_team` share a multiprocessor. Kokkos
/// adds a `double` for each thread and a few more to each team's, for its own reductions.
inline Index resident_team_scratch(DeviceLimits const& device, int resident) {
  if (!device.is_gpu) return device.scratch_per_team;
  constexpr Index kept = (gpu_team_size + 8) * sizeof(double);
  return std::clamp<Index>(scratch_share(device, resident) - kept, 0, device.scratch_per_team);
}

/// True once for each GPU instance. Until a team launch has had level-1 scratch there, Kokkos makes
/// an allocation of no bytes for every one.
bool is_first_team_launch(Context const& context);

/// Calls `f(team)` for teams of `team_size`. The compiler leaves registers for `Resident` of them,
/// and Kokkos refuses the launch if they ask for more than `resident_team_scratch`.
template <int Resident = 1, class F>
void for_each_team(Context const& context, char const* step, Index teams, Index scratch_bytes,
                   F const& f) {
  if (context.is_rehearsing()) return;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<gpu_team_size, Resident>> policy(
            exec, static_cast<int>(teams), team_size(context.limits()));
        policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes));
        if (is_first_team_launch(context)) policy.set_scratch_size(1, Kokkos::PerTeam(8));
        Kokkos::parallel_for(context.label(step),
                             Kokkos::Experimental::require(policy, as_argument), f);
      },
      context.instance());
}

/// Reduces `f(i, partial)` over the i below `count`. It returns a scalar, so it does fence,
/// and has no place in a rehearsal.
template <template <class...> class Reducer, class F>
Index reduce(Context const& context, char const* step, Index count, F const& f) {
  Index result = 0;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>> const policy(exec, 0, count);
        Kokkos::parallel_reduce(context.label(step),
                                Kokkos::Experimental::require(policy, as_argument), f,
                                Reducer<Index, Kokkos::HostSpace>(result));
      },
      context.instance());
  return result;
}

/// Runs the prefix sum `f(i, partial, is_final)` over the i below `count`.
template <class F>
void scan(Context const& context, char const* step, Index count, F const& f) {
  if (context.is_rehearsing()) return;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>> const policy(exec, 0, count);
        Kokkos::parallel_scan(context.label(step),
                              Kokkos::Experimental::require(policy, as_argument), f);
      },
      context.instance());
}

} // namespace sporos::detail
