// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/lane_masks.hpp>
#include <sporos/core/detail/team_shape.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <string>

// A team policy does not tell a kernel's registers. So kernels are launched directly, on the
// instance's stream and in sight of Kokkos Tools.

namespace sporos::detail {

struct HipTeam {
  [[nodiscard]] __device__ int rank() const { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ int size() const { return static_cast<int>(blockDim.x); }
  [[nodiscard]] __device__ Index league_rank() const { return blockIdx.x; }
  __device__ void barrier() const { __syncthreads(); }

  [[nodiscard]] __device__ std::byte* scratch() const {
    extern __shared__ uint4 sporos_team_scratch[];
    return reinterpret_cast<std::byte*>(sporos_team_scratch);
  }
};

/// HIP counts the warps on each of the four execution units of a multiprocessor. Kernels need more
/// registers here than under CUDA, so half of the teams that they ask for is all that is required.
template <int Threads, int Resident>
inline constexpr int warps_per_unit = std::clamp(Resident * Threads / (8 * warp::gpu_size), 1, 8);

template <int Threads, int Resident>
using BoundsFor =
    Kokkos::LaunchBounds<Threads, (Threads > 0 ? warps_per_unit<Threads, Resident> : 0)>;

template <class F>
inline constexpr int least_warps = warps_per_unit<F::most_threads, F::least_resident>;

template <class F>
__global__ __launch_bounds__(F::most_threads, least_warps<F>) void run_teams(F const f) {
  f(HipTeam{});
}

KernelTraits traits_of_kernel(Kokkos::HIP const& exec, void const* kernel);

void launch_kernel(Kokkos::HIP const& exec, std::string const& label, TeamShape const& shape,
                   void const* kernel, void const* functor);

template <class F>
KernelTraits traits_on_gpu(Kokkos::HIP const& exec) {
  return traits_of_kernel(exec, reinterpret_cast<void const*>(&run_teams<F>));
}

template <class F>
void launch_on_gpu(Kokkos::HIP const& exec, std::string const& label, TeamShape const& shape,
                   F const& f) {
  launch_kernel(exec, label, shape, reinterpret_cast<void const*>(&run_teams<F>), &f);
}

} // namespace sporos::detail
