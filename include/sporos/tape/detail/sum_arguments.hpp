// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/arguments.hpp>
#include <sporos/ad/displacements.hpp>
#include <sporos/tape/detail/moving_value.hpp>
#include <sporos/tape/detail/selections.hpp>
#include <sporos/tape/detail/strained.hpp>

#include <concepts>
#include <type_traits>

// The arguments of a sum over terms on a tape. Each real array becomes one with a gradient, and a
// gradient that the user asked for is an output, whose own gradient becomes a direction.
// `SumArgument` has, for each kind of argument,
//
//     name<As>(call, argument, added)    names its arrays; `added` is the role of its outputs
//     then<As, Order>(back, argument)    the argument of the adjoint's sum of that order
//     varies<As>                         whether that has a gradient
//     has_output, is_reached(back, argument), is_collective

namespace sporos::detail::tape {

/// See `sporos::constant`.
template <class Wrapped>
struct AsConstant : Wrapped {};

struct ArgumentDefaults {
  template <Role As>
  static constexpr bool varies = false;
  static constexpr bool has_output = false;
  static constexpr bool is_collective = false;

  static bool is_reached(auto const& /*back*/, auto const& /*argument*/) { return false; }
};

/// For what is passed as it is.
template <class X>
struct SumArgument : ArgumentDefaults {
  template <Role As>
  static void name([[maybe_unused]] auto& call, [[maybe_unused]] X const& x, Role /*added*/) {
    if constexpr (Kokkos::is_view_v<X>) {
      call.takes_as_constant(x);
    } else if constexpr (!Option<X>) {
      call.takes_object(x);
    }
  }

  template <Role As, int Order>
  static X then([[maybe_unused]] auto const& back, X const& x) {
    if constexpr (Kokkos::is_view_v<X>) {
      return back.values(x);
    } else {
      return x;
    }
  }
};

template <class Wrapped>
struct SumArgument<AsConstant<Wrapped>> : ArgumentDefaults {
  static constexpr bool is_collective = SumArgument<Wrapped>::is_collective;

  template <Role As>
  static void name(auto& call, Wrapped const& argument, Role added) {
    SumArgument<Wrapped>::template name<Role::constant>(call, argument, added);
  }

  template <Role As, int Order>
  static auto then(auto const& back, Wrapped const& argument) {
    return SumArgument<Wrapped>::template then<Role::constant, Order>(back, argument);
  }
};

template <class... Parts>
struct SumArgument<ad::Fields<Parts...>> {
  template <Role As>
  static constexpr bool varies = (SumArgument<Parts>::template varies<As> || ...);
  static constexpr bool has_output = (SumArgument<Parts>::has_output || ...);
  static constexpr bool is_collective = (SumArgument<Parts>::is_collective || ...);

  template <Role As>
  static void name(auto& call, ad::Fields<Parts...> const& given, Role added) {
    unpack(given.parts, [&](Parts const&... part) {
      (SumArgument<Parts>::template name<As>(call, part, added), ...);
    });
  }

  static bool is_reached(auto const& back, ad::Fields<Parts...> const& given) {
    return unpack(given.parts, [&](Parts const&... part) {
      return (SumArgument<Parts>::is_reached(back, part) || ...);
    });
  }

  template <Role As, int Order>
  static auto then(auto const& back, ad::Fields<Parts...> const& given) {
    return unpack(given.parts, [&](Parts const&... part) {
      return fields(SumArgument<Parts>::template then<As, Order>(back, part)...);
    });
  }
};

template <class View>
concept HoldsReals = InputArray<View> && std::floating_point<Leaf<Element<View>>>;

/// For an argument whose `gradient`, if it `HasOutput`, is an output of the sum.
template <bool HasOutput>
struct GradientOutput : ArgumentDefaults {
  static constexpr bool has_output = HasOutput;

  template <class Exec>
  static void name_gradient([[maybe_unused]] Call<Exec>& call, [[maybe_unused]] auto const& given,
                            [[maybe_unused]] Role added) {
    if constexpr (has_output) call.add({memory_of<Exec>(given.gradient), added, false});
  }

