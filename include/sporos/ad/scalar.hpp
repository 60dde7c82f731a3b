// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/scalar_of.hpp>

#include <type_traits>
#include <utility>

namespace sporos {

/// The scalar that arithmetic on numbers, small arrays, structs, lists and weights of these types
/// gives: `Scalar<Vector<float, 3>, double>` is `double`, and it is an AD scalar if one of them is
/// differentiated. So `Scalar<V, List> energy = 0;` can take terms of both.
template <class First, class... Rest>
using Scalar =
    std::remove_cvref_t<decltype((std::declval<detail::ad::ScalarOf<First> const&>() * ... *
                                  std::declval<detail::ad::ScalarOf<Rest> const&>()))>;

} // namespace sporos
