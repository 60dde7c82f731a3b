// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/small_view.hpp>
#include <sporos/ad/detail/sum/source.hpp>

// An argument of `hvp_sum` that is the same for all terms, and moves along a direction in a View.
// The adjoint of `active(y, dy)` takes it, with the gradient of `dy` for that direction.

namespace sporos::detail::tape {

template <class Mode, class X, class Rates>
struct BoundMovingValue : ad::Argument {
  X value;
  Rates rates;

  [[nodiscard]] SPOROS_INLINE auto input(auto const& /*term*/) const {
    constexpr int each = ad::leaves_in<ad::EntryOf<Rates>>;
    Vector<typename Mode::Real, ad::leaves_in<X>> direction;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < ad::leaves_in<X> / each; ++i)
      ad::flatten(ad::element_at(rates, i), direction.entries + (i * each));
    auto moved = ad::Moving<Rates, typename Mode::T>::moving(value, direction);
    return ad::Fixed<decltype(moved)>{moved};
  }
};

template <class X, class Rates>
struct MovingValue : ad::Argument {
  using Real = ad::RealOf<X>;
  static constexpr bool has_direction = true;

  X value;
  Rates rates;

  template <class Mode>
  [[nodiscard]] BoundMovingValue<Mode, X, Rates> bind(ad::SumDriver& /*sum*/,
                                                      auto const& /*exec*/) const {
    return {{}, value, rates};
  }
};

} // namespace sporos::detail::tape
