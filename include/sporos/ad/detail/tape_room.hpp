// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/lift.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// The memory of a `LongTape`.

namespace sporos::detail::ad {

struct Sources {
  int left;
  int right;
};

template <class T>
struct alignas(16) TapeNode {
  T adjoint; ///< `unreached` at first
  T left_weight;
  T right_weight;
  Sources sources;
};

/// The bytes of an object that lasts as long as a call, such as its function with the arguments.
struct Lasting {
  void const* object = nullptr;
  std::size_t bytes = 0;

  [[nodiscard]] SPOROS_INLINE bool has(void const* part) const {
    return reinterpret_cast<std::uintptr_t>(part) - reinterpret_cast<std::uintptr_t>(object) <
           bytes;
  }
};

/// Memory for a tape of `capacity` nodes. The tapes of a warp may be interleaved word by word, so
/// that its lanes share each transaction, and none moves a part of a node that nobody needs.
template <class T>
struct TapeRoom {
  using Word = std::conditional_t<std::same_as<Primal<T>, float>, float, double>;
  static constexpr int node_words = sizeof(TapeNode<T>) / sizeof(Word);

  void* start = nullptr;
  int capacity = 0;
  int stride = 1; ///< from word to word, which is 1 on a CPU
  Lasting lasting{};

  /// The tape of the thread so many `lanes` on.
  [[nodiscard]] SPOROS_INLINE TapeRoom of_lane(int lanes) const {
    return {static_cast<Word*>(start) + lanes, capacity, stride};
  }

  [[nodiscard]] SPOROS_INLINE Word* word(int node, int number = 0) const {
    return static_cast<Word*>(start) + (((Index{node} * node_words) + number) * stride);
  }

  [[nodiscard]] SPOROS_INLINE T adjoint(int node) const { return part<T>(node, 0); }
  [[nodiscard]] SPOROS_INLINE T left_weight(int node) const { return part<T>(node, 1); }
  [[nodiscard]] SPOROS_INLINE T right_weight(int node) const { return part<T>(node, 2); }
  [[nodiscard]] SPOROS_INLINE Sources sources(int node) const { return part<Sources>(node, 3); }

  SPOROS_INLINE void set_adjoint(int node, T const& x) const { set_part(node, 0, x); }
  SPOROS_INLINE void set_left_weight(int node, T const& x) const { set_part(node, 1, x); }
  SPOROS_INLINE void set_right_weight(int node, T const& x) const { set_part(node, 2, x); }
  SPOROS_INLINE void set_sources(int node, Sources x) const { set_part(node, 3, x); }

  SPOROS_INLINE TapeNode<T> operator[](int node) const {
    return {adjoint(node), left_weight(node), right_weight(node), sources(node)};
  }

  SPOROS_INLINE void set(int node, TapeNode<T> const& x) const {
    set_adjoint(node, x.adjoint);
    set_left_weight(node, x.left_weight);
    set_right_weight(node, x.right_weight);
    set_sources(node, x.sources);
  }

  /// What lies after so many `scalars` of a node. It may reach into the next nodes.
  template <class X>
  [[nodiscard]] SPOROS_INLINE X read(int node, int scalars) const {
    X x;
    if constexpr (on_device) {
      Word words[words_in<X>];
      SPOROS_UNROLL
      for (int i = 0; i < words_in<X>; ++i) words[i] = *word(node, (scalars * words_in<T>)+i);
      SPOROS_MEMCPY(static_cast<void*>(&x), words, sizeof(X));
    } else {
      SPOROS_MEMCPY(static_cast<void*>(&x), bytes(node, scalars), sizeof(X));
    }
    return x;
  }

  template <class X>
  SPOROS_INLINE void write(int node, int scalars, X const& x) const {
    if constexpr (on_device) {
      Word words[words_in<X>] = {};
      SPOROS_MEMCPY(words, static_cast<void const*>(&x), sizeof(X));
      SPOROS_UNROLL
      for (int i = 0; i < words_in<X>; ++i) *word(node, (scalars * words_in<T>)+i) = words[i];
    } else {
      SPOROS_MEMCPY(bytes(node, scalars), static_cast<void const*>(&x), sizeof(X));
    }
  }

private:
  template <class X>
  static constexpr int words_in = (sizeof(X) + sizeof(Word) - 1) / sizeof(Word);

  /// A CPU keeps the types, so that the compiler knows what a store cannot change.
  template <class X>
  [[nodiscard]] SPOROS_INLINE X part(int node, int scalars) const {
    if constexpr (on_device) {
      return read<X>(node, scalars);
    } else {
      return *static_cast<X const*>(bytes(node, scalars));
    }
  }

  template <class X>
  SPOROS_INLINE void set_part(int node, int scalars, X const& x) const {
    if constexpr (on_device) {
      write(node, scalars, x);
    } else {
      *static_cast<X*>(bytes(node, scalars)) = x;
    }
  }

  [[nodiscard]] SPOROS_INLINE void* bytes(int node, int scalars) const {
    return static_cast<char*>(start) + (node * sizeof(TapeNode<T>)) + (scalars * sizeof(T));
  }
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
    return {memory_, capacity_};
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
