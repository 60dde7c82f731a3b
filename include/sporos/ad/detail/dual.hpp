// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/scalar_of.hpp>
#include <sporos/ad/detail/sweeps.hpp>

#include <type_traits>

// Second derivatives on a CPU. A `Forward` on a ray knows which numbers do not move, and follows
// what a kink needs. Those are branches in every operation, and they cost g++ minutes and its code
// most of the time. So a function first runs on plain dual numbers, which go wrong only where they
// leave a NaN or meet a kink.

namespace sporos {

/// It is in this namespace so that the operators find it.
template <class Real>
class PlainDual : public detail::ad::CoreScalar<PlainDual<Real>, Real> {
public:
  using Inner = Real;

  PlainDual() = default;

  template <detail::ad::ConstantFor<PlainDual> U>
  SPOROS_INLINE PlainDual(U const& constant)
      : value_(static_cast<Real>(constant)), rate_(-Real{0}) {}

  SPOROS_INLINE PlainDual(Real value, Real rate) : value_(value), rate_(rate) {}

  [[nodiscard]] SPOROS_INLINE Real const& value() const { return value_; }
  [[nodiscard]] SPOROS_INLINE Real rate() const { return rate_; }
  [[nodiscard]] SPOROS_INLINE PlainDual with_value(Real value) const { return {value, rate_}; }

  template <bool Selects, class... Paths>
  SPOROS_INLINE static PlainDual link(Real value, Paths const&... paths) {
    return {
        value,
        (detail::ad::pick<Real>(paths.open, paths.slope * paths.operand.rate_, -Real{0}) + ...)};
  }

private:
  Real value_;
  Real rate_;
};

namespace detail::ad {

template <class Input>
inline constexpr bool is_moving_constant = false;

template <class X>
inline constexpr bool is_moving_constant<Fixed<X>> = AdScalar<ScalarOf<X>>;

/// Whether all that moves along the ray of `T` passes through the seed of `Call`.
template <class T, class Call>
inline constexpr bool may_use_duals = false;

template <class T, class F, class Unpack, class... Inputs>
inline constexpr bool may_use_duals<T, Call<F, Unpack, Inputs...>> =
    OnRay<T> && depth<T> == 1 && !((Outside<Inputs> || is_moving_constant<Inputs>) || ...);

struct ToDual {
  template <class X>
  SPOROS_INLINE auto operator()(X const& x, int /*leaf*/) const {
    if constexpr (OnRay<X>) {
      auto const& core = core_of(x);
      return in_place_of(x, PlainDual<Primal<CoreOf<X>>>(core.value(), core.tangent(0)));
    } else {
      return x;
    }
  }
};

template <class Call>
SPOROS_INLINE ChangedCall<Call, ToDual> in_duals(Call const& call) {
  return {{}, call, {}};
}

/// Takes over what `in_duals(call)` gave, or if that may be wrong differentiates `call` again.
template <class Call, class T, class Real>
SPOROS_INLINE void take_duals(Call const& call,
                              Derivatives<PlainDual<Real>, Call::leaves> const& found,
                              Derivatives<T, Call::leaves>& result) {
  bool is_doubtful = found.met_kink;
  for (int i = 0; i < Call::leaves; ++i) {
    result.by[i] = T(found.by[i].value(), 0, found.by[i].rate(), true);
    is_doubtful |= is_nan(found.by[i].rate());
  }
  result.value = primal(found.value);
  result.met_kink = false;
  if (is_doubtful) sweep_seldom(call, result);
}

} // namespace detail::ad
} // namespace sporos
