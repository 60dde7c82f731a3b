// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/stack/detail/footprint.hpp>
#include <type_traits>

namespace sporos {

/// The value of `image` at a point, given in the order of its axes: by default, {{0, 10}, {20, 30}}
/// at (0.5, 1) is 20. The image is a View, a member of a stack, or what a differentiated function
/// gets for a `shared` or `duplicated` View, whose gradient there is {{0, 0.5}, {0, 0.5}}. The
/// coordinates may be AD scalars. An axis beyond them is channels, and then the result is called
/// with one: `interpolate(rgb, sampler, row, col)(c)`.
template <class Image, class... X>
KOKKOS_FORCEINLINE_FUNCTION auto interpolate(Image const& image, Sampler sampler, X const&... x) {
  using namespace detail::stack;
  constexpr int dims = sizeof...(X);
  constexpr int rank = static_cast<int>(Image::rank());
  static_assert(dims >= 1 && dims <= 3 && (rank == dims || rank == dims + 1),
                "sporos::interpolate takes 1 to 3 coordinates, one an axis, and at most one more "
                "axis of channels");
  static_assert(detail::Number<PartOf<typename Image::value_type>>,
                "sporos::interpolate needs numbers as pixels");
  using T = typename SampleOf<typename Image::value_type, X...>::type;
  if constexpr (rank == dims) {
    T const point[dims] = {static_cast<T>(x)...};
    return interpolate_image(image, sampler, point);
  } else {
    return Channels<Image, T, dims>{image, sampler, {static_cast<T>(x)...}};
  }
}

/// The pixels that a coordinate touches along one axis, with the border applied.
template <class T>
struct Stencil {
  int count = 0;
  Index index[detail::stack::most_taps] = {}; ///< inside the axis; a border may repeat one
  T weight[detail::stack::most_taps] = {};
  bool finite = true; ///< false for a NaN or infinite coordinate, which has no taps
};

/// One axis's taps and weights: the linear filter at 1.25 has the taps {1, 2} with {0.75, 0.25}.
/// Those of weight zero are left out, unless `x` is an AD scalar.
template <class X>
KOKKOS_FORCEINLINE_FUNCTION auto stencil(Sampler sampler, X const& x, Index extent) {
  using namespace detail::stack;
  using T = std::conditional_t<std::integral<X>, double, X>;
  AxisTaps<most_taps, T, Index> taps;
  taps.place(sampler, pixel_map(sampler.coordinates, static_cast<detail::Primal<T>>(extent)),
             static_cast<T>(x), extent);
  Stencil<T> result;
  result.finite = detail::stack::is_finite(primal(static_cast<T>(x)));
  if (!result.finite || extent <= 0) return result;
  SPOROS_UNROLL
  for (int i = 0; i < most_taps; ++i) {
    if (i >= tap_count(sampler.filter) || taps.index[i] < 0) continue;
    if (std::floating_point<T> && primal(taps.weight[i]) == 0) continue;
    result.index[result.count] = taps.index[i];
    result.weight[result.count++] = taps.weight[i];
  }
  return result;
}

} // namespace sporos
