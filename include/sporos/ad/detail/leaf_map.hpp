// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstddef>
#include <sporos/ad/detail/members.hpp>
#include <sporos/core/detail/ad_scalar.hpp>
#include <sporos/core/detail/tuple.hpp>
#include <sporos/small/entrywise.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

// Takes a value apart into its real numbers, the leaves, and builds it again from others.

namespace sporos {

/// Specialise it for a type that is no aggregate, or whose scalar is not its first parameter:
///
///     template <class F> KOKKOS_FUNCTION static auto map(Frame<N, T> const& x, F f) {
///       return Frame(f(x.basis())); // f converts each member that holds scalars
///     }
template <class X>
struct Structure {
  using Unspecialised = void;
};

} // namespace sporos

namespace sporos::detail::ad {

template <class T>
concept RealLeaf = std::floating_point<T> || HalfPrecision<T> || AdScalar<T>;

template <class X>
concept Registered = !requires { typename Structure<X>::Unspecialised; };

/// The first parameter of a class template, and the same template `With` another.
template <class X>
struct FirstParameter {};

template <template <class, class...> class X, class T, class... Rest>
struct FirstParameter<X<T, Rest...>> {
  using type = T;
  using Others = std::tuple<Rest...>;
  template <class U>
  using With = X<U, Rest...>;
};

template <template <class, auto, auto...> class X, class T, auto N, auto... Rest>
struct FirstParameter<X<T, N, Rest...>> {
  using type = T;
  template <class U>
  using With = X<U, N, Rest...>;
};

template <template <class, auto, class, class...> class X, class T, auto N, class A, class... Rest>
struct FirstParameter<X<T, N, A, Rest...>> {
  using type = T;
  template <class U>
  using With = X<U, N, A, Rest...>;
};

template <template <class, class, auto, auto...> class X, class T, class A, auto N, auto... Rest>
struct FirstParameter<X<T, A, N, Rest...>> {
  using type = T;
  template <class U>
  using With = X<U, A, N, Rest...>;
};

template <class X>
constexpr bool has_leaves() {
  if constexpr (RealLeaf<X> || Registered<X>) {
    return true;
  } else if constexpr (SmallArray<X>) {
    return has_leaves<typename X::value_type>();
  } else if constexpr (std::is_aggregate_v<X> && requires { typename FirstParameter<X>::type; }) {
    return has_leaves<std::remove_cv_t<typename FirstParameter<X>::type>>();
  } else {
    return false;
  }
}

template <class X>
concept Differentiable = has_leaves<X>();

template <class X>
SPOROS_INLINE constexpr void require_differentiable() {
  static_assert(Differentiable<X>,
                "sporos: only real numbers, small arrays of them, aggregates whose first template "
                "parameter is their scalar, and types with a sporos::Structure have a derivative");
}

/// Rebuilds values with `f(leaf)` for each leaf, in an order that is fixed for a type and compiler.
/// A member that holds no leaves is copied; in a `Gradient`, one of real numbers becomes 0.
template <class F, bool Gradient>
struct LeafMap {
  F& f;

  template <class X>
  SPOROS_INLINE auto operator()(X const& x) const;
};

template <class U>
struct CastTo {
  template <class T>
  SPOROS_INLINE U operator()(T const& x) const {
    return static_cast<U>(primal(x));
  }
};

/// `X` with leaves of type `U`.
template <class X, class U>
using WithLeaves = decltype(std::declval<LeafMap<CastTo<U>, false>>()(std::declval<X const&>()));

template <class Map, class X, std::size_t... I>
SPOROS_INLINE auto map_small_array(Map const& map, X const& x, std::index_sequence<I...> /*all*/) {
  return typename X::template With<decltype(map(x.entries[0]))>{{map(x.entries[I])...}};
}

/// What a member adds to its aggregate's initialiser: an array adds its entries one by one.
template <bool HoldsLeaves, class F, bool Gradient, class M>
SPOROS_INLINE auto map_member(LeafMap<F, Gradient> const& map, M const& member) {
  if constexpr (std::is_array_v<M>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      using Entry = decltype(map_member<HoldsLeaves>(map, member[0]));
      Entry const entries[] = {map_member<HoldsLeaves>(map, member[I])...};
      return joined(entries[I]...);
    }(std::make_index_sequence<std::extent_v<M>>{});
  } else if constexpr (HoldsLeaves) {
    return tuple_of(map(member));
  } else if constexpr (Gradient && (RealLeaf<M> || (SmallArray<M> && Differentiable<M>))) {
    return tuple_of(M{});
  } else {
    return tuple_of(member);
  }
}

