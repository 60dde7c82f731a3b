// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "sparse/fingerprint.hpp"

#include <sporos/core/backend/converged.hpp>
#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/launcher.hpp>

#include "ad/tuning.hpp"

#include <algorithm>

namespace sporos::detail::sparse {
namespace {

/// Of a number and its position. It is not linear, so that no exchange of numbers keeps the sum.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t hash_at(std::uint64_t number, std::uint64_t position) {
  std::uint64_t x = (number + (position << 32U) + (position >> 32U)) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 32U)) * 0xd6e8feb86659fd93U;
  return x ^ (x >> 32U);
}

/// `first` is the position of the first number.
template <class Word>
void add_hashes(Context const& context, Word const* words, Index count, Index first,
                std::uint64_t* sum) {
  if (!context.limits().is_gpu) {
    return for_each_run(context, "fingerprint", count, 1, [&](Index begin, Index end) {
      std::uint64_t own = 0;
      for (Index i = begin; i < end; ++i) own += hash_at(words[i], first + i);
      DeviceAtomics::add(sum, own);
    });
  }
  Index const threads = std::min(ceil_div(count, gpu_team_size) * gpu_team_size,
                                 ad::tuning::searching_threads * context.limits().multiprocessors);
  for_each_on_gpu(
      context, "fingerprint", threads, KOKKOS_LAMBDA(Index thread) {
        std::uint64_t own = 0;
        SPOROS_UNROLL_BY_4
        for (Index i = thread; i < count; i += threads) own += hash_at(words[i], first + i);
        own = warp::sum(own);
        if (warp::lane() == 0) DeviceAtomics::add(sum, own);
      });
}

void add_hashes(Context const& context, Numbers const& numbers, Index count, Index first,
                std::uint64_t* sum) {
  if (numbers.are_wide)
    return add_hashes(context, static_cast<std::uint64_t const*>(numbers.data), count, first, sum);
  add_hashes(context, static_cast<std::uint32_t const*>(numbers.data), count, first, sum);
}

} // namespace

void add_fingerprint(Context const& context, Graph const& graph, Index rows, Index entries,
                     std::uint64_t* sum) {
  add_hashes(context, graph.offsets, rows + 1, 0, sum);
  add_hashes(context, graph.columns, entries, rows + 1, sum);
}

} // namespace sporos::detail::sparse
