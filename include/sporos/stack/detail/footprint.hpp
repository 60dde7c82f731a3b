// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <sporos/core/config.hpp>
#include <sporos/core/values.hpp>
#include <sporos/small/matrix.hpp>
#include <sporos/small/vector.hpp>
#include <sporos/stack/detail/taps.hpp>
#include <type_traits>

// Sampling inside the user's own kernel.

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

/// The real numbers or integers that a pixel is made of.
template <class Pixel>
using PartOf = typename WithReal<std::remove_cv_t<Pixel>, float>::Part;

template <class Pixel>
inline constexpr int parts_of = leaf_count<Pixel> * (Complex<Leaf<Pixel>> ? 2 : 1);

/// The narrowest floating-point type that holds every `Part`.
template <class Part>
using RealFor = std::conditional_t<(sizeof(Part) <= 2 || std::same_as<Part, float>), float, double>;

/// The type of a sample at coordinates of the types `X`.
template <class Pixel, class... X>
struct SampleOf {
  using Real = RealFor<PartOf<Pixel>>;
  using type = decltype((std::declval<X const&>() * ... * Real{}));
};

/// `blend` for AD scalars. A weight of zero still has a derivative, so it is left out only where
/// its product would spoil the value.
template <int Axis = 0, int Dims, int Taps, class T, class Read>
KOKKOS_FORCEINLINE_FUNCTION T blend_active(AxisTaps<Taps, T, Index> const (&axes)[Dims],
                                           Index const (&stride)[Dims], Read const& read, int taps,
                                           Index offset = 0) {
  T sum(Primal<T>{0});
  SPOROS_UNROLL
  for (int i = 0; i < Taps; ++i) {
    if (i >= taps || axes[Axis].index[i] < 0) continue;
    T const& weight = axes[Axis].weight[i];
    Index const at = offset + (axes[Axis].index[i] * stride[Axis]);
    auto const add = [&](auto const& inner) {
      if (!equals_zero(primal(weight)) || is_finite(primal(inner))) sum = sum + weight * inner;
    };
    if constexpr (Axis + 1 == Dims) {
      add(read(at));
    } else {
      add(blend_active<Axis + 1>(axes, stride, read, taps, at));
    }
  }
  return sum;
}

/// A point's taps on each axis of an image.
template <int Taps, class T, int Dims>
struct Footprint {
  using Real = Primal<T>;

  AxisTaps<Taps, T, Index> axes[Dims];
  bool finite = true;
  bool empty = false;

  template <class Image>
  KOKKOS_FORCEINLINE_FUNCTION Footprint(Image const& image, Sampler const& sampler,
                                        T const (&point)[Dims]) {
    SPOROS_UNROLL
    for (int d = 0; d < Dims; ++d) {
      auto const extent = static_cast<Index>(image.extent(d));
      finite = finite && is_finite(primal(point[d]));
      empty = empty || extent == 0;
      axes[d].place(sampler, pixel_map(sampler.coordinates, static_cast<Real>(extent)), point[d],
                    extent);
    }
  }

  template <class Read>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T value(Sampler const& sampler,
                                                    Index const (&stride)[Dims],
                                                    Read const& read) const {
    if (empty) return T(Real{0});
    if (!finite) return T(not_a_number<Real>());
    if constexpr (std::floating_point<T>) {
      return blend(axes, stride, read, true);
    } else {
      return blend_active(axes, stride, read, tap_count(sampler.filter));
    }
  }
};

/// Samples the pixels that start at `data`, each of their parts by itself.
template <int Taps, class Image, class Pixel, class T, int Dims>
KOKKOS_FORCEINLINE_FUNCTION auto interpolate_parts(Image const& image, Pixel const* data,
                                                   Sampler const& sampler, T const (&point)[Dims]) {
  using Part = PartOf<Pixel>;
  Footprint<Taps, T, Dims> const footprint(image, sampler, point);
  Index stride[Dims];
  for (int d = 0; d < Dims; ++d) stride[d] = static_cast<Index>(image.stride(d));
  auto const part = [&](int number) {
    return footprint.value(sampler, stride, [&](Index at) {
      auto const* const parts = reinterpret_cast<Part const*>(data + at);
      return static_cast<Primal<T>>(static_cast<RealFor<Part>>(parts[number]));
    });
  };
  if constexpr (std::same_as<Part, Pixel>) {
    return part(0);
  } else {
    typename WithReal<Pixel, T>::type result;
    for (int i = 0; i < parts_of<Pixel>; ++i) reinterpret_cast<T*>(&result)[i] = part(i);
    return result;
  }
}

template <class Image, class Pixel, class T, int Dims>
KOKKOS_FORCEINLINE_FUNCTION auto interpolate_at(Image const& image, Pixel const* data,
                                                Sampler const& sampler, T const (&point)[Dims]) {
  return tap_count(sampler.filter) <= 2 ? interpolate_parts<2>(image, data, sampler, point)
                                        : interpolate_parts<most_taps>(image, data, sampler, point);
}

/// A point on an image with channels. `(c)` samples one of them.
template <class Image, class T, int Dims>
struct Channels {
  Image image;
  Sampler sampler;
  T point[Dims];

  [[nodiscard]] KOKKOS_FUNCTION Index size() const { return image.extent(Dims); }

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index channel) const {
    Index const offset = image.data() != nullptr ? channel * image.stride(Dims) : 0;
    return interpolate_at(image, image.data() + offset, sampler, point);
  }
};

} // namespace sporos::detail::stack
