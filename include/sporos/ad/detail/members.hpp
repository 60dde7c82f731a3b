// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/tuple.hpp>

#include <cstddef>
#include <utility>

// Finds the members of an aggregate, which C++20 can do only by trying.

namespace sporos::detail::ad {

inline constexpr std::size_t most_members = 16;

template <std::size_t>
struct AnyMember {
  template <class T>
  operator T() const;
};

template <class X, std::size_t... I>
constexpr bool takes_values(std::index_sequence<I...> /*positions*/) {
  return requires { X{AnyMember<I>{}...}; };
}

/// With braces around each, an array member takes one value and not one for each entry.
template <class X, std::size_t... I>
constexpr bool takes_exactly_braced(std::index_sequence<I...> /*positions*/) {
  return requires { X{{AnyMember<I>{}}...}; } &&
         !requires { X{{AnyMember<I>{}}..., AnyMember<0>{}}; };
}

/// 0 if there are too many.
template <class X, std::size_t... N>
constexpr std::size_t count_members(std::index_sequence<N...> /*counts*/) {
  std::size_t plain = 0;
  std::size_t braced = 0;
  ((plain = takes_values<X>(std::make_index_sequence<N + 1>{}) ? N + 1 : plain), ...);
  ((braced = takes_exactly_braced<X>(std::make_index_sequence<N + 1>{}) ? N + 1 : braced), ...);
  std::size_t const count = braced > 0 ? braced : plain;
  return count <= most_members ? count : 0;
}

template <class X>
inline constexpr std::size_t member_count =
    count_members<X>(std::make_index_sequence<most_members + 1>{});

template <class... T>
SPOROS_INLINE auto refer_to(T const&... values) {
  return Slots<std::index_sequence_for<T...>, T const&...>{{values}...};
}

/// A `Tuple` of references to the `count` members of `x`.
template <std::size_t count, class X>
SPOROS_INLINE auto members_of(X const& x) {
  static_assert(count > 0, "sporos: this struct has more than 16 members, or none that can be "
                           "found; specialise sporos::Structure for it");
  if constexpr (count == 1) {
    auto const& [a] = x;
    return refer_to(a);
  } else if constexpr (count == 2) {
    auto const& [a, b] = x;
    return refer_to(a, b);
  } else if constexpr (count == 3) {
    auto const& [a, b, c] = x;
    return refer_to(a, b, c);
  } else if constexpr (count == 4) {
    auto const& [a, b, c, d] = x;
    return refer_to(a, b, c, d);
  } else if constexpr (count == 5) {
    auto const& [a, b, c, d, e] = x;
    return refer_to(a, b, c, d, e);
  } else if constexpr (count == 6) {
    auto const& [a, b, c, d, e, f] = x;
    return refer_to(a, b, c, d, e, f);
  } else if constexpr (count == 7) {
    auto const& [a, b, c, d, e, f, g] = x;
    return refer_to(a, b, c, d, e, f, g);
  } else if constexpr (count == 8) {
    auto const& [a, b, c, d, e, f, g, h] = x;
    return refer_to(a, b, c, d, e, f, g, h);
  } else if constexpr (count == 9) {
    auto const& [a, b, c, d, e, f, g, h, i] = x;
    return refer_to(a, b, c, d, e, f, g, h, i);
  } else if constexpr (count == 10) {
    auto const& [a, b, c, d, e, f, g, h, i, j] = x;
    return refer_to(a, b, c, d, e, f, g, h, i, j);
  } else if constexpr (count == 11) {
    auto const& [a, b, c, d, e, f, g, h, i, j, k] = x;
    return refer_to(a, b, c, d, e, f, g, h, i, j, k);
  } else if constexpr (count == 12) {
    auto const& [a, b, c, d, e, f, g, h, i, j, k, l] = x;
    return refer_to(a, b, c, d, e, f, g, h, i, j, k, l);
  } else if constexpr (count == 13) {
    auto const& [a, b, c, d, e, f, g, h, i, j, k, l, m] = x;
    return refer_to(a, b, c, d, e, f, g, h, i, j, k, l, m);
  } else if constexpr (count == 14) {
    auto const& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = x;
    return refer_to(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
  } else if constexpr (count == 15) {
    auto const& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = x;
    return refer_to(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
  } else if constexpr (count == 16) {
    auto const& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = x;
    return refer_to(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);
  }
}

} // namespace sporos::detail::ad
