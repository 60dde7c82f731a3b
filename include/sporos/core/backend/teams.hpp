// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/team_shape.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <string>

// How the launcher starts a kernel of teams on each back end.

namespace sporos::detail {

/// Passes a functor of any size as a kernel argument; constant memory would wait for earlier work.
inline constexpr auto as_argument = Kokkos::Experimental::WorkItemProperty::HintLightWeight;

#ifndef KOKKOS_ENABLE_CUDA

template <class Member>
struct PolicyTeam {
  Member const& member;
  std::byte* memory;
  Index first_rank = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int rank() const { return member.team_rank(); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const { return member.team_size(); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index league_rank() const {
    return first_rank + member.league_rank();
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::byte* scratch() const { return memory; }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { member.team_barrier(); }
};

template <class F>
struct OnPolicyTeam {
  F f;
  Index scratch_bytes;
  Index first_rank = 0;

  template <class Member>
  KOKKOS_FUNCTION void operator()(Member const& member) const {
    void* const memory = scratch_bytes > 0
                             ? member.team_shmem().get_shmem_aligned(scratch_bytes, pack_bytes)
                             : nullptr;
    f(PolicyTeam<Member>{member, static_cast<std::byte*>(memory), first_rank});
  }
};

template <class F, class Exec>
void launch_on_gpu(Exec const& exec, std::string const& label, TeamShape const& shape, F const& f) {
  // A policy counts its league in an `int`.
  constexpr Index most_teams = 1 << 30;
  for (Index first = 0; first < shape.league_size; first += most_teams) {
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<F::most_threads, F::least_resident>> policy(
        exec, static_cast<int>(std::min(shape.league_size - first, most_teams)), shape.team_size);
    Index const padding = shape.scratch_bytes > 0 ? scratch_padding : 0;
    policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes + padding));
    Kokkos::parallel_for(label, Kokkos::Experimental::require(policy, as_argument),
                         OnPolicyTeam<F>{f, shape.scratch_bytes, first});
  }
}

template <class F, class Exec>
KernelTraits traits_on_gpu(Exec const& /*exec*/) {
  return {};
}

#else

// A team policy cannot form clusters, does not tell a kernel's registers, and before Kokkos 5.2
// does not opt in to all the shared memory. So on CUDA kernels are launched directly, on the
// instance's stream and in sight of Kokkos Tools.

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

/// No more than the architecture holds, or nvcc would warn and ignore the number.
template <class F>
inline constexpr int teams_that_fit =
#if __CUDA_ARCH__ == 750
    std::min(F::least_resident, 1024 / F::most_threads);
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ < 750
    F::least_resident;
#else
    std::min(F::least_resident, 1536 / F::most_threads);
#endif

template <class F>
__global__ __launch_bounds__(F::most_threads,
                             teams_that_fit<F>) void run_teams(__grid_constant__ F const f) {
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

#endif

} // namespace sporos::detail
