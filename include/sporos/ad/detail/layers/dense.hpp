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

/// On the host it throws instead of returning a fault.
template <int... Extents, class Array, class... Species>
SPOROS_INLINE LayerFault fault_in([[maybe_unused]] char const* name,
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
        KOKKOS_IF_ON_DEVICE((return LayerFault::shape;))
      }
      ++axis;
    }
    if constexpr (sizeof...(Species) > 0) {
      Index const which = (species, ...);
      if (which < 0 || which >= array.extent_int(0)) {
        KOKKOS_IF_ON_HOST((fail_species(name, which, array.extent_int(0));))
        KOKKOS_IF_ON_DEVICE((return LayerFault::species;))
      }
    }
  }
  return LayerFault::none;
}

/// A GPU's sum that measures its tapes has written nothing yet, and throws once it hears of a
/// fault. Any other kernel can only abort.
template <class S, class Weights, class X, int Columns>
SPOROS_INLINE void report_fault(LayerFault fault, [[maybe_unused]] Weights const& weights,
                                [[maybe_unused]] Vector<X, Columns> const& x) {
  if constexpr (is_on_counting_tape<S>) {
    TapeOf<S> tape{};
    if constexpr (OutsideView<Weights> && OfOneCall<ScalarOf<Weights>, S>)
      tape = core_of(weights.seed()(typename S::Inner(0), 0)).tape();
    if constexpr (OfOneCall<X, S>) {
      SPOROS_UNROLL
      for (int j = 0; j < Columns; ++j) tape = tape.or_else(core_of(x[j]).tape());
    }
    if (tape) return tape.note(fault);
  }
  Kokkos::abort(fault == LayerFault::shape
                    ? "sporos::dense: the weights or the bias have the wrong shape"
                    : "sporos::dense: the species has no weights");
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
  using S = CoreOf<OutermostOf<X, ScalarOf<Weights>, ScalarOf<Bias>>>;
  using Y = decltype(dense_row(weights, bias, x, 0, species...));
  LayerFault fault = fault_in<Rows, Columns>("weights", weights, species...);
  if (fault == LayerFault::none) fault = fault_in<Rows>("biases", bias, species...);
  if (on_device && fault != LayerFault::none) {
    report_fault<S>(fault, weights, x);
    if constexpr (is_on_counting_tape<S>) return Vector<Y, Rows>{};
  }
  note_wide<S>();
  if constexpr (is_of_census<S>) {
    return dense_by_arithmetic<Rows, false>(uncounted<S>(weights), uncounted<S>(bias), x,
                                            species...);
  } else if constexpr (is_on_long_tape<S> && TabulatedWeights<Weights, S> &&
                       TabulatedBias<Bias, S>) {
    return dense_on_tape<Y, Rows>(weights, bias, x, species...);
  } else {
    constexpr bool unrolled = !AdScalar<S> && is_short(Rows, Columns);
    return dense_by_arithmetic<Rows, unrolled>(weights, bias, x, species...);
  }
}

} // namespace sporos::detail::ad
