// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>
#include <sporos/core/team_launch.hpp>

#include "core/parallel.hpp"

#include <Kokkos_Core.hpp>

#include <variant>

// Team launches on whichever execution space a `Context` holds. The kernel says where it can run,
// by `on_gpu` and `on_host`.

namespace sporos::detail {

template <class F, class Exec>
inline constexpr bool runs_on = can_access<Exec, Kokkos::HostSpace> ? F::on_host : F::on_gpu;

template <class F>
KernelTraits kernel_traits(Context const& context) {
  KernelTraits traits;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        if constexpr (runs_on<F, Exec>) traits = traits_on<F>(exec);
      },
      context.instance());
  return traits;
}

/// `kernel_traits` must have been called for this kernel and device.
template <class F>
void launch_teams(Context const& context, char const* step, TeamShape const& shape, F const& f) {
  if (context.is_rehearsing()) return;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        if constexpr (runs_on<F, Exec>) launch_on(exec, context.label(step), shape, f);
      },
      context.instance());
}

} // namespace sporos::detail
