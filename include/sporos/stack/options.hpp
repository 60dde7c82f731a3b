// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>

namespace sporos {
namespace detail {

struct Framing;

template <class Origin, class Spacing>
struct FramesOption {
  using Kind = Framing;
  Origin origin;
  Spacing spacing;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::frames makes no sense for this call");
  }
};

struct WeightingWithGradient;

template <class View, class Gradient>
struct WeightsWithGradient {
  using Kind = WeightingWithGradient;
  View values;
  Gradient gradient;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::weights(w, dw) makes no sense for this call");
  }
};

} // namespace detail

/// Gives each member coordinates in the user's units: the sampler sees `(x - origin) / spacing`.
/// Each View has the stack's axes and then one entry a coordinate, or those alone for all members.
/// With origin 10 and spacing 2, the point 13 is at 1.5.
template <InputArray Origin, InputArray Spacing>
detail::FramesOption<Origin, Spacing> frames(Origin const& origin, Spacing const& spacing) {
  static_assert(detail::type_rules::is_real(detail::number_kind<Origin>) &&
                    detail::type_rules::is_real(detail::number_kind<Spacing>),
                "sporos::frames takes Views of real numbers");
  return {origin, spacing};
}

/// For `sample_adjoint`, which then also gives the gradient of the weights.
template <ReadableArray View, GradientArray Gradient>
detail::WeightsWithGradient<View, Gradient> weights(View const& values, Gradient const& gradient) {
  return {values, gradient};
}

} // namespace sporos
