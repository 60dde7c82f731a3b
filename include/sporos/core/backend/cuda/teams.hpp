// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/team_shape.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <string>

// A team policy cannot form clusters, does not tell a kernel's registers, and before Kokkos 5.2
// does not opt in to all the shared memory. So on CUDA kernels are launched directly, on the
// instance's stream and in sight of Kokkos Tools.

namespace sporos::detail {

struct CudaTeam {
  [[nodiscard]] __device__ int rank() const { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ int size() const { return static_cast<int>(blockDim.x); }
  [[nodiscard]] __device__ Index league_rank() const { return blockIdx.x; }
  __device__ void barrier() const { __syncthreads(); }

  [[nodiscard]] __device__ std::byte* scratch() const {
    extern __shared__ uint4 sporos_team_scratch[];
    return reinterpret_cast<std::byte*>(sporos_team_scratch);
  }
};

inline constexpr int most_resident_threads =
#if defined(KOKKOS_ARCH_TURING75)
    1024;
#elif defined(KOKKOS_ARCH_VOLTA) || defined(KOKKOS_ARCH_AMPERE80) ||                               \
    defined(KOKKOS_ARCH_HOPPER90) || defined(KOKKOS_ARCH_BLACKWELL100)
    2048;
#else
    1536;
#endif

/// No more than the architecture holds, or nvcc would warn and ignore the number.
template <int Threads, int Resident>
inline constexpr int teams_that_fit =
    std::min(Resident, most_resident_threads / std::max(Threads, 1));

template <int Threads, int Resident>
using BoundsFor = Kokkos::LaunchBounds<Threads, teams_that_fit<Threads, Resident>>;

template <class F>
inline constexpr int least_teams = teams_that_fit<F::most_threads, F::least_resident>;

template <class F>
__global__ __launch_bounds__(F::most_threads,
                             least_teams<F>) void run_teams(__grid_constant__ F const f) {
  f(CudaTeam{});
}

/// Opts the kernel in to all the scratch and the largest clusters, once for each device.
KernelTraits prepare_kernel(Kokkos::Cuda const& exec, void const* kernel);

void launch_kernel(Kokkos::Cuda const& exec, std::string const& label, TeamShape const& shape,
                   void const* kernel, void const* functor);

template <class F>
KernelTraits traits_on_gpu(Kokkos::Cuda const& exec) {
  return prepare_kernel(exec, reinterpret_cast<void const*>(&run_teams<F>));
}

template <class F>
void launch_on_gpu(Kokkos::Cuda const& exec, std::string const& label, TeamShape const& shape,
                   F const& f) {
  launch_kernel(exec, label, shape, reinterpret_cast<void const*>(&run_teams<F>), &f);
}

} // namespace sporos::detail
