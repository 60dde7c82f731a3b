// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/backend/teams.hpp>

#ifdef SPOROS_BACKEND_CUDA

#include <sporos/core/errors.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

namespace sporos::detail {
namespace {

void require_success(cudaError_t status, std::string const& label) {
  if (status != cudaSuccess) throw Error(label + ": " + cudaGetErrorString(status));
}

KernelTraits opt_in(Kokkos::Cuda const& exec, void const* kernel) {
  auto const require = [](cudaError_t status) {
    require_success(status, "sporos::prepare_kernel");
  };
  cudaDeviceProp const& device = exec.cuda_device_prop();
  require(cudaSetDevice(exec.cuda_device()));
  cudaFuncAttributes attributes{};
  require(cudaFuncGetAttributes(&attributes, kernel));
  auto const most = static_cast<int>(device.sharedMemPerBlockOptin - attributes.sharedSizeBytes);
  require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));

  KernelTraits traits{attributes.numRegs};
  traits.local_bytes = static_cast<int>(attributes.localSizeBytes);
  traits.can_stay_resident = device.cooperativeLaunch != 0;
  // Code for an older architecture may run on this device, but has no cluster instructions. Nor
  // has CUDA 12.0 all of them.
  if (device.clusterLaunch != 0 && attributes.ptxVersion >= 90 && CUDART_VERSION >= 12010) {
    require(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(device.multiProcessorCount);
    config.blockDim = dim3(attributes.maxThreadsPerBlock);
    config.dynamicSmemBytes = most / 2;
    require(cudaOccupancyMaxPotentialClusterSize(&traits.largest_cluster, kernel, &config));
    traits.largest_cluster = std::max(traits.largest_cluster, 1);
  }
  return traits;
}

} // namespace

KernelTraits prepare_kernel(Kokkos::Cuda const& exec, void const* kernel) {
  static std::mutex mutex;
  static std::map<std::pair<int, void const*>, KernelTraits> known;
  std::scoped_lock const lock(mutex);
  std::pair const key(exec.cuda_device(), kernel);
  auto found = known.find(key);
  if (found == known.end()) found = known.emplace(key, opt_in(exec, kernel)).first;
  return found->second;
}

void launch_kernel(Kokkos::Cuda const& exec, std::string const& label, TeamShape const& shape,
                   void const* kernel, void const* functor) {
  constexpr Index surely_allowed = 32 << 10;
  if (shape.scratch_bytes > surely_allowed || shape.cluster_size > 1) prepare_kernel(exec, kernel);
  cudaLaunchAttribute together{};
  if (shape.stays_resident) {
    together.id = cudaLaunchAttributeCooperative;
    together.val.cooperative = 1;
  } else {
    together.id = cudaLaunchAttributeClusterDimension;
    together.val.clusterDim = {static_cast<unsigned>(shape.cluster_size), 1, 1};
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(shape.league_size));
  config.blockDim = dim3(shape.team_size);
  config.dynamicSmemBytes = shape.scratch_bytes;
  config.stream = exec.cuda_stream();
  config.attrs = &together;
  config.numAttrs = shape.stays_resident || shape.cluster_size > 1 ? 1 : 0;
  void* arguments[] = {const_cast<void*>(functor)};

  require_success(cudaSetDevice(exec.cuda_device()), label);
  bool const is_watched = Kokkos::Tools::profileLibraryLoaded();
  std::uint64_t id = 0;
  if (is_watched) {
    Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id);
  }
  cudaError_t const status = cudaLaunchKernelExC(&config, kernel, arguments);
  if (is_watched) Kokkos::Tools::endParallelFor(id);
  require_success(status, label);
}

} // namespace sporos::detail

#endif
