// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/core/workspace.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>

namespace sporos::detail {

#ifdef SPOROS_BACKEND_CUDA
inline DeviceLimits limits_of(Kokkos::Cuda const& exec) {
  cudaDeviceProp const& device = exec.cuda_device_prop();
  // Kokkos keeps some of a team's scratch for its own reductions.
  static Index const usable = Kokkos::TeamPolicy<Kokkos::Cuda>::scratch_size_max(0);
  return {true,
          device.multiProcessorCount,
          device.warpSize,
          device.maxThreadsPerBlock,
          device.maxThreadsPerMultiProcessor,
          device.maxBlocksPerMultiProcessor,
          device.regsPerMultiprocessor,
          std::min(usable, static_cast<Index>(device.sharedMemPerBlock)),
          static_cast<Index>(device.sharedMemPerMultiprocessor),
          static_cast<Index>(device.reservedSharedMemPerBlock),
          device.l2CacheSize,
          static_cast<Index>(device.sharedMemPerBlockOptin),
          device.major < 8 ? 256 : 128};
}
#endif

inline Queue queue_on(Kokkos::Cuda const& exec) {
  thread_local char const own = 0; // that handle means another stream in each thread
  void const* const stream =
      exec.cuda_stream() == cudaStreamPerThread ? &own : static_cast<void*>(exec.cuda_stream());
  return {exec.cuda_device(), reinterpret_cast<std::uintptr_t>(stream)};
}

inline bool is_being_captured(Kokkos::Cuda const& exec) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(exec.cuda_stream(), &status) == cudaSuccess &&
         status != cudaStreamCaptureStatusNone;
}

} // namespace sporos::detail
