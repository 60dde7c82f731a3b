// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/small/detail/map_entries.hpp>

namespace sporos {

template <detail::SmallArray A>
SPOROS_INLINE constexpr auto operator-(A const& a) {
  return detail::map_entries([](auto const& x) { return -x; }, a);
}

template <class A, detail::SameShape<A> B>
SPOROS_INLINE constexpr auto operator+(A const& a, B const& b) {
  return detail::map_entries([](auto const& x, auto const& y) { return x + y; }, a, b);
}

template <class A, detail::SameShape<A> B>
SPOROS_INLINE constexpr auto operator-(A const& a, B const& b) {
  return detail::map_entries([](auto const& x, auto const& y) { return x - y; }, a, b);
}

template <detail::SmallArray A, detail::Number S>
SPOROS_INLINE constexpr auto operator*(A const& a, S const& factor) {
  return detail::map_entries([&](auto const& x) { return x * factor; }, a);
}

template <detail::Number S, detail::SmallArray A>
SPOROS_INLINE constexpr auto operator*(S const& factor, A const& a) {
  return a * factor;
}

template <detail::SmallArray A, detail::Number S>
SPOROS_INLINE constexpr auto operator/(A const& a, S const& divisor) {
  return detail::map_entries([&](auto const& x) { return x / divisor; }, a);
}

template <class A, detail::SameShape<A> B>
SPOROS_INLINE constexpr A& operator+=(A& a, B const& b) {
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < A::entry_count; ++i) a.entries[i] += b.entries[i];
  return a;
}

template <class A, detail::SameShape<A> B>
SPOROS_INLINE constexpr A& operator-=(A& a, B const& b) {
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < A::entry_count; ++i) a.entries[i] -= b.entries[i];
  return a;
}

/// `factor` is a copy, since it may be one of the entries.
template <detail::SmallArray A, detail::Number S>
SPOROS_INLINE constexpr A& operator*=(A& a, S factor) {
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < A::entry_count; ++i) a.entries[i] *= factor;
  return a;
}

template <detail::SmallArray A, detail::Number S>
SPOROS_INLINE constexpr A& operator/=(A& a, S divisor) {
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < A::entry_count; ++i) a.entries[i] /= divisor;
  return a;
}

/// The product entry by entry.
template <class A, detail::SameShape<A> B>
SPOROS_INLINE constexpr auto hadamard(A const& a, B const& b) {
  return detail::map_entries([](auto const& x, auto const& y) { return x * y; }, a, b);
}

template <detail::SmallArray A>
SPOROS_INLINE constexpr auto sum(A const& a) {
  auto total = a.entries[0];
  SPOROS_UNROLL_SMALL
  for (int i = 1; i < A::entry_count; ++i) total += a.entries[i];
  return total;
}

/// The sum of the products of all entries, for matrices too. It conjugates nothing.
template <class A, detail::SameShape<A> B>
SPOROS_INLINE constexpr auto dot(A const& a, B const& b) {
  return sum(hadamard(a, b));
}

template <detail::SmallArray A>
SPOROS_INLINE constexpr auto squared_norm(A const& a) {
  if constexpr (detail::Complex<typename A::value_type>) {
    return sum(detail::map_entries([](auto const& x) { return (x * Kokkos::conj(x)).real(); }, a));
  } else {
    return dot(a, a);
  }
}

/// The Euclidean or Frobenius norm, even where its square is out of range. Its gradient at 0 is 0.
template <detail::SmallArray A>
SPOROS_INLINE decltype(auto) norm(A const& a) {
  using namespace detail;
  using T = typename A::value_type;
  if constexpr (requires { lift_norm(a); }) {
    return lift_norm(a);
  } else if constexpr (std::integral<T>) {
    return norm(convert_entries<double>(a));
  } else if constexpr (HalfPrecision<T>) {
    return T(norm(convert_entries<float>(a)));
  } else {
    auto const squares = squared_norm(a);
    auto const [there, back] = scaling_for(primal(squares));
    // On a GPU a branch would keep the compiler from moving a length out of a loop.
    if (!on_device && there == 1) return apply_rule<rule::Length>(squares);
    return apply_rule<rule::Length>(squared_norm(a * there)) * back;
  }
}

template <class A, detail::SameShape<A> B>
SPOROS_INLINE constexpr auto where(bool condition, A const& a, B const& b) {
  return detail::map_entries([&](auto const& x, auto const& y) { return where(condition, x, y); },
                             a, b);
}

template <detail::SmallArray A>
  requires Value<typename A::value_type>
struct ValueTraits<A> {
  using Leaf = sporos::Leaf<typename A::value_type>;
  static constexpr int leaves = A::entry_count * leaf_count<typename A::value_type>;
};

} // namespace sporos
