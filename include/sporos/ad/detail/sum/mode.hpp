// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/forward.hpp>
#include <sporos/core/options.hpp>

#include <cstdint>
#include <type_traits>

// What the compiler knows of a call over terms.

namespace sporos::detail::ad {

enum class Goal : std::uint8_t {
  // Of a function that returns one number:
  gradient,
  hessian_product, ///< reverse mode over one forward direction
  hessian,         ///< the same, for one column at a time
  // Of one that returns arrays:
  values,
  tangent,
  adjoint, ///< the gradient of the result times its weights
  jacobian
};

/// The tag of the scalars of `Goal::tangent`. They are on no ray, so that they take the same slope
/// at a kink as the adjoint and the matrix do.
struct Tangent;

/// The first `Outputs` arguments take results, and do not go to the function. A matrix is the first
/// of them. Each term runs `Directions` times.
template <class RealType, Goal What, int Outputs, int Directions, bool Reproducible, Bounds Outside,
          bool Seeded, bool HasOutput, bool Listed, int Tile>
struct Mode {
  using Real = RealType;
  using T = std::conditional_t<
      What == Goal::hessian_product || What == Goal::hessian, Forward<Real, 1, Ray<Real>>,
      std::conditional_t<What == Goal::tangent, Forward<Real, 1, Tangent>, Real>>;
  static constexpr Goal goal = What;
  static constexpr int outputs = Outputs;
  static constexpr int directions = Directions;
  static constexpr bool reproducible = Reproducible;
  static constexpr Bounds bounds = Outside;
  static constexpr bool seeded = Seeded;
  static constexpr bool has_output = HasOutput;
  static constexpr bool listed = Listed; ///< whether `sporos::over` names the terms
  static constexpr int tile = Tile;

  static constexpr bool has_value = What == Goal::gradient || What == Goal::hessian_product;
  static constexpr bool has_matrix = What == Goal::hessian || What == Goal::jacobian;

  /// Whether no derivative flows backwards, so that the function simply runs.
  static constexpr bool is_direct =
      What == Goal::values || What == Goal::tangent || What == Goal::jacobian;

  /// Whether a tile has the terms that follow each other, once each, as a plan's tiles do.
  static constexpr bool follows_plans = !Reproducible && !Listed && Directions == 1;
};

} // namespace sporos::detail::ad
