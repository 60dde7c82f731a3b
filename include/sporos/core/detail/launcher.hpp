// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/as_argument.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/teams.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/function_ref.hpp>
#include <sporos/core/detail/sizer.hpp>
#include <sporos/core/detail/team_shape.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <utility>
#include <variant>

// Every kernel starts here, on the instance of a `Context` and under its label. Nothing here
// allocates, and in a rehearsal nothing is launched. A kernel of teams has
//
//     on_gpu, on_host                where it is compiled for
//     most_threads, least_resident   on a GPU, the compiler leaves registers for that many teams
//     operator()(team)               with team.rank(), size(), league_rank(), scratch(), barrier()

namespace sporos::detail {

using Gpu = Kokkos::DefaultExecutionSpace;

template <class Exec>
inline constexpr bool is_gpu = !can_access<Exec, Kokkos::HostSpace>;

inline constexpr bool has_gpu = is_gpu<Gpu>;

/// A team of a CPU is one thread.
struct HostTeam {
  Index number;
  std::byte* memory;

  KOKKOS_FORCEINLINE_FUNCTION static int rank() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static int size() { return 1; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index league_rank() const { return number; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::byte* scratch() const { return memory; }
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {}
};

void launch_on_host(Context const& context, char const* step, TeamShape const& shape,
                    FunctionRef<void(HostTeam)> kernel);

template <class Kernel>
KernelTraits kernel_traits([[maybe_unused]] Context const& context) {
  if constexpr (has_gpu && Kernel::on_gpu) {
    if (context.limits().is_gpu) return traits_on_gpu<Kernel>(std::get<Gpu>(context.instance()));
  }
  return {};
}

template <class Kernel>
void launch_teams(Context const& context, [[maybe_unused]] char const* step, TeamShape const& shape,
                  [[maybe_unused]] Kernel const& kernel) {
  if (context.is_rehearsing() || shape.league_size == 0) return;
  if constexpr (has_gpu && Kernel::on_gpu) {
    if (context.limits().is_gpu)
      launch_on_gpu(std::get<Gpu>(context.instance()), context.label(step), shape, kernel);
  }
  if constexpr (Kernel::on_host) {
    if (!context.limits().is_gpu)
      launch_on_host(context, step, shape, [&kernel](HostTeam team) { kernel(team); });
  }
}

/// Runs `task(0)` to `task(count - 1)` on the threads of a CPU.
void for_each_task(Context const& context, char const* step, int count,
                   FunctionRef<void(int)> task);

/// How many runs `for_each_run` cuts `count` items into. `cost` is in elements touched an item.
int run_count(DeviceLimits const& device, Index count, Index cost);

/// Cuts [0, count) into at most a run for each thread of a CPU.
void for_each_run(Context const& context, char const* step, Index count, Index cost,
                  FunctionRef<void(Index begin, Index end)> run);

/// Where part `part` of `parts` nearly equal ones of [0, count) begins.
KOKKOS_INLINE_FUNCTION Index part_begin(Index count, Index parts, Index part) {
  return (count / parts * part) + Kokkos::min(part, count % parts);
}

/// Calls `f(i)` for each i below `count`; neighbouring i are neighbouring lanes of a warp.
template <int Threads = gpu_team_size, int Resident = 0, class F>
void for_each_on_gpu(Context const& context, [[maybe_unused]] char const* step, Index count,
                     [[maybe_unused]] F const& f) {
  if (context.is_rehearsing() || count == 0) return;
  if constexpr (has_gpu) {
    Kokkos::RangePolicy<Gpu, Kokkos::IndexType<Index>, BoundsFor<Threads, Resident>> const policy(
        std::get<Gpu>(context.instance()), 0, count);
    Kokkos::parallel_for(context.label(step), Kokkos::Experimental::require(policy, as_argument),
                         f);
  }
}

/// The same on a space that the compiler knows, so that `f` is compiled for it alone.
template <class Exec, class F>
void for_each_on(Context const& context, char const* step, Index count, F const& f,
                 Index cost = 1) {
  if constexpr (is_gpu<Exec>) {
    for_each_on_gpu(context, step, count, f);
  } else {
    for_each_run(context, step, count, cost, [&f](Index begin, Index end) {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): no store can change a copy
      F const own = f;
      for (Index i = begin; i < end; ++i) own(i);
    });
  }
}

/// The same on a GPU or a CPU.
template <class F>
void for_each(Context const& context, char const* step, Index count, F const& f, Index cost = 1) {
  if (context.limits().is_gpu) return for_each_on_gpu(context, step, count, f);
  for_each_on<Kokkos::DefaultHostExecutionSpace>(context, step, count, f, cost);
}

/// Reduces `f(i, partial)` over the i below `count`, into a scalar or a Kokkos reducer. It fences,
/// and has no place in a rehearsal.
template <int Threads = 0, int Resident = 0, class Exec, class F, class Result>
void reduce_on(Exec const& exec, Context const& context, char const* step, Index count, F const& f,
               Result&& result) {
  Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>, BoundsFor<Threads, Resident>> const policy(
      exec, 0, count);
  Kokkos::parallel_reduce(context.label(step), Kokkos::Experimental::require(policy, as_argument),
                          f, std::forward<Result>(result));
}

/// The same for an `Index`, on a GPU or a CPU.
template <template <class...> class Reducer, class F>
Index reduce(Context const& context, char const* step, Index count, F const& f) {
  Index result = 0;
  std::visit(
      [&](auto const& exec) {
        reduce_on(exec, context, step, count, f, Reducer<Index, Kokkos::HostSpace>(result));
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
