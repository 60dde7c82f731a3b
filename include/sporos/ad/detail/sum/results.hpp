// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/call.hpp>
#include <sporos/ad/detail/members.hpp>
#include <sporos/ad/detail/scalar_of.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// What a function returns for the outputs of `assemble`. Each output wants a `Wanted` of its own.

namespace sporos::detail::ad {

/// A compiler's message gives both types.
template <class Returned, class Wanted>
SPOROS_INLINE constexpr bool has_shape() {
  static_assert(std::is_same_v<Returned, Wanted>,
                "sporos: the function's result, Returned, does not have the shape of its output, "
                "Wanted");
  return std::is_same_v<Returned, Wanted>;
}

template <class X>
SPOROS_INLINE constexpr auto outline_of() {
  if constexpr (Differentiable<X>) {
    return std::type_identity<WithLeaves<X, double>>{};
  } else {
    return std::type_identity<X>{};
  }
}

template <class X>
using Outline = typename decltype(outline_of<std::remove_cvref_t<X>>())::type;

template <class Result, std::size_t Count>
concept HasMembers = !SmallArray<Result> && !Number<Result> &&
                     (!std::is_aggregate_v<Result> || member_count<Result> == Count);

/// References to the result's part for each output. One output needs no aggregate around its part.
template <class First, class... Rest, class Result>
SPOROS_INLINE auto parts_for(Result const& result) {
  constexpr std::size_t count = 1 + sizeof...(Rest);
  if constexpr (count > 1) {
    static_assert(HasMembers<Result, count>,
                  "sporos: for sporos::fields, the function returns an aggregate with a member for "
                  "each output");
    return members_of<count>(result);
  } else if constexpr (std::is_aggregate_v<Result> && HasMembers<Result, 1> &&
                       !std::is_same_v<Outline<Result>, Outline<First>>) {
    return members_of<1>(result);
  } else {
    return refer_to(result);
  }
}

template <class Wanted, class Part, class Visit>
SPOROS_INLINE void visit_leaves(Part const& part, [[maybe_unused]] int first,
                                [[maybe_unused]] Visit const& visit) {
  if constexpr (std::integral<Part> && Number<Wanted>) {
    visit(static_cast<double>(part), first);
  } else if constexpr (has_shape<Outline<Part>, Outline<Wanted>>()) {
    map_numbered(part, first, [&](auto const& leaf, int number) {
      visit(leaf, number);
      return leaf;
    });
  }
}

template <class... Wanted>
struct Shapes {
  static constexpr int leaves = (0 + ... + leaves_in<Wanted>);

  template <std::size_t I>
  static constexpr int first = sum_before<I, leaves_in<Wanted>...>;

  /// Calls `visit(leaf, number)` for the leaves of all parts of `result`.
  template <class Result, class Visit>
  SPOROS_INLINE static void for_each_leaf(Result const& result, Visit const& visit) {
    visit_parts(parts_for<Wanted...>(result), visit, std::index_sequence_for<Wanted...>{});
  }

private:
  template <std::size_t... I>
  SPOROS_INLINE static void visit_parts(auto const& parts, auto const& visit,
                                        std::index_sequence<I...> /*all*/) {
    (visit_leaves<Wanted>(slot<I>(parts), int{first<I>}, visit), ...);
  }
};

template <class Parts>
struct ScalarOfParts;

template <class Numbers, class... Parts>
struct ScalarOfParts<Slots<Numbers, Parts const&...>>
    : std::type_identity<CoreOf<OutermostOf<ScalarOf<Parts>...>>> {};

/// Makes one number of a result, whose gradient is the adjoint: its leaves times their weights. A
/// leaf of weight 0 is left out. `First` comes before it.
template <class First, class Real, class... Wanted>
struct Weigh {
  using Outputs = Shapes<Wanted...>;

  First first;
  Real weights[Outputs::leaves];

  template <class Result>
  SPOROS_INLINE auto operator()(Result const& returned) const {
    auto const result = first(returned);
    using Parts = decltype(parts_for<Wanted...>(result));
    return sum_in<typename ScalarOfParts<Parts>::type>(result);
  }

  template <class S, class Result>
  [[nodiscard]] SPOROS_INLINE S sum_in(Result const& result) const {
    S sum(0);
    Outputs::for_each_leaf(
        result, [&]<class Y>([[maybe_unused]] Y const& leaf, [[maybe_unused]] int i) {
          if constexpr (AdScalar<Y>) {
            using Entry = Path<S, Real>;
            sum = S::template chain<true>(Real{0}, Entry{sum, 1, true},
                                          Entry{core_of(leaf), weights[i], weights[i] != 0});
          }
        });
    return sum;
  }
};

} // namespace sporos::detail::ad
