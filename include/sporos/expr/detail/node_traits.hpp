// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/special_values.hpp>
#include <sporos/expr/detail/axis_map.hpp>
#include <sporos/small/entrywise.hpp>
#include <type_traits>

// A node has, besides what `Expression` gives it,
//
//     extent(axis), has_gradient, contents
//     products                      the matmuls that it reaches through elementwise nodes alone
//     bind(frame, binder)           its reader; the binder decides how arrays and sums are read
//     inspect(visitor, in_place)    shows each array, and whether an element reads only its own
//                                   place in it

namespace sporos::detail::expr {

/// What a node and those below it do, besides reading arrays and arithmetic.
struct Contents {
  bool calls = false;          ///< a function of the user's, by `generate` or `apply`
  bool checks = false;         ///< indices, by a `take` with `bounds::check`
  bool calls_in_folds = false; ///< a fold is a sum or a product
  int folds = 0;               ///< those that lie in no other

  KOKKOS_FUNCTION constexpr Contents operator+(Contents const& other) const {
    return {calls || other.calls, checks || other.checks, calls_in_folds || other.calls_in_folds,
            folds + other.folds};
  }

  /// Those of a fold whose operands have these.
  [[nodiscard]] KOKKOS_FUNCTION constexpr Contents folded() const {
    return {calls, checks, calls, 1};
  }
};

/// Whether it can do harm to read an entry of `E` that is not wanted.
template <class E>
inline constexpr bool needs_guard = E::contents.calls || E::contents.checks;

/// `x == 0`, which fast math would make true of a NaN.
template <class T>
SPOROS_INLINE bool is_zero(T const& x) {
  if constexpr (Binary32Or64<T> && assumes_finite_math) {
    return FloatBits<T>::magnitude_of(x) == 0;
  } else {
    return x == T{};
  }
}

/// The type in which a stored `T` is computed.
template <class T>
using Computed = std::conditional_t<HalfPrecision<T>, float, T>;

/// The entries that pass a gradient on.
template <class T>
concept Differentiable =
    std::floating_point<T> || (SmallArray<T> && std::floating_point<typename T::value_type>);

/// Whether stored entries `G` can be the gradient of stored entries `T`.
template <class T, class G>
concept CanHaveGradient = Differentiable<Computed<T>> && Differentiable<Computed<G>> &&
                          (SameShape<T, G> || (LeafNumber<T> && LeafNumber<G>));

template <class To, class From>
SPOROS_INLINE To convert(From const& x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (SmallArray<To>) {
    To all{};
    SPOROS_UNROLL
    for (int i = 0; i < To::entry_count; ++i) {
      if constexpr (SmallArray<From>) {
        all.entries[i] = convert<typename To::value_type>(x.entries[i]);
      } else {
        all.entries[i] = convert<typename To::value_type>(x);
      }
    }
    return all;
  } else if constexpr (HalfPrecision<From> || (HalfPrecision<To> && std::integral<From>)) {
    return static_cast<To>(static_cast<float>(x));
  } else {
    return static_cast<To>(x); // NOLINT(bugprone-signed-char-misuse): it is a number
  }
}

/// Reads each entry when it is asked for, sums and products too. It needs no memory.
struct OnDemand {
  template <class Leaf, class Where>
  SPOROS_INLINE auto leaf(Leaf const& node, Where const& frame) const {
    return node.values.reader(frame);
  }

  template <class Node, class Where>
  SPOROS_INLINE auto fold(Node const& node, Where const& frame) const {
    return node.fold(frame, *this);
  }

  /// The binder for the operands of a node that is not elementwise.
  [[nodiscard]] SPOROS_INLINE OnDemand const& below() const { return *this; }
};

template <int N, class Reader>
using StateOf = typename Reader::template State<N>;

/// The first entry of a pack.
template <class Reader, int L, int N>
SPOROS_INLINE auto read_one(Reader const& reader, Place<L, N> const& place) {
  StateOf<1, Reader> state{};
  reader.fetch(state, place.template widened<0, 1>());
  return reader.value(state, 0);
}

template <class E>
SPOROS_INLINE auto entry_at(E const& e, AxisMap<rank_of<E>, 1> const& frame) {
  OnDemand const binder;
  return read_one(e.bind(frame, binder), Place<1, 1>{});
}

} // namespace sporos::detail::expr
