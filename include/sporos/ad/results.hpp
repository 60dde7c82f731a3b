// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/tuple.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace sporos {

/// A value and its gradients, for `auto [value, dx] = ...` on the host and in kernels.
template <class... T>
struct Results {
  detail::Tuple<T...> all;
};

template <std::size_t I, class... T>
SPOROS_INLINE auto& get(Results<T...>& results) {
  return detail::slot<I>(results.all);
}

template <std::size_t I, class... T>
SPOROS_INLINE auto const& get(Results<T...> const& results) {
  return detail::slot<I>(results.all);
}

template <std::size_t I, class... T>
SPOROS_INLINE auto&& get(Results<T...>&& results) {
  auto& found = detail::slot<I>(results.all);
  return static_cast<std::remove_reference_t<decltype(found)>&&>(found);
}

namespace detail::ad {

template <class Numbers, class... T>
SPOROS_INLINE Results<T...> results_of(Slots<Numbers, T...> const& all) {
  return {all};
}

} // namespace detail::ad
} // namespace sporos

template <class... T>
struct std::tuple_size<sporos::Results<T...>> : std::integral_constant<std::size_t, sizeof...(T)> {
};

template <std::size_t I, class... T>
struct std::tuple_element<I, sporos::Results<T...>> {
  using type =
      std::remove_reference_t<decltype(sporos::get<I>(std::declval<sporos::Results<T...>&>()))>;
};
