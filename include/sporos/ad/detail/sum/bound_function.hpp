// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/call.hpp>
#include <sporos/ad/detail/sum/results.hpp>
#include <sporos/ad/detail/sum/source.hpp>
#include <sporos/ad/detail/sum/totals.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <utility>

// A function with all its arguments, as the kernel of a sum sees it.

namespace sporos::detail::ad {

/// Takes a term's value from what the function returns, and stores the rest.
template <class States>
struct KeepState {
  States const& states;
  Index term;
  bool writes;

  template <class Result>
  SPOROS_INLINE auto operator()(Result const& result) const {
    if constexpr (std::same_as<States, None>) {
      return result;
    } else {
      static_assert(!Number<Result>, "sporos::output needs a function that returns a pair");
      auto const& [value, state] = result;
      if (writes) replace<EntryOf<States>>(states(term), plain(state));
      return value;
    }
  }

private:
  template <class X>
  SPOROS_INLINE static auto plain(X const& state) {
    if constexpr (Differentiable<X> && Differentiable<EntryOf<States>>) {
      using Real = typename decltype(find_leaf<EntryOf<States>>())::type;
      return map_leaves(state, CastTo<Real>{});
    } else if constexpr (Number<X>) {
      return static_cast<EntryOf<States>>(primal(state));
    } else {
      return state;
    }
  }
};

template <std::size_t First, std::size_t... I>
std::index_sequence<(First + I)...> shifted(std::index_sequence<I...>);

template <std::size_t First, std::size_t End>
using NumbersFrom = decltype(shifted<First>(std::make_index_sequence<End - First>{}));

/// `List`, `Seeds`, `Values` and `States` are those of the options `over`, `seed`, `terms` and
/// `output`, or `None`.
template <class ModeType, class F, class List, class Seeds, class Values, class States,
          class... Bound>
struct BoundFunction {
  using Mode = ModeType;
  using Real = typename Mode::Real;
  static constexpr int directions = Mode::directions;
  static constexpr int value_count = Mode::has_value ? 1 : 0;
  static constexpr int total_count = (value_count + ... + Bound::totals);

  /// The outputs that take arrays follow a matrix, and the function's arguments follow them.
  static constexpr std::size_t first_array = Mode::has_matrix ? 1 : 0;
  using Arrays = NumbersFrom<first_array, Mode::outputs>;
  using Inputs = NumbersFrom<Mode::outputs, sizeof...(Bound)>;

  F f;
  List list;
  Seeds seeds;
  Values values;
  States states;
  Tuple<Bound...> arguments;

  /// The term at a place, or -1 if it is skipped.
  [[nodiscard]] SPOROS_INLINE Index number_at(Index place) const {
    if constexpr (Mode::listed) {
      return list(place, 0);
    } else {
      return place;
    }
  }

  [[nodiscard]] SPOROS_INLINE Real weight([[maybe_unused]] Index term) const {
    if constexpr (std::same_as<Seeds, None>) {
      return 1;
    } else if constexpr (Kokkos::is_view_v<Seeds>) {
      return static_cast<Real>(seeds.access(axes_of<Seeds> == 0 ? 0 : term));
    } else {
      return static_cast<Real>(seeds);
    }
  }

  [[nodiscard]] SPOROS_INLINE auto call(Term<Mode> const& term, TermMemory<Mode> const& memory,
                                        bool writes) const {
    return call(term, memory, writes, Inputs{});
  }

  template <class Call, class Result>
  SPOROS_INLINE void store(Term<Mode> const& term, Result const& result,
                           TermMemory<Mode> const& memory, Real* scratch) const {
    if constexpr (Mode::has_value) memory.totals[0].add(primal(result.value));
    if constexpr (!std::same_as<Values, None>) {
      if (!Mode::reproducible || term.worker.pass == Pass::terms)
        values(term.number) = static_cast<EntryOf<Values>>(primal(result.value));
    }
    if constexpr (Mode::has_matrix) matrix().store(term, term.direction, result.by);
    store<Call>(term, result.by, memory, scratch, Inputs{});
  }

  [[nodiscard]] SPOROS_INLINE auto const& matrix() const { return slot<0>(arguments); }

  /// What an output would pass, if it were an input.
  template <std::size_t I>
  using Wanted = std::remove_cvref_t<
      decltype(slot<I>(std::declval<Tuple<Bound...>>()).input(std::declval<Term<Mode>>()).value)>;

  template <std::size_t... I>
  static Shapes<Wanted<I>...> shapes_of(std::index_sequence<I...>);

  /// Hands the leaves of a result to the outputs.
  template <std::size_t... I>
  SPOROS_INLINE void store_result(Term<Mode> const& term, typename Mode::T const* leaves,
                                  Real* scratch, std::index_sequence<I...> /*arrays*/) const {
    using Outputs = Shapes<Wanted<I>...>;
    (slot<I>(arguments).store(term, leaves + Outputs::template first<I - first_array>,
                              static_cast<None*>(nullptr), scratch + int{first_staged<I>}),
     ...);
  }

