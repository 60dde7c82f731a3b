// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/as_argument.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/team_shape.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <string>

namespace sporos::detail {

/// The bounds that leave registers for `Resident` teams of `Threads`. Back ends read the second
/// number in different ways, and some refuse a launch that cannot meet it.
template <int Threads, int Resident>
using BoundsFor = Kokkos::LaunchBounds<Threads>;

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
    Kokkos::TeamPolicy<Exec, BoundsFor<F::most_threads, F::least_resident>> policy(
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

} // namespace sporos::detail
