// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/number_types.hpp>
#include <sporos/core/detail/option_types.hpp>

#include <concepts>

// Which numbers and operations go together. The templates ask these functions in a `static_assert`,
// and the C interface asks them at run time.

namespace sporos::detail::type_rules {

/// Kernels see `bool` as `uint8`, but the rules tell them apart.
struct Kind {
  Type type;
  bool is_bool = false;
};

template <LeafNumber T>
inline constexpr Kind kind_of{type_of<T>, std::same_as<T, bool>};

KOKKOS_INLINE_FUNCTION constexpr bool keeps_imaginary_part(Kind to, Kind from) {
  return is_complex(to.type) || !is_complex(from.type);
}

KOKKOS_INLINE_FUNCTION constexpr bool keeps_magnitude(Kind to, Kind from) {
  return !to.is_bool || from.is_bool;
}

KOKKOS_INLINE_FUNCTION constexpr bool can_combine(Kind target) {
  return !target.is_bool;
}

KOKKOS_INLINE_FUNCTION constexpr bool can_index(Kind kind) {
  return is_integer(kind.type) && !kind.is_bool;
}

/// What a mask, a coordinate or the weight of a sample may be.
KOKKOS_INLINE_FUNCTION constexpr bool is_real(Kind kind) {
  return !is_complex(kind.type);
}

/// What a softmax works on.
KOKKOS_INLINE_FUNCTION constexpr bool is_floating(Kind kind) {
  return is_real(kind) && !is_integer(kind.type);
}

/// What samples, deposits and their gradients go into.
KOKKOS_INLINE_FUNCTION constexpr bool holds_fractions(Kind kind) {
  return !is_integer(kind.type);
}

KOKKOS_INLINE_FUNCTION constexpr bool can_deposit(Kind patches, Kind charges) {
  return is_real(patches) == is_real(charges);
}

KOKKOS_INLINE_FUNCTION constexpr bool is_defined(Operation operation, Kind target) {
  return is_real(target) || (operation != Operation::min && operation != Operation::max);
}

KOKKOS_INLINE_FUNCTION constexpr bool can_reproduce(Operation operation, Kind target) {
  return operation != Operation::prod || is_integer(target.type);
}

/// Whether the gradient of a scatter depends on the old target and the values.
KOKKOS_INLINE_FUNCTION constexpr bool adjoint_reads_terms(Operation operation) {
  return operation != Operation::sum && operation != Operation::mean &&
         operation != Operation::last;
}

} // namespace sporos::detail::type_rules
