// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <sporos/core/config.hpp>
#include <sporos/core/values.hpp>
#include <sporos/stack/detail/blend_active.hpp>
#include <sporos/stack/detail/pixel_types.hpp>
#include <sporos/stack/detail/taps.hpp>
#include <type_traits>
#include <utility>

// Sampling inside the user's own kernel.

namespace sporos::detail::stack {

/// The taps of a point, to which it refers, on each axis of an image.
template <int Taps, class T, int Dims>
struct Footprint {
  using Real = Primal<T>;

  T const* coordinates;
  AxisTaps<Taps, T, Index> axes[Dims];
  bool finite = true;
  bool empty = false;

  template <class Image>
  KOKKOS_FORCEINLINE_FUNCTION Footprint(Image const& image, Sampler const& sampler,
                                        T const (&point)[Dims])
      : coordinates(point) {
    SPOROS_UNROLL
    for (int d = 0; d < Dims; ++d) {
      auto const extent = static_cast<Index>(image.extent(d));
      finite = finite && is_finite(primal(point[d]));
      empty = empty || extent == 0;
      axes[d].place(sampler, pixel_map(sampler.coordinates, static_cast<Real>(extent)), point[d],
                    extent);
    }
  }

  /// The sample of the pixels `read(i, j, ...)`.
  template <class Sum, class Read>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sum value_by_subscripts(Sampler const& sampler,
                                                                    Read const& read) const {
    if (empty) return Sum{};
    if (!finite) return filled_with<Sum>(undefined());
    return blend_active<Sum>(axes, read, tap_count(sampler.filter), derivative_order<T>);
  }

  /// The sample of the plain numbers `read(offset)`.
  template <class Read>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T value(Sampler const& sampler,
                                                    Index const (&stride)[Dims],
                                                    Read const& read) const {
    if constexpr (std::floating_point<T>) {
      if (empty) return 0;
      if (!finite) return undefined();
      return blend(axes, stride, read, true);
    } else {
      return value_by_subscripts<T>(sampler, [&](auto... at) {
        Index offset = 0;
        int axis = 0;
        ((offset += at * stride[axis++]), ...);
        return read(offset);
      });
    }
  }

private:
  /// NaN, as are its derivatives by the point.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T undefined() const {
    T result(not_a_number<Real>());
    if constexpr (AdScalar<T>) {
      SPOROS_UNROLL
      for (int d = 0; d < Dims; ++d) result *= coordinates[d];
    }
    return result;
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

/// An image whose pixels can be read from memory, each of their parts by itself.
template <class Image>
concept StoredImage = Value<typename Image::value_type> && requires(Image const& image) {
  image.data();
  image.stride(0);
};

/// Samples any image, or the one `channel` of it that may be given.
template <class Image, class T, int Dims, class... Channel>
KOKKOS_FORCEINLINE_FUNCTION auto interpolate_image(Image const& image, Sampler const& sampler,
                                                   T const (&point)[Dims], Channel... channel) {
  if constexpr (StoredImage<Image>) {
    auto const offset =
        (Index{0} + ... + (image.data() != nullptr ? channel * image.stride(Dims) : 0));
    return interpolate_at(image, image.data() + offset, sampler, point);
  } else {
    using Pixel = std::remove_cv_t<typename Image::value_type>;
    using Part = std::remove_cv_t<decltype(point[0] * std::declval<PartOf<Pixel> const&>())>;
    // One size serves every filter, since reads that are differentiated outweigh the spare taps.
    return Footprint<most_taps, T, Dims>(image, sampler, point)
        .template value_by_subscripts<typename WithReal<Pixel, Part>::type>(
            sampler, [&](auto... at) { return image(at..., channel...); });
  }
}

/// A point on an image with channels. `(c)` samples one of them.
template <class Image, class T, int Dims>
struct Channels {
  Image image;
  Sampler sampler;
  T point[Dims];

  [[nodiscard]] KOKKOS_FUNCTION Index size() const { return image.extent(Dims); }

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index channel) const {
    return interpolate_image(image, sampler, point, channel);
  }
};

} // namespace sporos::detail::stack
