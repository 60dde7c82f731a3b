// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/autodiff.hpp>
#include <sporos/ad/detail/loops/loops.hpp>

#include <climits>
#include <concepts>
#include <limits>

namespace sporos {

namespace detail::ad {

template <class Over, class Body, class... Arguments>
SPOROS_INLINE auto sum_with_options(Over const& over, Body const& body,
                                    Arguments const&... arguments) {
  if constexpr ((Option<Arguments> || ...)) {
    static_assert(options_are_checked<Takes<TapeSize>, Arguments...>);
    return unpack(pointers_to<false>(arguments...), [&](auto const*... x) {
      return sum_of_bodies<tape_nodes<Arguments...>>(over, body, *x...);
    });
  } else {
    return sum_of_bodies<any_tape>(over, body, arguments...);
  }
}

} // namespace detail::ad

/// For `sum_over`: every two entries `j < k` of `list`, to which it refers.
template <class List>
SPOROS_INLINE detail::ad::Pairs<List> pairs(List const& list) {
  static_assert(detail::ad::List<List>, "sporos::pairs takes a list, with size() and [j]");
  return {list};
}

/// A sum whose iterations are differentiated one by one, so that memory does not grow with their
/// number. With `x` = 3 and `list` = {1, 2, 4}:
///
///     sum_over(3, body, x)           body(i, x) = i * x              0 + 3 + 6
///     sum_over(list, body, x)        body(j, a, x) = a * x           3 + 6 + 12
///     sum_over(pairs(list), body)    body(j, k, a, b) = a * b        2 + 4 + 8
///
/// `body` is generic, and returns a number or a small array. It may branch, and hold further sums.
/// It gets all that is differentiated as arguments, and captures none of it. Option: `tape`.
template <std::integral Integer, class Body, class... Arguments>
SPOROS_INLINE auto sum_over(Integer count, Body const& body, Arguments const&... arguments) {
  using namespace detail::ad;
  if constexpr (std::numeric_limits<Integer>::digits > std::numeric_limits<int>::digits) {
    if (count > Integer{INT_MAX}) Kokkos::abort("sporos::sum_over: the count exceeds an int");
  }
  return sum_with_options(count > 0 ? static_cast<int>(count) : 0, body, arguments...);
}

template <class Over, class Body, class... Arguments>
  requires(!std::integral<Over>)
SPOROS_INLINE auto sum_over(Over const& list, Body const& body, Arguments const&... arguments) {
  using namespace detail::ad;
  if constexpr (List<Over> || is_pairs<Over>) {
    return sum_with_options(list, body, arguments...);
  } else {
    static_assert(never<Over>, "sporos::sum_over runs over an integer count, a list or its pairs");
    return 0.0;
  }
}

/// `f(arguments...)`, which is differentiated by itself and is then one step of its caller. So in
/// `preaccumulate(psi, F)`, an `if` in `psi` does not slow down the element that `F` comes from.
/// The rules for the body of `sum_over` hold. Option: `tape`.
template <class F, class... Arguments>
SPOROS_INLINE auto preaccumulate(F const& f, Arguments const&... arguments) {
  return detail::ad::sum_with_options(detail::ad::Once{}, f, arguments...);
}

} // namespace sporos