template <class To, std::size_t... I, class... Parts>
SPOROS_INLINE To construct(Slots<std::index_sequence<I...>, Parts...> const& parts) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
  return To{slot<I>(parts)...};
#pragma GCC diagnostic pop
}

/// A member holds leaves if its type follows the template's parameter.
template <class To, class Map, std::size_t... I, class... Members, class... Probed>
SPOROS_INLINE To map_members(Map const& map,
                             Slots<std::index_sequence<I...>, Members...> const& members,
                             Slots<std::index_sequence<I...>, Probed...> const* /*other leaves*/) {
  Tuple<decltype(map_member<!std::same_as<Members, Probed>>(map, slot<I>(members)))...> const
      mapped{{map_member<!std::same_as<Members, Probed>>(map, slot<I>(members))}...};
  return construct<To>(joined(slot<I>(mapped)...));
}

template <class Others>
inline constexpr bool has_other_scalars = false;

template <class... Others>
inline constexpr bool has_other_scalars<std::tuple<Others...>> = (Differentiable<Others> || ...);

/// `std::array` and `Kokkos::Array`, whose members cannot be found by binding them.
template <class X>
// NOLINTNEXTLINE(modernize-type-traits): `tuple_size_v` is a hard error for other types
concept PlainArray = requires(X const& x) { x[std::tuple_size<X>::value]; };

SPOROS_MAY_CALL_HOST
template <class Map, class X, std::size_t... I>
SPOROS_INLINE auto map_array(Map const& map, X const& x, std::index_sequence<I...> /*all*/) {
  return typename FirstParameter<X>::template With<decltype(map(x[0]))>{{map(x[I])...}};
}

template <class Map, class X>
SPOROS_INLINE auto map_aggregate(Map const& map, X const& x) {
  using Parameter = FirstParameter<X>;
  if constexpr (requires { typename Parameter::Others; }) {
    static_assert(!has_other_scalars<typename Parameter::Others>,
                  "sporos: this struct has a second scalar parameter, whose members would get no "
                  "derivative; specialise sporos::Structure for it");
  }
  using T = std::remove_cv_t<typename Parameter::type>;
  using To = typename Parameter::template With<decltype(map(std::declval<T const&>()))>;
  using Other = std::conditional_t<std::same_as<WithLeaves<T, float>, T>, double, float>;
  using Probe = typename Parameter::template With<WithLeaves<T, Other>>;
  constexpr std::size_t count = member_count<Probe>;
  using Probed = decltype(members_of<count>(std::declval<Probe const&>()));
  return map_members<To>(map, members_of<count>(x), static_cast<Probed const*>(nullptr));
}

SPOROS_MAY_CALL_HOST
template <class Map, class X>
SPOROS_INLINE auto map_registered(Map const& map, X const& x) {
  return Structure<X>::map(x, map);
}

template <class F, bool Gradient>
template <class X>
SPOROS_INLINE auto LeafMap<F, Gradient>::operator()(X const& x) const {
  require_differentiable<X>();
  if constexpr (RealLeaf<X>) {
    return f(x);
  } else if constexpr (Registered<X>) {
    return map_registered(*this, x);
  } else if constexpr (!Differentiable<X>) {
    return x;
  } else if constexpr (PlainArray<X>) {
    return map_array(*this, x, std::make_index_sequence<std::tuple_size_v<X>>{});
  } else if constexpr (!SmallArray<X>) {
    return map_aggregate(*this, x);
  } else if constexpr (RealLeaf<typename X::value_type>) {
    return map_entries(f, x);
  } else {
    return map_small_array(*this, x, std::make_index_sequence<X::entry_count>{});
  }
}

template <class X, class F>
SPOROS_INLINE auto map_leaves(X const& x, F f) {
  return LeafMap<F, false>{f}(x);
}

} // namespace sporos::detail::ad
