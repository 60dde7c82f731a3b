// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/widest_vectors.hpp"
#include "softmax/host_rows.hpp"
#include "softmax/host_tile.hpp"
#include "softmax/host_walk.hpp"
#include "softmax/host_weighted.hpp"
#include "softmax/kernel.hpp"

#include <cstddef>

namespace sporos::detail::softmax {
namespace {

template <class Tile>
void run_tile(SoftmaxJob const& job, Index unit, std::byte* scratch) {
  with_widest_vectors([&] {
    Piece const piece = job.locate(unit, job.tiling.lanes, 0, 0);
    if (piece.exists) walk_on_host<Tile>(job, piece, scratch);
  });
}

template <class Real>
void run_rows(SoftmaxJob const& job, Index unit, std::byte* /*scratch*/) {
  with_widest_vectors([&] {
    Piece const piece = job.locate(unit, job.tiling.lanes, 0, 0);
    if (piece.exists) row_by_row<Real>(job.problem, piece, job.tiling.lanes);
  });
}

struct HostKernel {
  static constexpr bool on_gpu = false;
  static constexpr bool on_host = true;

  SoftmaxJob job;
  void (*tile)(SoftmaxJob const&, Index, std::byte*);

  template <class Team>
  KOKKOS_FUNCTION void operator()([[maybe_unused]] Team const& team) const {
    KOKKOS_IF_ON_HOST((tile(job, team.league_rank(), team.scratch());))
  }
};

template <class Real>
void launch_tiles(Context const& context, char const* step, SoftmaxJob const& job) {
  bool const is_by_rows = job.stage == Phase::whole && job.problem.ragged.edges == nullptr &&
                          goes_row_by_row(job.problem);
  auto const tile = job.problem.is_weighted_log() ? &run_tile<HostWeightedLogTile<Real>>
                                                  : &run_tile<HostTile<Real>>;
  launch_teams(context, step, job.tiling.shape,
               HostKernel{job, is_by_rows ? &run_rows<Real> : tile});
}

} // namespace

Kernel host_kernel(Type real) {
  return {&kernel_traits<HostKernel>,
          real == Type::float64 ? &launch_tiles<double> : &launch_tiles<float>};
}

} // namespace sporos::detail::softmax
