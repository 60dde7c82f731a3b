// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Tapes that grow on a CPU. Their memory is not Kokkos's, since freeing that fences, which a thread
// inside a kernel must not do.

#include <sporos/ad/detail/sum/host_tapes.hpp>

#include <sporos/core/detail/allocation.hpp>

#include "core/messages.hpp"

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <new>
#include <string>

namespace sporos::detail::ad {
namespace {

constexpr std::align_val_t node_alignment{alignof(TapeNode<double>)};
constexpr int most_host_nodes = LongTape<double>::most_nodes - 1;

[[noreturn]] void fail_to_grow(char const* function, int nodes, std::size_t node_bytes) {
  if (nodes > most_host_nodes)
    fail<LimitError>(function, "a tape holds at most ", most_host_nodes, " nodes");
  throw_memory_error((std::string("sporos::") + function + ", for a tape").c_str(),
                     nodes * node_bytes);
}

/// No exception can leave an OpenMP region, even one of a single thread.
bool can_throw() {
#ifdef KOKKOS_ENABLE_OPENMP
  return omp_get_level() == 0;
#else
  return true;
#endif
}

} // namespace

bool HostTapeMemory::try_to_grow(int nodes, std::size_t node_bytes) noexcept {
  if (nodes > most_host_nodes) return false;
  auto const ample =
      static_cast<int>(std::clamp<Index>(Index{2} * capacity_, nodes, most_host_nodes));
  release();
  auto const takes = [&](int capacity) {
    memory_ = ::operator new(node_bytes * capacity, node_alignment, std::nothrow);
    if (memory_ != nullptr) capacity_ = capacity;
    return memory_ != nullptr;
  };
  return takes(ample) || takes(nodes);
}

void HostTapeMemory::grow(int nodes, std::size_t node_bytes) {
  if (try_to_grow(nodes, node_bytes)) return;
  if (can_throw()) fail_to_grow("autodiff", nodes, node_bytes);
  Kokkos::abort("sporos::autodiff: there is no memory for a tape, inside a kernel\n");
}

void HostTapeMemory::release() {
  ::operator delete(memory_, node_alignment);
  memory_ = nullptr;
  capacity_ = 0;
}

HostTape* HostTapes::open(Index threads) {
  tapes_ = allocating("sporos::tapes", threads * sizeof(HostTape),
                      [&] { return std::vector<HostTape>(threads); });
  return tapes_.data();
}

void HostTapes::require_enough(char const* function, std::size_t node_bytes) {
  auto const found = std::ranges::find_if(tapes_, &HostTape::is_short);
  if (found == tapes_.end()) return;
  int const nodes = found->longest;
  tapes_.clear();
  fail_to_grow(function, nodes, node_bytes);
}

int HostTapes::longest() const {
  int nodes = 0;
  for (HostTape const& tape : tapes_) nodes = std::max(nodes, tape.longest);
  return nodes;
}

} // namespace sporos::detail::ad