  static bool is_reached([[maybe_unused]] auto const& back, [[maybe_unused]] auto const& given) {
    if constexpr (has_output) {
      return back.is_reached(given.gradient);
    } else {
      return false;
    }
  }
};

template <class View, int Width, class Gradient, class Rates>
struct SumArgument<ad::Source<View, Width, Gradient, Rates>>
    : GradientOutput<ad::Source<View, Width, Gradient, Rates>::varies> {
  using Given = ad::Source<View, Width, Gradient, Rates>;
  using Output = GradientOutput<Given::varies>;
  using Output::has_output;
  static_assert(!has_output || (HoldsReals<View> && HoldsReals<Gradient>),
                "sporos: on a tape, a gradient holds float, double or small arrays of them");

  template <Role As>
  static constexpr bool varies = As == Role::input && HoldsReals<View>;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Given const& given, Role added) {
    call.add({memory_of<Exec>(given.values), varies<As> ? Role::input : Role::constant, true});
    Output::name_gradient(call, given, added);
  }

  template <Role As, int Order>
  static auto then(auto const& back, Given const& given) {
    if constexpr (has_output && Order == 2) {
      return moving<As>(back, given, back.incoming(given.gradient));
    } else {
      return moving<As>(back, given, None{});
    }
  }

  template <Role As, class Direction>
  static auto moving(auto const& back, Given const& given, Direction const& direction) {
    View const values = back.values(given.values);
    if constexpr (varies<As>) {
      using Sums = typename View::non_const_type;
      return ad::Source<View, Width, Sums, Direction>{
          {}, values, back.gradient(given.values), direction};
    } else {
      return ad::Source<View, Width, None, Direction>{{}, values, {}, direction};
    }
  }
};

template <class From>
struct SumArgument<ad::Each<From>> : SumArgument<From> {
  template <Role As, int Order>
  static auto then(auto const& back, From const& given) {
    auto source = SumArgument<From>::template then<As, Order>(back, given);
    return ad::Each<decltype(source)>{source};
  }
};

template <class From>
struct SumArgument<ad::Shared<From>> : SumArgument<From> {
  template <Role As, int Order>
  static auto then(auto const& back, From const& given) {
    auto source = SumArgument<From>::template then<As, Order>(back, given);
    return ad::Shared<decltype(source)>{source};
  }
};

/// `shared` without a gradient.
template <class View>
struct SumArgument<ad::ConstantArgument<View>> : ArgumentDefaults {
  using From = ad::Source<View, 0, None, None>;

  template <Role As>
  static constexpr bool varies = SumArgument<From>::template varies<As>;

  template <Role As>
  static void name(auto& call, ad::ConstantArgument<View> const& given, Role added) {
    SumArgument<From>::template name<As>(call, {{}, given.value, {}, {}}, added);
  }

  template <Role As, int Order>
  static auto then(auto const& back, ad::ConstantArgument<View> const& given) {
    if constexpr (varies<As>) {
      return shared(back.values(given.value), back.gradient(given.value));
    } else {
      return back.values(given.value);
    }
  }
};

template <int N, class From, class Indices>
struct SumArgument<ad::Gathered<N, From, Indices>> : SumArgument<From> {
  using Given = ad::Gathered<N, From, Indices>;
  static constexpr bool is_collective = Collective<Indices>;

  template <Role As>
  static void name(auto& call, Given const& given, Role added) {
    SumArgument<From>::template name<As>(call, given, added);
    name_selection(call, given.indices);
  }

  template <Role As, int Order>
  static auto then(auto const& back, Given const& given) {
    auto source = SumArgument<From>::template then<As, Order>(back, given);
    return ad::Gathered<N, decltype(source), Indices>{source, selection_then(back, given.indices)};
  }
};

template <class From, class Indices, class Ends>
struct SumArgument<ad::Ragged<From, Indices, Ends>> : SumArgument<From> {
  using Given = ad::Ragged<From, Indices, Ends>;

