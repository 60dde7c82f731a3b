// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "sparse/fingerprint.hpp"

#include <sporos/core/backend/converged.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>

namespace sporos::detail::sparse {
namespace {

/// Four words at a time. The hash is not linear, so that no exchange of numbers keeps the sum.
struct Hashes {
  std::uint32_t const* words;
  Index count;
  bool is_aligned;
  std::uint64_t salt;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t operator()(Index group) const {
    Pack<std::uint32_t, 4> four{};
    if (is_aligned && (4 * group) + 4 <= count) {
      four = load<4>(words + (4 * group));
    } else {
      SPOROS_UNROLL
      for (int k = 0; k < 4; ++k)
        four.entry[k] = (4 * group) + k < count ? words[(4 * group) + k] : 0;
    }
    auto const mix = [](std::uint64_t x, std::uint32_t low, std::uint32_t high) {
      x = (x ^ (low | (std::uint64_t{high} << 32U))) * 0xd6e8feb86659fd93U;
      return x ^ (x >> 32U);
    };
    std::uint64_t const start = (salt + group) * 0x9e3779b97f4a7c15U;
    return mix(mix(mix(start, four.entry[0], four.entry[1]), four.entry[2], four.entry[3]), 0, 0);
  }
};

void add_hashes(Context const& context, void const* words, Index count, std::uint64_t salt,
                std::uint64_t* sum) {
  Hashes const hash{static_cast<std::uint32_t const*>(words), count,
                    holds_packs<std::uint32_t, 4>(words), salt};
  Index const groups = ceil_div(count, 4);
  if (!context.limits().is_gpu) {
    return for_each_run(context, "fingerprint", groups, 4, [&](Index begin, Index end) {
      std::uint64_t own = 0;
      for (Index i = begin; i < end; ++i) own += hash(i);
      DeviceAtomics::add(sum, own);
    });
  }
  Index const threads = std::min<Index>(ceil_div(groups, gpu_team_size) * gpu_team_size,
                                        Index{context.limits().threads_per_multiprocessor} *
                                            context.limits().multiprocessors);
  for_each_on_gpu(
      context, "fingerprint", threads, KOKKOS_LAMBDA(Index thread) {
        std::uint64_t own = 0;
        SPOROS_UNROLL_BY_4
        for (Index i = thread; i < groups; i += threads) own += hash(i);
        own = warp::sum(own);
        if (warp::lane() == 0) DeviceAtomics::add(sum, own);
      });
}

} // namespace

void add_fingerprint(Context const& context, Graph const& graph, Index rows, Index entries,
                     std::uint64_t* sum) {
  add_hashes(context, graph.offsets.data, (rows + 1) * (graph.offsets.are_wide ? 2 : 1), 0, sum);
  add_hashes(context, graph.columns, entries, rows + 1, sum);
}

} // namespace sporos::detail::sparse
