// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/expr/detail/entry_functions.hpp>

namespace sporos {

template <class A, class B>
  requires detail::expr::Mixed<A, B>
SPOROS_INLINE auto operator+(A const& a, B const& b) {
  return detail::expr::lift(detail::rule::Add{}, a, b);
}

template <class A, class B>
  requires detail::expr::Mixed<A, B>
SPOROS_INLINE auto operator-(A const& a, B const& b) {
  return detail::expr::lift(detail::rule::Subtract{}, a, b);
}

template <class A, class B>
  requires detail::expr::Mixed<A, B>
SPOROS_INLINE auto operator*(A const& a, B const& b) {
  return detail::expr::lift(detail::rule::Multiply{}, a, b);
}

template <class A, class B>
  requires detail::expr::Mixed<A, B>
SPOROS_INLINE auto operator/(A const& a, B const& b) {
  return detail::expr::lift(detail::rule::Divide{}, a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator==(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::eq>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator!=(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::ne>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator<(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::lt>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator<=(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::le>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator>(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::gt>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator>=(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::ge>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator&&(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::both>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator||(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::either>(a, b);
}

template <class A, detail::expr::Compared<A> B>
SPOROS_INLINE auto operator%(A const& a, B const& b) {
  return detail::expr::test<detail::expr::Test::remainder>(a, b);
}

template <LazyArray A>
SPOROS_INLINE auto operator!(A const& a) {
  return a == false;
}

/// `x` where `condition` is true or not 0, and else `y`. The other is not computed, and has no part
/// in the gradient. So it can guard an index: with `a` = {10, 20} and `i` = {1, -1},
/// `where(i >= 0, take(a, i), 5)` is {20, 5}.
template <class Condition, class X, class Y>
  requires ReadableArray<Condition> || ReadableArray<X> || ReadableArray<Y>
SPOROS_INLINE auto where(Condition const& condition, X const& x, Y const& y) {
  using namespace detail::expr;
  return choice(node_of(condition), among<X, Y>(x), among<X, Y>(y));
}

/// The entries converted as by `static_cast`: `cast<int>` of {1.9, -1.9} is {1, -1}.
template <Value To, class From>
SPOROS_INLINE auto cast(From const& x) {
  using namespace detail::expr;
  return elementwise(Cast<To>{}, node_of(x));
}

/// `f` of the operands' entries: with `f` = `x * y + 1`, {1, 2} and {3, 4} give {4, 9}. It runs
/// where the array is read, and has no side effects. For `backward` it must be generic in its
/// scalar type, and may call a `custom_rule`.
template <class F, class First, class... Rest>
  requires detail::expr::Term<First>
SPOROS_INLINE auto apply(F const& f, First const& first, Rest const&... rest) {
  using namespace detail::expr;
  constexpr bool fits = std::invocable<F const&, typename NodeOf<First>::value_type,
                                       typename NodeOf<Rest>::value_type...>;
  static_assert(fits, "sporos::apply needs a function of one entry of each operand");
  if constexpr (fits) {
    return elementwise(ByFunction<F>{f}, among<First, Rest...>(first),
                       among<First, Rest...>(rest)...);
  }
}

} // namespace sporos
