// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/ad_scalar.hpp>

#include <concepts>
#include <type_traits>

// AD scalars promote and convert as numbers do. A call has one *core* scalar, such as `Forward` or
// `Reverse`, which carries the derivatives. These two give it a value of the other precision.
//
// `c ? a : b` of two classes that convert into each other is ambiguous, unless one is the base of
// the other: then it gives the base, if that is at least as `const`. So a `float` scalar derives
// from the `double` one, and operations return a `Wide` as `const`. That can still be assigned to,
// for the sake of `decltype(a * b) sum`.

namespace sporos::detail::ad {

template <class Core>
class Wide;

template <class Base>
class Narrow;

/// The scalar of the core `C` that a function sees for a number of type `Real`.
template <class Real, class C>
constexpr auto find_scalar() {
  constexpr bool is_float = sizeof(Real) <= sizeof(float);
  if constexpr (std::same_as<Primal<C>, float>) {
    return std::conditional<is_float, Narrow<Wide<C>>, Wide<C>>{};
  } else {
    return std::conditional<is_float && std::same_as<Primal<C>, double>, Narrow<C>, C>{};
  }
}

template <class Real, AdScalar S>
using ScalarFor = typename decltype(find_scalar<Real, CoreOf<S>>())::type;

template <class Real, class T>
constexpr auto find_precision() {
  if constexpr (!AdScalar<T>) {
    return std::type_identity<Real>{};
  } else if constexpr (std::same_as<Primal<T>, Real>) {
    return std::type_identity<T>{};
  } else {
    return std::type_identity<ScalarFor<Real, T>>{};
  }
}

/// A plain number or an AD scalar `T`, but with a value of type `Real`.
template <class Real, class T>
using InPrecision = typename decltype(find_precision<Real, T>())::type;

/// `T` in at least the precision of a `double`.
template <class T>
using Widened = InPrecision<decltype(Primal<T>{} + 0.0), T>;

/// `T` beside a number of type `Other`.
template <class T, class Other>
using Promoted = std::conditional_t<std::same_as<Other, double>, Widened<T>, T>;

template <class S>
inline constexpr bool is_wide = false;

template <class Core>
inline constexpr bool is_wide<Wide<Core>> = true;

template <class S>
using Returned = std::conditional_t<is_wide<S>, S const, S>;

/// The core scalar `seeded` as the function sees it in place of the leaf `x`.
template <class X, class S>
SPOROS_INLINE auto in_place_of(X const& /*x*/, S const& seeded) {
  return ScalarFor<Primal<X>, S>(seeded);
}

/// `core`, which has the value of the AD scalar `x` of another call, with the precision of `x` and
/// what that knows of kinks.
template <class X, class Core>
SPOROS_INLINE auto in_guise_of([[maybe_unused]] X const& x, Core core) {
  if constexpr (depth<Core> > 1) {
    core.bend = core_of(x).bend;
    core.met_kink = core_of(x).met_kink;
  }
  using Guise = ScalarFor<Primal<X>, Core>;
  if constexpr (is_wide<Guise>) {
    return Guise(core, x.value());
  } else {
    return Guise(core);
  }
}

/// The same path, between the cores.
template <class S, class Slope>
SPOROS_INLINE auto between_cores(Path<S, Slope> const& path) {
  using Core = CoreOf<S>;
  using Converted = std::conditional_t<AdScalar<Slope>, typename Core::Inner, Primal<Core>>;
  return Path<Core, Converted>{core_of(path.operand), static_cast<Converted>(path.slope),
                               path.open};
}

/// A `double` with the derivatives of a `float`.
template <class CoreType>
class Wide : public AdOperators<Wide<CoreType>> {
public:
  using Core = CoreType;
  using Inner = Widened<typename Core::Inner>;

  Wide() = default;

  template <ConstantFor<Core> U>
  SPOROS_INLINE Wide(U const& constant) : core_(constant), value_(constant_in<Inner>(constant)) {}

  template <OfOneCall<Core> U>
  SPOROS_INLINE Wide(U const& x) : core_(core_of(x)), value_(x.value()) {}

  SPOROS_INLINE Wide(Core const& core, Inner const& value) : core_(core), value_(value) {}

  template <int = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): see above
  SPOROS_INLINE Wide const& operator=(Wide const& x) const {
    core_ = x.core_;
    value_ = x.value_;
    return *this;
  }

  SPOROS_INLINE operator Core() const { return core_; }

  [[nodiscard]] SPOROS_INLINE Inner const& value() const { return value_; }

  /// Its value is this one, rounded.
  [[nodiscard]] SPOROS_INLINE Core const& core() const { return core_; }

  template <bool Selects, class... Paths>
  SPOROS_INLINE static Wide chain(Inner const& value, Paths const&... paths) {
    auto const rounded = static_cast<typename Core::Inner>(value);
    return {Core::template chain<Selects>(rounded, between_cores(paths)...), value};
  }

private:
  mutable Core core_;
  mutable Inner value_;
};

/// A `float`. `Base` is a `Wide`, or a core of `double`.
template <class Base>
class Narrow : public Base {
public:
  using Core = CoreOf<Base>;
  using Inner = InPrecision<float, typename Core::Inner>;

  Narrow() = default;

  template <ConstantFor<Core> U>
  SPOROS_INLINE Narrow(U const& constant) : Narrow(Core(constant)) {}

  template <OfOneCall<Core> U>
  SPOROS_INLINE Narrow(U const& x) : Base(rounded(core_of(x))) {}

  [[nodiscard]] SPOROS_INLINE Inner value() const { return static_cast<Inner>(core().value()); }

  [[nodiscard]] SPOROS_INLINE Core const& core() const {
    return core_of(static_cast<Base const&>(*this));
  }

  template <bool Selects, class... Paths>
  SPOROS_INLINE static Narrow chain(Inner const& value, Paths const&... paths) {
    return Core::template chain<Selects>(static_cast<typename Core::Inner>(value),
                                         between_cores(paths)...);
  }

  SPOROS_OWN_EXTREMA(Narrow)

private:
  SPOROS_INLINE static Core rounded(Core const& x) {
    if constexpr (is_wide<Base>) {
      return x;
    } else {
      return x.with_value(static_cast<Inner>(x.value()));
    }
  }
};

} // namespace sporos::detail::ad

/// So that `Vector{x, 0.1}` holds what it does of plain numbers.
template <class Base>
struct std::common_type<sporos::detail::ad::Narrow<Base>, double> : std::type_identity<Base> {};

template <class Base>
struct std::common_type<double, sporos::detail::ad::Narrow<Base>> : std::type_identity<Base> {};
