// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/layers/arithmetic.hpp>
#include <sporos/ad/detail/layers/recording.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>

// Checks a layer's shapes, and chooses how it is worked out.

namespace sporos::detail::ad {

[[noreturn]] void fail_dense(char const* array, int axis, Index extent, int wanted);
[[noreturn]] void fail_species(char const* array, Index species, Index count);

template <int... Extents, class Array, class... Species>
SPOROS_INLINE void require_layer_shape([[maybe_unused]] char const* name,
                                       [[maybe_unused]] Array const& array,
                                       [[maybe_unused]] Species... species) {
  if constexpr (!std::same_as<Array, None>) {
    static_assert(Array::rank() == sizeof...(Species) + sizeof...(Extents),
                  "sporos::dense takes weights of rank 2 and a bias of rank 1, or with a species "
                  "one axis more before those");
    int axis = sizeof...(Species);
    int const extents[] = {Extents...};
    SPOROS_UNROLL_SMALL
    for (int const wanted : extents) {
      if (array.extent_int(axis) != wanted) {
        KOKKOS_IF_ON_HOST((fail_dense(name, axis, array.extent_int(axis), wanted);))
        KOKKOS_IF_ON_DEVICE(
            (Kokkos::abort("sporos::dense: the weights or the bias have the wrong shape");))
      }
      ++axis;
    }
    if constexpr (sizeof...(Species) > 0) {
      Index const which = (species, ...);
      if (which < 0 || which >= array.extent_int(0)) {
        KOKKOS_IF_ON_HOST((fail_species(name, which, array.extent_int(0));))
        KOKKOS_IF_ON_DEVICE((Kokkos::abort("sporos::dense: the species has no weights");))
      }
    }
  }
}

/// For a census: the weights as constants, whose subscripts do not count.
template <class S, class Array>
SPOROS_INLINE decltype(auto) uncounted(Array const& array) {
  if constexpr (OutsideView<Array>) {
    return array.input().lift(Constants<S>{}, 0);
  } else {
    return array;
  }
}

template <class S>
inline constexpr bool is_of_census = false;

template <class T, class Kernel>
inline constexpr bool is_of_census<Forward<T, 1, Census<Kernel>>> = true;

template <int Rows, class Weights, class Bias, class X, int Columns>
SPOROS_INLINE auto dense_layer(Weights const& weights, Bias const& bias,
                               Vector<X, Columns> const& x, auto... species) {
  require_layer_shape<Rows, Columns>("weights", weights, species...);
  require_layer_shape<Rows>("biases", bias, species...);
  using S = CoreOf<OutermostOf<X, ScalarOf<Weights>, ScalarOf<Bias>>>;
  note_wide<S>();
  if constexpr (is_of_census<S>) {
    return dense_by_arithmetic<Rows, false>(uncounted<S>(weights), uncounted<S>(bias), x,
                                            species...);
  } else if constexpr (is_on_long_tape<S> && TabulatedWeights<Weights, S>) {
    using Y = decltype(dense_row(weights, bias, x, 0, species...));
    return dense_on_tape<Y, Rows>(weights, bias, x, species...);
  } else {
    return dense_by_arithmetic<Rows, !AdScalar<S>>(weights, bias, x, species...);
  }
}

} // namespace sporos::detail::ad
