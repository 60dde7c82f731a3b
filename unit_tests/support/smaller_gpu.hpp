// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

namespace support {

/// The GPU that the environment variable `SPOROS_TEST_GPU` names, or nothing.
inline std::string_view pretended_gpu() {
  char const* const name = std::getenv("SPOROS_TEST_GPU"); // NOLINT(concurrency-mt-unsafe)
  return name != nullptr ? name : "";
}

/// Lowers the limits in this process's copy of the device's properties to those of that GPU.
/// Kokkos and Sporos then size and check their launches as they would there.
inline void pretend_smaller_gpu() {
  std::string_view const name = pretended_gpu();
  if (name.empty()) return;
#ifdef KOKKOS_ENABLE_CUDA
  struct Model {
    std::string_view name;
    int multiprocessors;
    int threads;
    int teams;
    std::size_t scratch_kib;
    std::size_t reserved_kib;
    int cache_mib;
  };
  for (Model const& model :
       {Model{"t4", 40, 1024, 16, 64, 0, 4}, Model{"v100", 80, 2048, 32, 96, 0, 6},
        Model{"l40s", 142, 1536, 24, 100, 1, 96}, Model{"a100", 108, 2048, 32, 164, 1, 40}}) {
    if (model.name != name) continue;
    auto& device = const_cast<cudaDeviceProp&>(Kokkos::Cuda().cuda_device_prop());
    auto const lower = []<class T>(T& limit, T to) { limit = std::min(limit, to); };
    lower(device.multiProcessorCount, model.multiprocessors);
    lower(device.maxThreadsPerMultiProcessor, model.threads);
    lower(device.maxBlocksPerMultiProcessor, model.teams);
    lower(device.sharedMemPerMultiprocessor, model.scratch_kib << 10);
    lower(device.sharedMemPerBlockOptin, (model.scratch_kib - model.reserved_kib) << 10);
    lower(device.reservedSharedMemPerBlock, model.reserved_kib << 10);
    lower(device.l2CacheSize, model.cache_mib << 20);
    device.clusterLaunch = 0;
    return;
  }
#endif
  throw std::invalid_argument("SPOROS_TEST_GPU needs CUDA, and t4, v100, l40s or a100, not " +
                              std::string(name));
}

} // namespace support
