// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/number_types.hpp>
#include <type_traits>

namespace sporos {

/// Describes an array element as `leaves` scalars of type `Leaf` that follow each other in memory.
template <class T>
struct ValueTraits;

template <detail::LeafNumber T>
struct ValueTraits<T> {
  using Leaf = T;
  static constexpr int leaves = 1;
};

/// What an array may hold: a real, integer or complex number, or a small array of them.
template <class T>
concept Value = requires { ValueTraits<std::remove_cv_t<T>>::leaves; };

template <Value T>
using Leaf = typename ValueTraits<std::remove_cv_t<T>>::Leaf;

template <Value T>
inline constexpr int leaf_count = ValueTraits<std::remove_cv_t<T>>::leaves;

} // namespace sporos
