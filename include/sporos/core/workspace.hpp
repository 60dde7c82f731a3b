// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/allocation.hpp>

#include <Kokkos_Core.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace sporos {
namespace detail {

/// Kernels on one queue run one after another.
struct Queue {
  int device = -1; ///< -1 for the host
  std::uintptr_t stream = 0;

  [[nodiscard]] bool is_gpu() const { return device >= 0; }
  friend bool operator==(Queue const&, Queue const&) = default;
};

/// A call's n-th live temporary sits in the n-th buffer, so a repeated call finds room for each.
struct Arena {
  std::vector<Buffer> buffers;
  std::atomic<std::size_t> bytes = 0;
  std::atomic<bool> is_lent = false; ///< to a call in progress, which alone may touch the rest
  Queue queue;                       ///< whose kernels may still use the buffers
};

} // namespace detail

/// Holds the temporaries of the calls it is passed to, in place of the pool. Once it has served a
/// call on an instance, the same call there neither allocates nor fences. Copies share the storage.
/// Threads and instances may share one too, but are faster with one each.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Workspace {
public:
  using memory_space = Space;
  using Kind = detail::Arena;

  /// The memory it holds, which only grows.
  [[nodiscard]] std::size_t bytes() const { return arena_->bytes; }

  [[nodiscard]] detail::Arena& arena() const { return *arena_; }

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "a sporos::Workspace makes no sense for this call");
  }

private:
  std::shared_ptr<detail::Arena> arena_ = std::make_shared<detail::Arena>();
};

} // namespace sporos