  template <Role As>
  static void name(auto& call, Given const& given, Role added) {
    SumArgument<From>::template name<As>(call, given, added);
    name_selection(call, given.indices);
    call.selects_by(ends_of(given));
  }

  template <Role As, int Order>
  static auto then(auto const& back, Given const& given) {
    return over(back, given, SumArgument<From>::template then<As, Order>(back, given));
  }

  /// The same lists of another array.
  template <class Source>
  static auto over(auto const& back, Given const& given, Source const& source) {
    ad::Ragged<Source, Indices, Ends> lists{source, selection_then(back, given.indices),
                                            Ends{back.values(ends_of(given))}};
    lists.mask = given.mask;
    return lists;
  }

private:
  static auto const& ends_of(Given const& given) {
    if constexpr (ad::is_counts<Ends>) {
      return given.ends.values;
    } else {
      return given.ends;
    }
  }
};

template <class From, class Indices, class Ends, class Box, class Counts, class Cutoff,
          class Virials>
struct SumArgument<ad::Displacements<ad::Ragged<From, Indices, Ends>, Box, Counts, Cutoff, Virials>>
    : SumArgument<From> {
  using Given = ad::Displacements<ad::Ragged<From, Indices, Ends>, Box, Counts, Cutoff, Virials>;
  using Lists = SumArgument<ad::Ragged<From, Indices, Ends>>;
  static constexpr bool has_virial = !std::same_as<Virials, None>;
  static constexpr bool has_output = From::varies || has_virial;

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Given const& given, Role added) {
    Lists::template name<As>(call, given, added);
    if constexpr (Given::is_shifted) call.takes_as_constant(given.shifts);
    if constexpr (has_virial) call.add({memory_of<Exec>(given.virials), added, false});
  }

  static bool is_reached(auto const& back, Given const& given) {
    if constexpr (has_virial) {
      if (back.is_reached(given.virials)) return true;
    }
    return Lists::is_reached(back, given);
  }

  template <Role As, int Order>
  static auto then(auto const& back, Given const& given) {
    if constexpr (!has_virial || Order == 1) {
      return around(back, given, Lists::template then<As, Order>(back, given));
    } else if constexpr (From::varies) {
      return strained(around(back, given, Lists::template then<As, Order>(back, given)),
                      back.incoming(given.virials));
    } else {
      auto const still =
          SumArgument<From>::template moving<As>(back, given, back.zeros(given.values));
      return strained(around(back, given, Lists::over(back, given, still)),
                      back.incoming(given.virials));
    }
  }

private:
  template <class Other>
  static auto around(auto const& back, Given const& given, Other const& lists) {
    return ad::Displacements<Other, Box, Counts, Cutoff, None>{
        lists,
        given.box,
        SumArgument<Counts>::template then<Role::constant, 1>(back, given.shifts),
        given.cutoff,
        {}};
  }
};

/// A number or a struct of the host, which no tape follows. Its gradient may be an output.
template <class X, class Gradient>
struct SumArgument<ad::Active<X, Gradient>> : GradientOutput<!std::same_as<Gradient, None>> {
  using Given = ad::Active<X, Gradient>;
  using Output = GradientOutput<!std::same_as<Gradient, None>>;
  using Output::has_output;
  static_assert(!has_output || HoldsReals<Gradient>,
                "sporos: on a tape, a gradient holds float, double or small arrays of them");

  template <Role As, class Exec>
  static void name(Call<Exec>& call, Given const& given, Role added) {
    call.takes_object(given.value);
    Output::name_gradient(call, given, added);
  }

  template <Role As, int Order>
  static auto then([[maybe_unused]] auto const& back, Given const& given) {
    if constexpr (has_output && Order == 2) {
      return MovingValue<X, Gradient>{{}, given.value, back.incoming(given.gradient)};
    } else {
      return given.value;
    }
  }
};

} // namespace sporos::detail::tape
