// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <sporos/ad/detail/call.hpp>
#include <sporos/ad/detail/sides.hpp>
#include <sporos/ad/detail/small_view.hpp>
#include <sporos/ad/detail/sweeps.hpp>
#include <sporos/ad/results.hpp>
#include <sporos/core/concepts.hpp>
#include <sporos/core/options.hpp>
#include <type_traits>
#include <utility>

namespace sporos::detail::ad {

struct TapeSize;

template <int Nodes>
struct TapeOption {
  static_assert(Nodes >= 0, "sporos::tape needs a size that is not negative");
  using Kind = TapeSize;

  template <bool Allowed>
  SPOROS_INLINE static constexpr void admit() {
    static_assert(Allowed, "sporos::tape makes no sense for this call");
  }
};

template <class... Arguments>
inline constexpr int tape_nodes = any_tape;

template <class First, class... Rest>
inline constexpr int tape_nodes<First, Rest...> = tape_nodes<Rest...>;

template <int Nodes, class... Rest>
inline constexpr int tape_nodes<TapeOption<Nodes>, Rest...> = Nodes;

/// The base of the arguments that only a sum over terms understands.
struct PerTerm {};

template <class X, class Gradient = None>
struct Active {
  X value;
  Gradient gradient;
};

/// `Gradient` is a pointer or a View.
template <class X, class Gradient>
struct Duplicated {
  X value;
  Gradient gradient;
};

/// How `autodiff` treats an argument: its `input`, and what `finish` does with the derivatives.
template <class X>
struct Treatment {
  static_assert(!std::derived_from<X, PerTerm>,
                "sporos::each, gathered, ragged, shared and term_index belong to autodiff_sum");
  using Real = float;
  static constexpr bool varies = false;

  SPOROS_INLINE static Fixed<X const&> input(X const& x) { return {x}; }
  SPOROS_INLINE static Tuple<> finish(X const& /*x*/, auto const* /*by*/) { return {}; }
};

template <class X, class Gradient>
struct Treatment<Active<X, Gradient>> {
  static_assert(std::same_as<Gradient, None>, "sporos::active(x, view) belongs to autodiff_sum");
  using Real = RealOf<X>;
  static constexpr bool varies = true;

  SPOROS_INLINE static Varied<X> input(Active<X> const& x) { return {x.value}; }

  SPOROS_INLINE static Tuple<X> finish(Active<X> const& x, auto const* by) {
    return tuple_of(gradient_like(x.value, by));
  }
};

template <class X, class Gradient>
struct Treatment<Duplicated<X, Gradient*>> {
  using Real = RealOf<X>;
  static constexpr bool varies = true;

  SPOROS_INLINE static Varied<X> input(Duplicated<X, Gradient*> const& x) { return {x.value}; }

  SPOROS_INLINE static Tuple<> finish(Duplicated<X, Gradient*> const& x, auto const* by) {
    add_to_leaves(*x.gradient, by);
    return {};
  }
};

template <class View, class Gradient>
  requires Kokkos::is_view_v<View>
struct Treatment<Duplicated<View, Gradient>> {
  using Real = RealOf<EntryOf<View>>;
  static constexpr bool varies = true;

  SPOROS_INLINE static ViewInput<View, Gradient> input(Duplicated<View, Gradient> const& x) {
    return {x.value, x.gradient};
  }

  SPOROS_INLINE static Tuple<> finish(auto const& /*x*/, auto const* /*by*/) { return {}; }
};

/// Pointers to those of `arguments` that are options, or to those that are not.
template <bool Options, class... Arguments>
SPOROS_INLINE auto pointers_to(Arguments const&... arguments) {
  [[maybe_unused]] auto const keep = []<class X>(X const& x) {
    if constexpr (Option<X> == Options) {
      return tuple_of(&x);
    } else {
      return Tuple<>{};
    }
  };
  return joined(keep(arguments)...);
}

template <class Allowed, class Numbers, class... Options>
constexpr bool check_options(Slots<Numbers, Options const*...> const* /*options*/) {
  Allowed::template check<Options...>();
  return true;
}

/// Checks the options among `Arguments`, as `Takes` does for a list of options alone.
template <class Allowed, class... Arguments>
inline constexpr bool options_are_checked = check_options<Allowed>(
    static_cast<decltype(pointers_to<true>(std::declval<Arguments const&>()...)) const*>(nullptr));

/// `mend_at_kink` for a gradient.
template <int Nodes, class Call, class S>
SPOROS_INLINE void mend_gradient(Call const& call, S (&by)[Call::leaves]) {
  S inputs[Call::leaves];
  call.flatten_inputs(inputs);
  if constexpr (Call::has_outside) {
    make_unknown(by, inputs);
  } else {
    mend_at_kink(by, inputs, [&]<class Change, class P>(Change const& change, P* moved) {
      auto const again = differentiate<P, Nodes>(ChangedCall<Call, Change>{{}, call, change});
      for (int i = 0; i < Call::leaves; ++i) moved[i] = again.by[i];
    });
  }
}

/// The type of a call's value: that of its derivatives, or `double` if the function returns that.
template <class T, class Call>
constexpr auto find_value() {
  if constexpr (std::same_as<Primal<T>, float>) {
    using Seed = ForwardSeed<T, Call>;
    using Y = decltype(std::declval<Call>().template evaluate<typename Seed::Moving>(Seed{}));
    if constexpr (Number<Y>) {
      return std::type_identity<Promoted<T, Primal<Y>>>{};
    } else {
      return std::type_identity<T>{};
    }
  } else {
    return std::type_identity<T>{};
  }
}

template <int Nodes, class F, std::size_t... I, class... X>
SPOROS_INLINE auto
run_autodiff(F const& f, [[maybe_unused]] Slots<std::index_sequence<I...>, X const*...> arguments) {
  using Real = std::conditional_t<(Treatment<X>::varies || ...),
                                  RealOf<typename Treatment<X>::Real...>, double>;
  auto const call = make_call(f, ScalarResult{}, Treatment<X>::input(*slot<I>(arguments))...);
  using Call = std::remove_const_t<decltype(call)>;
  auto result = differentiate<Real, Nodes>(call);
  if constexpr (AdScalar<Real> && Call::leaves > 0) {
    if (result.met_kink) mend_gradient<Nodes>(call, result.by);
  }
  using Y = typename decltype(find_value<Real, Call>())::type;
  return results_of(
      joined(tuple_of(static_cast<Y>(result.value)),
             Treatment<X>::finish(*slot<I>(arguments), result.by + Call::template first<I>)...));
}

} // namespace sporos::detail::ad
