// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <sporos/core/lift.hpp>
#include <sporos/core/values.hpp>
#include <sporos/small/matrix.hpp>
#include <sporos/small/vector.hpp>
#include <type_traits>
#include <utility>

// What a pixel is made of, and in which numbers it is sampled.

namespace sporos::detail::stack {

/// `Pixel` with `T` for its real numbers.
template <class Pixel, class T>
struct WithReal {
  using type = T;
  using Part = Pixel;
};

template <class Real, class T>
struct WithReal<Kokkos::complex<Real>, T> {
  using type = Kokkos::complex<T>;
  using Part = Real;
};

template <class Entry, int N, class T>
struct WithReal<Vector<Entry, N>, T> : WithReal<Entry, T> {
  using type = Vector<typename WithReal<Entry, T>::type, N>;
};

template <class Entry, int Rows, int Columns, class T>
struct WithReal<Matrix<Entry, Rows, Columns>, T> : WithReal<Entry, T> {
  using type = Matrix<typename WithReal<Entry, T>::type, Rows, Columns>;
};

/// The real numbers, integers or AD scalars that a pixel is made of.
template <class Pixel>
using PartOf = typename WithReal<std::remove_cv_t<Pixel>, float>::Part;

template <class Pixel>
inline constexpr int parts_of = leaf_count<Pixel> * (Complex<Leaf<Pixel>> ? 2 : 1);

/// The narrowest floating-point type that holds every `Part`.
template <class Part>
using RealFor = std::conditional_t<(sizeof(Part) <= 2 || std::same_as<Part, float>), float, double>;

/// The type of the weights at coordinates of the types `X`, and so of a sample of plain pixels.
template <class Pixel, class... X>
struct SampleOf {
  using Real = RealFor<Primal<PartOf<Pixel>>>;
  using type = decltype((std::declval<X const&>() * ... * Real{}));
};

} // namespace sporos::detail::stack
