// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/arguments.hpp>
#include <sporos/ad/detail/atoms/displacements.hpp>

#include <concepts>

namespace sporos {

/// Passes term `k` a list whose entry `j` is `x(neighbour j) - x(k)`, with `size()`, `[j]`,
/// `index(j)` and `edge(j)`. The arrays are those of `ragged`, and the gradient goes to both atoms.
/// With atoms at (1, 0, 0) and (9, 0, 0) that list each other, term 0 gets {(8, 0, 0)}, and with
/// `periodic(Vector{10., 10., 10.})` it gets {(-2, 0, 0)}.
///
/// Options: `periodic`, `shifts`, `within`, `index_mask`, `virial`.
template <int Width = 0, class View, class... Rest>
auto displacements(View const& x, Rest const&... rest) {
  using namespace detail::ad;
  auto const lists = unpack(pointers_to<false>(rest...),
                            [&](auto const*... arrays) { return ragged<Width>(x, *arrays...); });
  return unpack(pointers_to<true>(rest...),
                [&](auto const*... options) { return displacements_of(lists, *options...); });
}

/// For `displacements`: each is to the nearest image, in the box whose vectors are the rows of
/// `cell`. The atoms need not lie inside it.
template <std::floating_point Real, int Axes>
detail::ad::Setting<detail::ad::Periodic, Matrix<Real, Axes, Axes>>
periodic(Matrix<Real, Axes, Axes> const& cell) {
  return {{}, cell};
}

/// The same for a box with right angles.
template <class Number, int Axes>
auto periodic(Vector<Number, Axes> const& sides) {
  Matrix<std::conditional_t<std::integral<Number>, double, Number>, Axes, Axes> cell{};
  for (int c = 0; c < Axes; ++c) cell(c, c) = sides[c];
  return periodic(cell);
}

/// For `displacements`, with `periodic`: the image lies `counts(edge, :)` cells on, or for padded
/// rows `counts(k, column, :)`. So an atom may list several images of another, and its own.
template <InputArray View>
detail::ad::Setting<detail::ad::Shifts, View> shifts(View const& counts) {
  return {{}, counts};
}

/// For `displacements`: only the neighbours that are nearer than `cutoff`, or at a distance of NaN.
inline detail::ad::Setting<detail::ad::Within, double> within(double cutoff) {
  return {{}, cutoff};
}

/// For `displacements`: only these `bits` of a stored index count, as in the lists of LAMMPS.
detail::ad::Setting<detail::ad::IndexMask, Index> index_mask(std::integral auto bits) {
  return {{}, static_cast<Index>(bits)};
}

/// For `displacements`: adds `seed * r[a] * dE/dr[b]` of every displacement `r` to `sums(a, b)`, or
/// for term `k` to `sums(k, a, b)`. The View may hold a `Matrix` in place of the last two axes.
template <OutputArray View>
detail::ad::Setting<detail::ad::Virial, View> virial(View const& sums) {
  static_assert(std::floating_point<Leaf<detail::Element<View>>>,
                "sporos::virial takes a View of float or double");
  return {{}, sums};
}

} // namespace sporos
