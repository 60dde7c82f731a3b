// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/treatment.hpp>
#include <type_traits>

namespace sporos {

/// Gives the tape room for `Nodes` operations. `tape<0>` is forward mode.
template <int Nodes>
SPOROS_TAG detail::ad::TapeOption<Nodes> tape{};

/// An argument whose gradient is returned.
template <class X>
SPOROS_INLINE detail::ad::Active<X> active(X const& x) {
  static_assert(!Kokkos::is_view_v<X>, "sporos::active cannot return the gradient of a View; use "
                                       "sporos::duplicated, each or shared");
  if constexpr (!Kokkos::is_view_v<X>) detail::ad::require_differentiable<X>();
  return {x, {}};
}

/// An argument whose gradient is added to `dx`, even if that has `const` members. With
/// `f(x)` = `x * x`, `autodiff(f, duplicated(3.0, dx))` adds 6 to `dx`.
template <class X, class Gradient>
  requires(!std::same_as<std::remove_cvref_t<Gradient>, None>)
SPOROS_INLINE auto duplicated(X const& x, Gradient&& dx) {
  using namespace detail;
  using namespace ad;
  using G = std::remove_cvref_t<Gradient>;
  if constexpr (Kokkos::is_view_v<X> && Kokkos::is_view_v<G>) {
    require_differentiable<EntryOf<X>>();
    static_assert(axes_of<X> == axes_of<G> && SameLeaves<EntryOf<X>, EntryOf<G>> &&
                      !std::is_const_v<typename G::value_type>,
                  "sporos::duplicated needs a gradient View like the first, and not a const one");
    require_same_extents(x, dx);
    return Duplicated<X, G>{x, dx};
  } else {
    require_differentiable<X>();
    static_assert(std::is_same_v<Gradient, G&>,
                  "sporos::duplicated needs a variable to add to, not a temporary or a constant");
    static_assert(!Differentiable<X> || SameLeaves<X, G>,
                  "sporos::duplicated needs a gradient with the type of the argument");
    return Duplicated<X, G*>{x, const_cast<G*>(&dx)};
  }
}

/// Without a gradient it is a constant.
template <class X>
SPOROS_INLINE X duplicated(X const& x, None /*dx*/) {
  return x;
}

/// Calls `f`, and returns its value and then the gradient by each `active` argument: with
/// `f(x, y)` = `x * x * y`, `autodiff(f, active(3.0), 2.0)` gives 18 and 12. Arguments that are
/// neither `active` nor `duplicated` are constants. It runs in kernels too. Option: `tape`.
template <class F, class... Arguments>
SPOROS_INLINE auto autodiff(F const& f, Arguments const&... arguments) {
  using namespace detail;
  using namespace ad;
  static_assert(options_are_checked<Takes<TapeSize>, Arguments...>);
  return run_autodiff<tape_nodes<Arguments...>>(f, pointers_to<false>(arguments...));
}

} // namespace sporos
