// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/layers/dense.hpp>

#include <concepts>

namespace sporos {

/// A layer of a network: the `Vector` of `Rows` numbers `weights * x + bias`. `weights` has shape
/// (Rows, N) and `bias` (Rows); each is a View or `shared`, and `bias` may be `none`. With weights
/// {{1, 2}, {3, 4}} and a bias {10, 20}, `x` = {1, 1} gives {13, 27}.
///
/// Other shapes are a `ShapeError`, or in a GPU's kernel that cannot report one an abort.
template <int Rows, class Weights, class Bias, class T, int N>
SPOROS_INLINE auto dense(Weights const& weights, Bias const& bias, Vector<T, N> const& x) {
  return detail::ad::dense_layer<Rows>(weights, bias, x);
}

/// The same with `weights(species, :, :)` and `bias(species, :)`. Any other species is an
/// `IndexError`.
template <int Rows, class Weights, class Bias, class T, int N>
SPOROS_INLINE auto dense(Weights const& weights, Bias const& bias, Vector<T, N> const& x,
                         std::integral auto species) {
  return detail::ad::dense_layer<Rows>(weights, bias, x, static_cast<Index>(species));
}

} // namespace sporos
