// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/detail/launcher.hpp>

#include "core/messages.hpp"

#include <algorithm>
#include <exception>
#include <mutex>

namespace sporos::detail {
namespace {

/// Fewer elements than this are done sooner than another thread is woken.
constexpr Index least_run_cost = 8192;

} // namespace

void for_each_task(Context const& context, char const* step, int count,
                   FunctionRef<void(int)> task) {
  if (context.is_rehearsing()) return;
#ifndef KOKKOS_ENABLE_HPX // whose kernels may still be running
  // Waking the other threads takes longer than a small call. A tool should still see the kernel.
  if (count == 1 && !Kokkos::Tools::profileLibraryLoaded()) {
    task(0);
    return;
  }
#endif
  // An exception that leaves a thread would end the program.
  std::exception_ptr thrown;
  std::once_flag first;
  auto const guarded = [&](int number) {
    try {
      task(number);
    } catch (...) {
      std::call_once(first, [&] { thrown = std::current_exception(); });
    }
  };
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        if constexpr (can_access<Exec, Kokkos::HostSpace>) {
          Kokkos::parallel_for(context.label(step), Kokkos::RangePolicy<Exec>(exec, 0, count),
                               FunctionRef<void(int)>(guarded));
        }
      },
      context.instance());
  if (thrown) std::rethrow_exception(thrown);
}

void launch_on_host(Context const& context, char const* step, TeamShape const& shape,
                    FunctionRef<void(HostTeam)> kernel) {
  // A team policy would allocate its scratch, and not recover if that failed.
  if (shape.scratch_bytes > host_scratch_bytes)
    fail<LimitError>(context.function(), "a team asks for ", shape.scratch_bytes,
                     " bytes of scratch");
  Index const threads = std::min<Index>(shape.league_size, context.limits().multiprocessors);
  for_each_task(context, step, static_cast<int>(threads), [&](int thread) {
    alignas(64) std::byte scratch[host_scratch_bytes];
    Index const end = part_begin(shape.league_size, threads, thread + 1);
    for (Index team = part_begin(shape.league_size, threads, thread); team < end; ++team)
      kernel(HostTeam{team, scratch});
  });
}

int run_count(DeviceLimits const& device, Index count, Index cost) {
  return static_cast<int>(std::clamp<Index>(count * cost / least_run_cost, 1,
                                            std::clamp<Index>(count, 1, device.multiprocessors)));
}

void for_each_run(Context const& context, char const* step, Index count, Index cost,
                  FunctionRef<void(Index, Index)> run) {
  if (count == 0) return;
  int const runs = run_count(context.limits(), count, cost);
  for_each_task(context, step, runs,
                [&](int i) { run(part_begin(count, runs, i), part_begin(count, runs, i + 1)); });
}

} // namespace sporos::detail
