// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/scratch_atomics.hpp>
#include <sporos/core/config.hpp>
#include <sporos/core/detail/atomics.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// A reduction tells a strategy how terms combine. It has
//
//     Value, Total            the types of an update and of a partial result; a cell is a Total too
//     lift(cell)              a callable that makes a Total of a Value that is bound for that cell
//     identity(), join(a, b)
//     empty_cell(), total_of(cell)
//     apply(cell, total)      joins into a cell that no other thread touches
//     rounds                  whether the order of the joins shows in the result
//
// and, if it `has_atomics`,
//
//     join_in_scratch(slot, total)
//     apply_atomic(cell, total, seen)   where, if it `looks`, `seen` is what the cell held some
//     time before

namespace sporos::detail {

/// Unlike `==`, this tells +0.0 from -0.0, and finds a NaN equal to itself.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool have_same_bits(T x, T y) {
  std::uint32_t a[sizeof(T) / 4];
  std::uint32_t b[sizeof(T) / 4];
  SPOROS_MEMCPY(a, &x, sizeof(T));
  SPOROS_MEMCPY(b, &y, sizeof(T));
  std::uint32_t difference = 0;
  for (unsigned i = 0; i < sizeof(T) / 4; ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

/// The parts that most reductions share.
template <class Self, class V, class T>
struct ReductionBase { // NOLINT(bugprone-crtp-constructor-accessibility): they are aggregates
  using Value = V;
  using Total = T;
  static constexpr bool has_atomics = true;
  static constexpr bool is_exact_pass = false; ///< one of the two of a reproducible sum
  static constexpr bool looks = false;
  static constexpr bool rounds = false;

  struct Cast {
    KOKKOS_FORCEINLINE_FUNCTION Total operator()(Value value) const {
      return static_cast<Total>(value);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION static Cast lift(Total const* /*cell*/) { return {}; }

  KOKKOS_FORCEINLINE_FUNCTION void apply(Total& cell, Total total) const {
    cell = self().join(cell, total);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Total empty_cell() const { return self().identity(); }
  KOKKOS_FORCEINLINE_FUNCTION static Total total_of(Total cell) { return cell; }

  KOKKOS_FORCEINLINE_FUNCTION static void apply_atomic(Total* cell, Total total, Total /*seen*/) {
    Self::template join_atomic<DeviceAtomics>(cell, total);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void join_in_scratch(Total* slot, Total total) {
    Self::template join_atomic<ScratchAtomics>(slot, total);
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Self const& self() const {
    return static_cast<Self const&>(*this);
  }
};

/// Integers are summed as unsigned ones, which wrap.
template <class T, class V = T>
struct Sum : ReductionBase<Sum<T, V>, V, T> {
  static constexpr bool rounds = std::floating_point<T>;

  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return -T{0}; }

  KOKKOS_FORCEINLINE_FUNCTION static T join(T a, T b) {
    if constexpr (std::signed_integral<T>) {
      return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) + b);
    } else {
      return a + b;
    }
  }

  template <class Atomics>
  KOKKOS_FORCEINLINE_FUNCTION static void join_atomic(T* cell, T total) {
    Atomics::add(cell, total);
  }
};

} // namespace sporos::detail
