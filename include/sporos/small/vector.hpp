// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/entrywise.hpp>

namespace sporos {

/// `N` numbers as one value: `Vector<double, 3> x{1, 2, 3}`.
template <class T, int N>
struct Vector {
  static_assert(N > 0, "sporos::Vector needs at least one entry");
  using value_type = T;
  template <class U>
  using With = Vector<U, N>;
  static constexpr int entry_count = N;

  T entries[N];

  SPOROS_INLINE static constexpr int size() { return N; }

  SPOROS_INLINE constexpr T& operator[](int i) { return entries[i]; }
  SPOROS_INLINE constexpr T const& operator[](int i) const { return entries[i]; }

  template <class U>
    requires detail::Promotes<T, U>
  SPOROS_INLINE operator Vector<U, N>() const {
    return detail::convert_entries<U>(*this);
  }

  SPOROS_INLINE friend constexpr bool operator==(Vector const& a, Vector const& b) {
    return detail::equal_entries(a, b);
  }

  SPOROS_OWN_EXTREMA(Vector)
};

template <class T, class... Others>
KOKKOS_DEDUCTION_GUIDE Vector(T, Others...)
    -> Vector<std::common_type_t<T, Others...>, 1 + sizeof...(Others)>;

template <class T, class U>
SPOROS_INLINE constexpr auto cross(Vector<T, 3> const& a, Vector<U, 3> const& b) {
  return Vector{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// The signed area of the parallelogram.
template <class T, class U>
SPOROS_INLINE constexpr auto cross(Vector<T, 2> const& a, Vector<U, 2> const& b) {
  return a[0] * b[1] - a[1] * b[0];
}

} // namespace sporos
