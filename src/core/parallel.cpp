// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/parallel.hpp"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <set>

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
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        if constexpr (can_access<Exec, Kokkos::HostSpace>) {
          Kokkos::parallel_for(context.label(step), Kokkos::RangePolicy<Exec>(exec, 0, count),
                               task);
        }
      },
      context.instance());
}

bool is_first_team_launch(Context const& context) {
  if (!context.limits().is_gpu) return false;
  static std::mutex mutex;
  static std::set<std::uint32_t> seen;
  std::scoped_lock const lock(mutex);
  return seen.insert(Kokkos::Tools::Experimental::device_id(std::get<Gpu>(context.instance())))
      .second;
}

void for_each_run(Context const& context, char const* step, Index count, Index cost,
                  FunctionRef<void(Index, Index)> run) {
  if (count == 0) return;
  Index const runs = std::clamp<Index>(count * cost / least_run_cost, 1,
                                       std::min<Index>(count, context.limits().multiprocessors));
  for_each_task(context, step, static_cast<int>(runs),
                [&](int i) { run(part_begin(count, runs, i), part_begin(count, runs, i + 1)); });
}

} // namespace sporos::detail
