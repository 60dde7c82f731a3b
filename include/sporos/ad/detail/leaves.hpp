// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/structure.hpp>
#include <sporos/core/forward.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

// Counts and numbers the leaves of a value, and moves them to and from flat arrays.

namespace sporos::detail::ad {

template <class X>
constexpr int count_leaves() {
  if constexpr (RealLeaf<X>) {
    return 1;
  } else if constexpr (SmallArray<X>) {
    return X::entry_count * count_leaves<typename X::value_type>();
  } else if constexpr (Differentiable<X>) {
    using Small = Forward<double, 16>;
    using Large = Forward<double, 32>;
    constexpr std::size_t growth = sizeof(WithLeaves<X, Large>) - sizeof(WithLeaves<X, Small>);
    static_assert(growth > 0, "sporos: this type keeps no scalars in itself, as those of a View or "
                              "a std::vector are elsewhere");
    return static_cast<int>(growth / (sizeof(Large) - sizeof(Small)));
  } else {
    return 0;
  }
}

template <class X>
inline constexpr int leaves_in = count_leaves<X>();

/// The AD scalar among the parameters of a class template, at any depth, or else `double`.
template <class X>
struct ScalarParameter : std::conditional<AdScalar<X>, X, double> {};

template <class... T>
using ScalarAmong = OutermostOf<double, typename ScalarParameter<std::remove_cv_t<T>>::type...>;

template <template <class...> class X, class... T>
  requires(!AdScalar<X<T...>>)
struct ScalarParameter<X<T...>> : std::type_identity<ScalarAmong<T...>> {};

template <template <class, auto, auto...> class X, class T, auto N, auto... Rest>
struct ScalarParameter<X<T, N, Rest...>> : std::type_identity<ScalarAmong<T>> {};

template <template <auto, class, class...> class X, auto N, class T, class... Rest>
struct ScalarParameter<X<N, T, Rest...>> : std::type_identity<ScalarAmong<T, Rest...>> {};

template <template <auto, auto, class> class X, auto M, auto N, class T>
struct ScalarParameter<X<M, N, T>> : std::type_identity<ScalarAmong<T>> {};

template <class X>
constexpr auto find_leaf() {
  if constexpr (HalfPrecision<X> || !Differentiable<X>) {
    return std::type_identity<float>{};
  } else if constexpr (RealLeaf<X>) {
    return std::type_identity<X>{};
  } else if constexpr (Registered<X>) {
    return std::conditional<std::same_as<WithLeaves<X, float>, X>, float,
                            typename ScalarParameter<X>::type>{};
  } else if constexpr (SmallArray<X>) {
    return find_leaf<typename X::value_type>();
  } else {
    return find_leaf<std::remove_cv_t<typename FirstParameter<X>::type>>();
  }
}

/// The type in which the derivatives by values of these types are computed: their widest leaf.
template <class... X>
using RealOf = std::remove_const_t<decltype((
    0.F + ... + std::declval<typename decltype(find_leaf<X>())::type>()))>;

template <class X>
constexpr bool has_registered_part() {
  if constexpr (Registered<X> || !Differentiable<X> || RealLeaf<X>) {
    return Registered<X>;
  } else if constexpr (SmallArray<X> || PlainArray<X>) {
    return has_registered_part<typename X::value_type>();
  } else {
    using Members = decltype(members_of<member_count<WithLeaves<X, double>>>(std::declval<X>()));
    return []<class Numbers, class... M>(Slots<Numbers, M...> const*) {
      return (has_registered_part<
                  std::remove_cv_t<std::remove_all_extents_t<std::remove_reference_t<M>>>>() ||
              ...);
    }(static_cast<Members const*>(nullptr));
  }
}

template <class X>
inline constexpr bool may_be_reordered = has_registered_part<X>();

/// g++ evaluates a constructor's arguments from the last to the first. This finds the place in
/// memory of the leaf that is converted `turn`-th, by looking where marked numbers end up.
template <class X>
int declared_number(X const& x, int turn) {
  static auto const numbers = [&] {
    constexpr double mark = 0x1.5a5a5ap30;
    double next = mark;
    auto const marked = map_leaves(x, [&](auto const& /*leaf*/) { return next++; });
    double words[sizeof(marked) / sizeof(double)];
    std::memcpy(words, static_cast<void const*>(&marked), sizeof(words));
    std::array<int, leaves_in<X>> turns{};
    std::iota(turns.begin(), turns.end(), 0);
    std::ranges::sort(turns, {},
                      [&](int i) { return std::pair(std::ranges::find(words, mark + i), i); });
    std::array<int, leaves_in<X>> places{};
    for (int place = 0; place < leaves_in<X>; ++place) places[turns[place]] = place;
    return places;
  }();
  return numbers.at(turn);
}

/// Replaces each leaf with `f(leaf, number)`, counting from `first` in the order of declaration.
template <bool Gradient = false, class X, class F>
SPOROS_INLINE auto map_numbered(X const& x, int first, F const& f) {
  int turn = 0;
  auto const numbered = [&](auto const& leaf) {
    int number = turn++;
    if constexpr (may_be_reordered<X>) {
      KOKKOS_IF_ON_HOST((number = declared_number(x, number);))
    }
    return f(leaf, first + number);
  };
  return LeafMap<decltype(numbered), Gradient>{numbered}(x);
}

/// Whether the types differ in nothing but the precision of their leaves.
template <class A, class B>
concept SameLeaves = std::same_as<WithLeaves<A, double>, WithLeaves<B, double>>;

/// `x` with `leaves[i]` for its leaves.
template <class X, class Leaves>
SPOROS_INLINE X gradient_like(X const& x, Leaves const& leaves) {
  return map_numbered<true>(x, 0, [&]<class T>(T const& /*leaf*/, int i) {
    return static_cast<T>(leaves[i] + 0); // not -0.0
  });
}

/// Assigns, even if members are `const`.
template <class X>
SPOROS_INLINE void replace(X& x, X const& with) {
  if constexpr (std::is_copy_assignable_v<X>) {
    x = with;
  } else {
    x.~X();
    ::new (static_cast<void*>(&x)) X(with);
  }
}

template <class X, class Leaves>
SPOROS_INLINE void add_to_leaves(X& x, Leaves const& leaves) {
  replace<X>(x, map_numbered(x, 0, [&]<class T>(T const& leaf, int i) {
               return static_cast<T>(static_cast<RealOf<T>>(leaf) + leaves[i]);
             }));
}

template <class X, class Real>
SPOROS_INLINE void flatten(X const& x, Real* leaves) {
  map_numbered(x, 0, [&](auto const& leaf, int i) {
    leaves[i] = static_cast<Real>(leaf);
    return leaf;
  });
}

} // namespace sporos::detail::ad
