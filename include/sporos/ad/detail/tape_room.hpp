// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>

// The memory of a `LongTape`.

namespace sporos::detail::ad {

template <class T>
struct alignas(16) TapeNode {
  T adjoint; ///< `unreached` at first
  int left;
  int right;
  T left_weight;
  T right_weight;
};

/// Memory for a tape: `capacity` nodes, `stride` apart so that those of a warp can be neighbours.
template <class T>
struct TapeRoom {
  TapeNode<T>* nodes = nullptr;
  int capacity = 0;
  int stride = 1;

  SPOROS_INLINE TapeNode<T>& operator[](int node) const { return nodes[Index{node} * stride]; }
};

/// Memory of the host that grows to hold a tape. A GPU's kernel may own one, but not make it grow.
class HostTapeMemory {
public:
  HostTapeMemory() = default;
  HostTapeMemory(HostTapeMemory const&) = delete;
  HostTapeMemory& operator=(HostTapeMemory const&) = delete;
  KOKKOS_FUNCTION ~HostTapeMemory() { KOKKOS_IF_ON_HOST((release();)) }

  template <class T>
  [[nodiscard]] SPOROS_INLINE TapeRoom<T> room() const {
    return {static_cast<TapeNode<T>*>(memory_), capacity_};
  }

  /// Forgets the contents, and makes room for at least `nodes`. Returns false if it cannot.
  [[nodiscard]] bool try_to_grow(int nodes, std::size_t node_bytes) noexcept;

  /// The same, but throws `MemoryError` or `LimitError`. Inside an OpenMP kernel it aborts instead.
  void grow(int nodes, std::size_t node_bytes);

private:
  void release();

  void* memory_ = nullptr;
  int capacity_ = 0;
};

} // namespace sporos::detail::ad
