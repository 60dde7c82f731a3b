// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/host_tile.hpp"
#include "softmax/kernel.hpp"

#include <cstddef>

namespace sporos::detail::rowwise {
namespace {

template <class Real>
[[gnu::flatten]] void run_tile(Job const& job, Index unit, std::byte* scratch) {
  Piece const piece = job.locate(unit, job.tiling.lanes, 0, 0);
  if (piece.exists) HostTile<Real>(job, piece, scratch).run();
}

// A build for any x86-64 has vectors of 16 bytes, so the tile is also compiled for wider ones.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__AVX2__)

template <class Real>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_tile_avx2(Job const& job, Index unit,
                                                             std::byte* scratch) {
  run_tile<Real>(job, unit, scratch);
}

template <class Real>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma")]] void
run_tile_avx512(Job const& job, Index unit, std::byte* scratch) {
  run_tile<Real>(job, unit, scratch);
}

template <class Real>
auto* widest_tile() {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    return &run_tile_avx512<Real>;
  }
  bool const has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return has_avx2 ? &run_tile_avx2<Real> : &run_tile<Real>;
}

#else

template <class Real>
auto* widest_tile() {
  return &run_tile<Real>;
}

#endif

struct HostKernel {
  static constexpr int most_threads = 1;
  static constexpr int least_resident = 1;
  static constexpr bool on_gpu = false;
  static constexpr bool on_host = true;

  Job job;
  void (*tile)(Job const&, Index, std::byte*);

  template <class Team>
  KOKKOS_FUNCTION void operator()([[maybe_unused]] Team const& team) const {
    KOKKOS_IF_ON_HOST((tile(job, team.league_rank(), team.scratch());))
  }
};

template <class Real>
void launch_tiles(Context const& context, char const* step, Job const& job) {
  launch_teams(context, step, job.tiling.shape, HostKernel{job, widest_tile<Real>()});
}

} // namespace

Kernel host_kernel(Type real) {
  return {&kernel_traits<HostKernel>,
          real == Type::float64 ? &launch_tiles<double> : &launch_tiles<float>};
}

} // namespace sporos::detail::rowwise
