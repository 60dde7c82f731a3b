// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/ad_lifting.hpp>
#include <sporos/small/vector.hpp>

#include <concepts>
#include <type_traits>

// Second derivatives at the kinks of `abs`, `min`, `max`, `norm` and `hypot`.
//
// `norm(v) * norm(v)` is smooth at 0, though its factors are not. The Hessian times `d` is the rate
// at which the gradient changes along the ray `x + t d`, t > 0. So each kink takes the slope that
// it has on that ray, which is right wherever the whole function is twice differentiable. Where the
// ray only touches a kink, as in `abs(x * x)`, the operand's second derivative in `t` decides.

namespace sporos::detail::ad {

/// The second derivative of `x` along the ray, as far as it is known.
template <class S>
SPOROS_INLINE Primal<S> bend_of([[maybe_unused]] S const& x) {
  if constexpr (OnRay<typename S::Inner>) {
    return static_cast<Primal<S>>(core_of(x).bend);
  } else {
    return 0;
  }
}

/// 1 or -1 if a number with these two derivatives rises or falls, and else 0.
template <class Real>
SPOROS_INLINE Real trend(Real rate, Real bend) {
  Real const first = rate != 0 ? rate : bend;
  return first > 0 ? 1 : first < 0 ? -1 : 0;
}

template <class S>
SPOROS_INLINE S noting_kink(S result, [[maybe_unused]] bool is_at_kink) {
  if constexpr (depth<S> > 1) {
    auto& core = const_cast<CoreOf<S>&>(core_of(result));
    core.met_kink = core.met_kink || is_at_kink;
  }
  return result;
}

/// Sets the slopes of the length of `x`, which is 0, to the direction in which `x` leaves from
/// there.
template <class S, int N>
SPOROS_INLINE void leave_origin(Vector<S, N> const& x, Vector<typename S::Inner, N>& slopes) {
  using Inner = typename S::Inner;
  auto const rates = map_entries([](S const& entry) { return rate_of(entry); }, x);
  auto const bends = map_entries([](S const& entry) { return bend_of(entry); }, x);
  bool const rests = rates == Vector<Primal<S>, N>{};
  auto const heading = where(rests, bends, rates);
  auto const speed = norm(heading);
  if (rule::is_zero(speed)) return;
  auto const unit = heading / speed;
  auto const along = dot(unit, bends);
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < N; ++i) {
    if constexpr (OnRay<Inner>) {
      using Core = CoreOf<Inner>;
      using Real = Primal<Core>;
      auto const turn = rests ? 0 : (bends[i] - (along * unit[i])) / (2 * speed);
      slopes[i] = Core(static_cast<Real>(unit[i]), 0, static_cast<Real>(turn), true);
    } else {
      slopes[i] = unit[i];
    }
  }
}

/// The length `y` of `x`, from its slopes away from the origin.
template <class S, int N>
SPOROS_INLINE S length_from(typename S::Inner const& y, Vector<S, N> const& x,
                            Vector<typename S::Inner, N> slopes) {
  bool const is_at_origin = rule::is_zero(y);
  if constexpr (OnRay<S> || OnRay<typename S::Inner>) {
    if (is_at_origin) leave_origin(x, slopes);
  }
  return noting_kink(with_slopes(y, x, slopes), is_at_origin);
}

template <SeesKinks S>
SPOROS_INLINE S lift_kinked(rule::Abs /*rule*/, S const& x) {
  typename S::Inner const y = apply_rule<rule::Abs>(x.value());
  bool const is_at_kink = rule::is_zero(y);
  Primal<S> const slope =
      is_at_kink ? trend(rate_of(x), bend_of(x)) : rule::Abs::derivative(x.value(), y);
  return noting_kink(S::template chain<false>(y, path<rule::Abs>(x, slope)), is_at_kink);
}

template <bool Largest, SeesKinks S>
SPOROS_INLINE S lift_kinked(rule::Extremum<Largest> /*rule*/, S const& a, S const& b) {
  using Rule = rule::Extremum<Largest>;
  typename S::Inner const y = apply_rule<Rule>(a.value(), b.value());
  bool const ties = Rule::tie(primal(a), primal(b));
  Primal<S> share = Rule::left(a.value(), b.value(), y);
  if (ties) share += trend(rate_of(a) - rate_of(b), bend_of(a) - bend_of(b)) / (Largest ? 2 : -2);
  return noting_kink(S::template chain<true>(y, path<Rule>(a, share), path<Rule>(b, 1 - share)),
                     ties);
}

template <SeesKinks S>
SPOROS_INLINE S lift_kinked(rule::Hypot /*rule*/, S const& a, S const& b) {
  using Rule = rule::Hypot;
  typename S::Inner const y = apply_rule<Rule>(a.value(), b.value());
  return length_from<S, 2>(
      y, {a, b}, {Rule::left(a.value(), b.value(), y), Rule::right(a.value(), b.value(), y)});
}

/// At the origin the angle jumps, and what is made of it has no second derivative that is known.
template <SeesKinks S>
SPOROS_INLINE S lift_kinked(rule::Atan2 /*rule*/, S const& a, S const& b) {
  using Rule = rule::Atan2;
  using Inner = typename S::Inner;
  Inner const y = apply_rule<Rule>(a.value(), b.value());
  Vector<Inner, 2> slopes{Rule::left(a.value(), b.value(), y),
                          Rule::right(a.value(), b.value(), y)};
  bool const is_at_origin = rule::is_zero(a) && rule::is_zero(b);
  if constexpr (OnRay<S>) {
    if (is_at_origin) slopes[0] = slopes[1] = unknown<Primal<S>>();
  } else if constexpr (OnRay<Inner>) {
    using Core = CoreOf<Inner>;
    if (is_at_origin) slopes[0] = slopes[1] = Core(0, 0, unknown<Primal<Core>>(), true);
  }
  return noting_kink(with_slopes(y, Vector<S, 2>{a, b}, slopes), is_at_origin);
}

/// `norm` of AD scalars.
template <SmallArray A, AdScalar S = std::remove_cv_t<typename A::value_type>>
SPOROS_INLINE Returned<S> lift_norm(A const& a) {
  using Inner = typename S::Inner;
  Vector<S, A::entry_count> x{};
  SPOROS_UNROLL_SMALL
  for (int i = 0; i < A::entry_count; ++i) x[i] = a.entries[i];
  auto const values = map_entries([](S const& entry) -> Inner { return entry.value(); }, x);
  Inner const y = norm(values);
  auto scale = scaling_for(primal(squared_norm(values))).there;
  Inner inverse;
  if constexpr (AdScalar<Inner>) { // the slope of `inverse` is its square, so that must be near 1
    Primal<S> const exact = 1 / primal(y);
    scale = is_finite(exact) ? exact : rule::is_zero(y) ? 1 : scale;
    inverse = rule::is_zero(y) ? Inner(0) : Inner(1 / (y * scale));
  } else {
    inverse = 1 / (rule::is_zero(y) ? Inner(1) : Inner(y * scale));
  }
  return length_from(
      y, x,
      map_entries([&](Inner const& entry) -> Inner { return entry * scale * inverse; }, values));
}

} // namespace sporos::detail::ad
