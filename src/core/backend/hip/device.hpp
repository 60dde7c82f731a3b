// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/lane_masks.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/core/workspace.hpp>

#include <Kokkos_Core.hpp>

namespace sporos::detail {

#ifdef SPOROS_BACKEND_HIP
inline DeviceLimits limits_of(Kokkos::HIP const& exec) {
  hipDeviceProp_t const& device = exec.hip_device_prop();
  // The constants are those of the architectures that this back end serves.
  return {.is_gpu = true,
          .multiprocessors = device.multiProcessorCount,
          .warp_size = warp::gpu_size,
          .threads_per_team = device.maxThreadsPerBlock,
          .threads_per_multiprocessor = device.maxThreadsPerMultiProcessor,
          .teams_per_multiprocessor = 16,
          .registers_per_multiprocessor = 4 * 512 * warp::gpu_size,
          .scratch_per_team = static_cast<Index>(device.sharedMemPerBlock),
          .scratch_per_multiprocessor = static_cast<Index>(device.sharedMemPerBlock),
          .cache_bytes = device.l2CacheSize,
          .scratch_block_bytes = 512};
}
#endif

inline bool is_being_captured(Kokkos::HIP const& exec) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  return hipStreamIsCapturing(exec.hip_stream(), &status) == hipSuccess &&
         status != hipStreamCaptureStatusNone;
}

} // namespace sporos::detail
