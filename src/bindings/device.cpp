// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bindings/device.hpp"

#include "bindings/status.hpp"
#include "core/messages.hpp"

namespace sporos::detail::bindings {

Device instance_on_stream([[maybe_unused]] char const* function, void* stream) {
#if defined(KOKKOS_ENABLE_CUDA)
  // The runtime may not have met this thread yet, and Kokkos asks the driver about the stream.
  static_cast<void>(cudaSetDevice(Device().cuda_device()));
  Device instance(static_cast<cudaStream_t>(stream));
  if (instance.cuda_device() != Device().cuda_device()) {
    fail<DeviceError>(function, "the stream is on GPU ", instance.cuda_device(),
                      ", but Kokkos runs on GPU ", Device().cuda_device());
  }
  return instance;
#elif defined(KOKKOS_ENABLE_HIP)
  return Device(static_cast<hipStream_t>(stream));
#elif defined(KOKKOS_ENABLE_SYCL)
  return stream == nullptr ? Device() : Device(*static_cast<sycl::queue*>(stream));
#else
  if (stream != nullptr) fail<DeviceError>(function, "this build has no GPU, and so no streams");
  return {};
#endif
}

bool may_reach([[maybe_unused]] sporos_memory memory, [[maybe_unused]] void const* address) {
#ifdef KOKKOS_ENABLE_CUDA
  cudaPointerAttributes found{};
  if (cudaPointerGetAttributes(&found, address) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return memory == SPOROS_HOST;
  }
  if (found.type == cudaMemoryTypeDevice)
    return memory == SPOROS_DEVICE && found.device == Kokkos::device_id();
  return memory == SPOROS_HOST || found.devicePointer != nullptr;
#else
  return true;
#endif
}

Allocator allocator_for(sporos_memory memory) {
  Allocator const device = &allocate<Device::memory_space>;
  Allocator const host = &allocate<Host::memory_space>;
  return memory == SPOROS_DEVICE ? device : host;
}

} // namespace sporos::detail::bindings
