// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <cstddef>
#include <utility>

// A tuple that kernels can use, which `std::tuple` is not.

namespace sporos::detail {

template <std::size_t I, class T>
struct Slot {
  T value;
};

template <class Numbers, class... T>
struct Slots;

template <std::size_t... I, class... T>
struct Slots<std::index_sequence<I...>, T...> : Slot<I, T>... {};

template <class... T>
using Tuple = Slots<std::index_sequence_for<T...>, T...>;

template <class... T>
SPOROS_INLINE Tuple<T...> tuple_of(T const&... values) {
  return {{values}...};
}

template <std::size_t I, class T>
SPOROS_INLINE T& slot(Slot<I, T>& tuple) {
  return tuple.value;
}

template <std::size_t I, class T>
SPOROS_INLINE T const& slot(Slot<I, T> const& tuple) {
  return tuple.value;
}

/// `f(values...)`
SPOROS_MAY_CALL_HOST
template <std::size_t... I, class... T, class F>
SPOROS_INLINE decltype(auto)
unpack([[maybe_unused]] Slots<std::index_sequence<I...>, T...> const& tuple, F const& f) {
  return f(slot<I>(tuple)...);
}

SPOROS_INLINE Tuple<> joined() {
  return {};
}

template <class First, class... Rest>
SPOROS_INLINE auto joined(First const& first, Rest const&... rest) {
  auto const others = joined(rest...);
  return unpack(first, [&](auto const&... a) {
    return unpack(others, [&](auto const&... b) { return tuple_of(a..., b...); });
  });
}

} // namespace sporos::detail
