// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/backend/teams.hpp>

#ifdef SPOROS_BACKEND_HIP

#include <sporos/core/errors.hpp>

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

namespace sporos::detail {
namespace {

void require_hip(hipError_t status, std::string const& label) {
  if (status != hipSuccess) throw Error(label + ": " + hipGetErrorString(status));
}

} // namespace

// Kokkos compiles for one architecture, so all devices give the same answer.
KernelTraits traits_of_kernel(Kokkos::HIP const& exec, void const* kernel) {
  static std::mutex mutex;
  static std::map<void const*, KernelTraits> known;
  std::scoped_lock const lock(mutex);
  if (auto const found = known.find(kernel); found != known.end()) return found->second;
  hipFuncAttributes attributes{};
  require_hip(hipSetDevice(exec.hip_device()), "sporos::traits_of_kernel");
  require_hip(hipFuncGetAttributes(&attributes, kernel), "sporos::traits_of_kernel");
  return known[kernel] = {.registers_per_thread = attributes.numRegs,
                          .local_bytes = static_cast<int>(attributes.localSizeBytes)};
}

void launch_kernel(Kokkos::HIP const& exec, std::string const& label, TeamShape const& shape,
                   void const* kernel, void const* functor) {
  if (shape.league_size > std::numeric_limits<std::uint32_t>::max() / shape.team_size)
    throw LimitError(label + ": a launch under HIP has fewer than 2^32 threads");
  void* arguments[] = {const_cast<void*>(functor)};
  require_hip(hipSetDevice(exec.hip_device()), label);
  bool const is_watched = Kokkos::Tools::profileLibraryLoaded();
  std::uint64_t id = 0;
  if (is_watched) {
    Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id);
  }
  hipError_t const status =
      hipLaunchKernel(kernel, dim3(static_cast<unsigned>(shape.league_size)), dim3(shape.team_size),
                      arguments, shape.scratch_bytes, exec.hip_stream());
  if (is_watched) Kokkos::Tools::endParallelFor(id);
  require_hip(status, label);
}

} // namespace sporos::detail

#endif
