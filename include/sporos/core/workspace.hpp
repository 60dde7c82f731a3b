// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace sporos {
namespace detail {

/// Uninitialised memory from some Kokkos memory space.
struct Buffer {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
};

using Allocator = Buffer (*)(char const* label, std::size_t bytes);

template <class Space>
Buffer allocate(char const* label, std::size_t bytes) {
  return {{Kokkos::kokkos_malloc<Space>(label, bytes), &Kokkos::kokkos_free<Space>}, bytes};
}

/// A call's n-th live temporary sits in the n-th buffer, so a repeated call finds room for each.
struct Arena {
  Allocator allocator;
  std::vector<Buffer> buffers;
};

} // namespace detail

/// Holds the temporaries of the calls it is passed to, on one execution space instance at a time.
/// Once it has served a call, the same call neither allocates nor fences. Copies share the storage.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Workspace {
public:
  using memory_space = Space;
  using Kind = detail::Arena;

  /// The memory it holds, which only grows.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (auto const& buffer : arena_->buffers) total += buffer.bytes;
    return total;
  }

  [[nodiscard]] detail::Arena& arena() const { return *arena_; }

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "a sporos::Workspace makes no sense for this call");
  }

private:
  std::shared_ptr<detail::Arena> arena_ =
      std::make_shared<detail::Arena>(detail::Arena{&detail::allocate<Space>, {}});
};

} // namespace sporos
