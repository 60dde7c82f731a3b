// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/option_types.hpp>

namespace sporos {

/// How values that meet in one place are combined.
namespace op {
inline constexpr detail::Choice<detail::Operation::sum> sum;
inline constexpr detail::Choice<detail::Operation::prod> prod;
inline constexpr detail::Choice<detail::Operation::min> min;
inline constexpr detail::Choice<detail::Operation::max> max;
inline constexpr detail::Choice<detail::Operation::mean> mean;
inline constexpr detail::Choice<detail::Operation::last> last;
} // namespace op

/// What becomes of an index outside its axis.
namespace bounds {
inline constexpr detail::Choice<detail::Bounds::check> check; ///< throws `IndexError`; one fence
inline constexpr detail::Choice<detail::Bounds::skip> skip;   ///< drops the update; gathers 0
inline constexpr detail::Choice<detail::Bounds::clamp> clamp; ///< takes the nearest end
inline constexpr detail::Choice<detail::Bounds::wrap> wrap;   ///< modulo, so -1 is the last
} // namespace bounds

/// How updates reach their targets. This changes the speed and the order of rounding, nothing else.
namespace strategy {
inline constexpr detail::Choice<detail::Strategy::automatic> automatic;
inline constexpr detail::Choice<detail::Strategy::atomic> atomic;
inline constexpr detail::Choice<detail::Strategy::cached> cached;
inline constexpr detail::Choice<detail::Strategy::duplicated> duplicated;
inline constexpr detail::Choice<detail::Strategy::sorted> sorted;
} // namespace strategy

/// Whether the old value of a target that is hit counts as one more term.
inline constexpr detail::Choice<detail::OldValue::include> include_old;
inline constexpr detail::Choice<detail::OldValue::exclude> exclude_old;

/// Makes an adjoint assign its gradients instead of adding to them.
inline constexpr detail::Overwrite overwrite;

/// Gives sums the same bits for every run, thread count, back end and order of the terms.
inline constexpr detail::Reproducible reproducible;

/// Promises that no update exceeds `size` in magnitude.
constexpr detail::Bound bound(double size) {
  return {size};
}

} // namespace sporos
