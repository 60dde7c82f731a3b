// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/sizer.hpp>
#include <sporos/core/workspace.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <unistd.h>

namespace sporos::detail {

inline Index host_cache_bytes() {
  static Index const bytes = [] {
    Index reported = 0;
#ifdef _SC_LEVEL3_CACHE_SIZE
    reported = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
#endif
    return reported > 0 ? reported : Index{8} << 20;
  }();
  return bytes;
}

/// What Kokkos's portable interface tells. Back ends that tell more have an overload.
template <class Exec>
DeviceLimits limits_of(Exec const& exec) {
  DeviceLimits limits;
  limits.is_gpu = !can_access<Exec, Kokkos::HostSpace>;
  limits.scratch_per_team =
      limits.is_gpu ? Kokkos::TeamPolicy<Exec>::scratch_size_max(0) : host_scratch_bytes;
  limits.scratch_per_multiprocessor = limits.scratch_per_team;
  if (limits.is_gpu) {
    limits.threads_per_team = limits.threads_per_multiprocessor = 256;
    // A low guess costs a scatter passes over its updates. On an H200, 2^26 of them into 2^24
    // targets take 2.33, 1.55 and 1.06 ms with 8, 16 and 32 MiB.
    limits.cache_bytes = Index{32} << 20;
  } else {
    limits.cache_bytes = host_cache_bytes();
  }
  limits.multiprocessors = std::max(1, exec.concurrency() / limits.threads_per_multiprocessor);
  return limits;
}

/// Kernels of a CPU have ended when their launch returns, so all its instances are one queue.
template <class Exec>
Queue queue_on(Exec const& exec) {
  if constexpr (can_access<Exec, Kokkos::HostSpace>) {
    return {};
  } else {
    auto const id = Kokkos::Tools::Experimental::device_id(exec);
    return {static_cast<int>(Kokkos::Tools::Experimental::identifier_from_devid(id).device_id), id};
  }
}

/// Whether launches are being recorded in a graph.
template <class Exec>
bool is_being_captured(Exec const& /*exec*/) {
  return false;
}

} // namespace sporos::detail