  template <int Lanes, std::size_t... I>
  SPOROS_INLINE void emit(int lane, WriterThread const& worker, Index tile, int count,
                          Real const* scratch, std::index_sequence<I...> /*all*/) const {
    (slot<I>(arguments).emit(std::integral_constant<int, Lanes>{}, lane, worker, tile, count,
                             scratch + int{first_staged<I>}),
     ...);
  }

  SPOROS_INLINE void expect(Index term) const {
    if (Mode::listed) return;
    unpack(arguments, [&](auto const&... argument) { (argument.expect(term), ...); });
  }

  static constexpr bool has_caches = (Bound::has_cache || ...);
  static constexpr bool finds_hessian = Mode::goal == Goal::hessian;

  /// An `output` may have replaced an input by the end of the first run.
  static constexpr bool may_read_again = std::same_as<States, None>;

  using Numbers = std::index_sequence_for<Bound...>;
  static constexpr int staged = (0 + ... + Bound::staged);
  static constexpr int kept = (0 + ... + Bound::kept);
  static constexpr int noted = (0 + ... + Bound::noted);
  static constexpr int parts = (0 + ... + Bound::parts);
  static constexpr int argument_count = sizeof...(Bound);

  template <std::size_t I>
  static constexpr int first_total = value_count + sum_before<I, Bound::totals...>;

private:
  template <std::size_t I>
  static constexpr int first_staged = Mode::tile * sum_before<I, Bound::staged...>;

  template <std::size_t I>
  static constexpr int first_kept = sum_before<I, Bound::kept...>;

  template <std::size_t I>
  SPOROS_INLINE static TermMemory<Mode> share_of(TermMemory<Mode> const& memory) {
    constexpr int first_noted = sum_before<I, Bound::noted...>;
    constexpr int first_part = sum_before<I, Bound::parts...>;
    return {memory.kept + int{first_kept<I>}, memory.totals + int{first_total<I>},
            memory.rows + first_noted,        memory.places + first_noted,
            memory.parts + first_part,        memory.summed + I};
  }

  template <std::size_t I>
  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term,
                                         [[maybe_unused]] TermMemory<Mode> const& memory) const {
    if constexpr (first_kept<I + 1> > first_kept<I>) {
      return slot<I>(arguments).input(term, share_of<I>(memory));
    } else {
      return slot<I>(arguments).input(term);
    }
  }

  template <std::size_t... I>
  [[nodiscard]] SPOROS_INLINE auto call(Term<Mode> const& term,
                                        [[maybe_unused]] TermMemory<Mode> const& memory,
                                        bool writes, std::index_sequence<I...> /*all*/) const {
    return make_call(f, unpacking(term, writes, Arrays{}), input<I>(term, memory)...);
  }

  template <std::size_t... I>
  [[nodiscard]] SPOROS_INLINE auto unpacking(Term<Mode> const& term, bool writes,
                                             std::index_sequence<I...> /*arrays*/) const {
    KeepState<States> const keep{states, term.number, writes};
    if constexpr (Mode::goal == Goal::adjoint) {
      Weigh<KeepState<States>, Real, Wanted<I>...> weigh{keep, {}};
      (flatten(slot<I>(arguments).input(term).value,
               weigh.weights + Shapes<Wanted<I>...>::template first<I>),
       ...);
      return weigh;
    } else {
      return keep;
    }
  }

  template <class Call, class T, std::size_t... I>
  SPOROS_INLINE void store([[maybe_unused]] Term<Mode> const& term, [[maybe_unused]] T const* by,
                           [[maybe_unused]] TermMemory<Mode> const& memory,
                           [[maybe_unused]] Real* scratch,
                           std::index_sequence<I...> /*all*/) const {
    (slot<I>(arguments).store(term, by + Call::template first<I - Mode::outputs>,
                              memory.totals + int{first_total<I>}, scratch + int{first_staged<I>}),
     ...);
    (slot<I>(arguments).close(term, share_of<I>(memory)), ...);
  }
};

template <class BoundFunction>
using CallOf = decltype(std::declval<BoundFunction const&>().call(
    std::declval<Term<typename BoundFunction::Mode> const&>(), {}, true));

template <class Mode, class F, class List, class Seeds, class Values, class States, class... Bound>
BoundFunction<Mode, F, List, Seeds, Values, States, Bound...>
bind_function(F const& f, List const& list, Seeds const& seeds, Values const& values,
              States const& states, Bound const&... bound) {
  return {f, list, seeds, values, states, {{bound}...}};
}

} // namespace sporos::detail::ad
