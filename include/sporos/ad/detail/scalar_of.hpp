// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/outside.hpp>

#include <type_traits>
#include <utility>

namespace sporos::detail::ad {

template <class X>
concept List = requires(X const& x) {
  x.size();
  x[0];
};

template <class Entries>
struct Pairs {
  using value_type = std::remove_cvref_t<decltype(std::declval<Entries const&>()[0])>;
  Entries const& list;
};

template <class X>
constexpr auto find_scalar_of() {
  if constexpr (Number<X>) {
    return std::type_identity<X>{};
  } else if constexpr (Differentiable<X> && !SmallArray<X>) {
    return find_leaf<X>();
  } else if constexpr (requires { typename X::value_type; }) {
    return find_scalar_of<std::remove_cv_t<typename X::value_type>>();
  } else if constexpr (List<X> || std::is_array_v<X>) {
    return find_scalar_of<std::remove_cvref_t<decltype(std::declval<X const&>()[0])>>();
  } else {
    return std::type_identity<bool>{}; // which gives way to every other number
  }
}

/// The type of the numbers in `X`.
template <class X>
using ScalarOf = typename decltype(find_scalar_of<std::remove_cvref_t<X>>())::type;

} // namespace sporos::detail::ad
