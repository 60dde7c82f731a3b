// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum/totals.hpp>
#include <sporos/ad/sweeps.hpp>
#include <sporos/core/cuda/converged.hpp>
#include <sporos/core/team_launch.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

// The one kernel of a sum. A team takes tile after tile; a thread differentiates a term at a time.

namespace sporos::detail::ad {

enum class Method : std::uint8_t {
  forward,
  local,   ///< a `LocalTape`, and forward mode for a term that is too long
  pooled,  ///< a `LongTape` in a GPU's memory, with room for the longest term
  limited, ///< the same with the user's size, and forward mode for a term that is too long
  growing, ///< a `LongTape` on a CPU
  measure  ///< only counts nodes
};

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

/// What one launch does, beyond what the compiler knows.
struct Launch {
  Index first_term = 0;
  Index runs = 0; ///< terms times directions
  Index teams = 0;
  Pass pass = Pass::terms;
  Sink totals;
  TapePool tapes;
  TapeNeeds* needs = nullptr;
};

/// `Seeds`, `Values` and `States` are those of the options `seed`, `terms` and `output`, or `None`.
template <class ModeType, int Directions, class F, class Seeds, class Values, class States,
          class... Bound>
struct Job {
  using Mode = ModeType;
  using Real = typename Mode::Real;
  static constexpr int directions = Directions;
  static constexpr int total_count = (1 + ... + Bound::totals);

  F f;
  Seeds seeds;
  Values values;
  States states;
  Tuple<Bound...> arguments;

  [[nodiscard]] SPOROS_INLINE Real weight([[maybe_unused]] Index term) const {
    if constexpr (std::same_as<Seeds, None>) {
      return 1;
    } else if constexpr (Kokkos::is_view_v<Seeds>) {
      return static_cast<Real>(seeds.access(axes_of<Seeds> == 0 ? 0 : term));
    } else {
      return static_cast<Real>(seeds);
    }
  }

  [[nodiscard]] SPOROS_INLINE auto call(Term<Mode> const& term, bool writes) const {
    return call(term, writes, std::index_sequence_for<Bound...>{});
  }

  template <class Call, class Result, class Totals>
  SPOROS_INLINE void store(Term<Mode> const& term, Result const& result, Totals* totals,
                           Real* scratch) const {
    totals[0].add(primal(result.value));
    if constexpr (!std::same_as<Values, None>)
      values(term.number) = static_cast<EntryOf<Values>>(primal(result.value));
    store<Call>(term, result.by, totals, scratch, std::index_sequence_for<Bound...>{});
  }

  template <int Lanes, std::size_t... I>
  SPOROS_INLINE void emit(int lane, Worker worker, Index tile, int count, Real const* scratch,
                          std::index_sequence<I...> /*all*/) const {
    (slot<I>(arguments).emit(std::integral_constant<int, Lanes>{}, lane, worker, tile, count,
                             scratch + int{first_staged<I>}),
     ...);
  }

  using Numbers = std::index_sequence_for<Bound...>;
  static constexpr int staged = (0 + ... + Bound::staged);

  template <std::size_t I>
  static constexpr int first_total = 1 + sum_before<I, Bound::totals...>;

private:
  template <std::size_t I>
  static constexpr int first_staged = Mode::tile * sum_before<I, Bound::staged...>;

  template <std::size_t... I>
  [[nodiscard]] SPOROS_INLINE auto call(Term<Mode> const& term, bool writes,
                                        std::index_sequence<I...> /*all*/) const {
    return make_call(f, KeepState<States>{states, term.number, writes},
                     slot<I>(arguments).input(term)...);
  }

  template <class Call, class T, class Totals, std::size_t... I>
  SPOROS_INLINE void store([[maybe_unused]] Term<Mode> const& term, [[maybe_unused]] T const* by,
                           [[maybe_unused]] Totals* totals, [[maybe_unused]] Real* scratch,
                           std::index_sequence<I...> /*all*/) const {
    (slot<I>(arguments).store(term, by + Call::template first<I>, totals + int{first_total<I>},
                              scratch + int{first_staged<I>}),
     ...);
  }
};

template <class Job>
using CallOf = decltype(std::declval<Job const&>().call(
    std::declval<Term<typename Job::Mode> const&>(), true));

/// `Lanes` is the size of a team: 1 on a CPU.
template <class Job, Method How, int Nodes, int Lanes>
struct SumKernel {
  using Mode = typename Job::Mode;
  using Real = typename Mode::Real;
  using T = typename Mode::T;
  using Call = CallOf<Job>;
  using Result = Derivatives<T, Call::leaves>;
  using Totals = Total<Real, Mode::reproducible>;
  static constexpr int most_threads = Lanes;
  static constexpr int least_resident = 1;

  Job job;
  Launch launch;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    // A build for a GPU compiles each kernel for both sides.
    if constexpr (on_device == (Lanes > 1)) run(team);
  }

private:
  /// What a thread keeps from term to term.
  struct Thread {
    Worker worker;
    Index number;
    Totals totals[Job::total_count];
    TapeNeeds needs;
    HostTapeMemory memory;
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(Team const& team) const {
    int const lane = team.rank();
    Index const own = team.league_rank();
    auto* const scratch = reinterpret_cast<Real*>(team.scratch());
    Thread thread{{launch.pass, own}, (own * Lanes) + lane, {}, {}, {}};
    if constexpr (How != Method::measure) {
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < Job::total_count; ++i)
        thread.totals[i].start(launch.totals, launch.pass, i);
    }

    // The teams of a GPU stay close to each other, and those of a CPU far apart.
    Index const tiles = ceil_div(launch.runs, Mode::tile);
    Index const begin = Lanes > 1 ? own : tiles * own / launch.teams;
    Index const end = Lanes > 1 ? tiles : tiles * (own + 1) / launch.teams;
    for (Index tile = begin; tile < end; tile += Lanes > 1 ? launch.teams : 1) {
      Index const first = tile * Mode::tile;
      auto const count = static_cast<int>(Kokkos::min<Index>(Mode::tile, launch.runs - first));
      if constexpr (Lanes > 1) {
        work(thread, first + lane, lane, lane < count, scratch);
      } else {
        for (int i = 0; i < count; ++i) work(thread, first + i, i, true, scratch);
      }
      if constexpr (Job::staged > 0 && How != Method::measure) {
        team.barrier();
        job.template emit<Lanes>(lane, thread.worker, tile, count, scratch,
                                 typename Job::Numbers{});
        team.barrier();
      }
    }

    if constexpr (How == Method::measure) {
      DeviceAtomics::max(&launch.needs->most, thread.needs.most);
      DeviceAtomics::add(&launch.needs->all, thread.needs.all);
    } else {
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < Job::total_count; ++i)
        thread.totals[i].flush(launch.totals, thread.number, i);
    }
  }

  /// Every thread of a warp calls it.
  SPOROS_INLINE SPOROS_FLATTEN void work(Thread& thread, Index run, int in_tile, bool exists,
                                         Real* scratch) const {
    Index const number = launch.first_term + (run / Job::directions);
    Term<Mode> const term{thread.worker, number, static_cast<int>(run % Job::directions), in_tile,
                          exists ? job.weight(number) : 0};
    if constexpr (How == Method::pooled || How == Method::limited) {
      work_in_pool(thread, term, exists, scratch);
    } else if (exists) {
      Call const call = job.call(term, How != Method::measure && launch.pass == Pass::terms);
      Result result;
      if constexpr (How == Method::measure) {
        Index const nodes =
            LongTape<T>::measure(Call::leaves, recorder<T, LongTape<T>>(call, result));
        thread.needs = {Kokkos::max(thread.needs.most, nodes), thread.needs.all + nodes};
        return;
      } else if constexpr (How == Method::growing) {
        TapeRoom<T> const grown = thread.memory.template room<T>();
        sweep_growing(grown.capacity > 0 ? grown : room_of(thread), thread.memory, call, result);
      } else if constexpr (How == Method::local) {
        if (!sweep_locally<Nodes>(call, result)) sweep_forward(call, result);
      } else {
        sweep_forward(call, result);
      }
      job.template store<Call>(term, result, thread.totals, scratch);
    }
  }

  /// The tapes of a warp are interleaved, or with `whole` are one.
  [[nodiscard]] SPOROS_INLINE TapeRoom<T> room_of(Thread const& thread, bool whole = false) const {
    int const capacity = launch.tapes.capacity;
    auto const lane = static_cast<int>(thread.number % warp::size);
    auto* const nodes =
        static_cast<TapeNode<T>*>(launch.tapes.nodes) + ((thread.number - lane) * capacity);
    return whole ? TapeRoom<T>{nodes, capacity * warp::size, 1}
                 : TapeRoom<T>{nodes + lane, capacity, warp::size};
  }

  /// Terms that are too long for their own tape take turns with that of the whole warp.
  SPOROS_INLINE void work_in_pool(Thread& thread, Term<Mode> const& term, bool pending,
                                  Real* scratch) const {
    auto const lane = static_cast<int>(thread.number % warp::size);
    SPOROS_NO_UNROLL
    for (int turn = -1; turn < warp::size;) {
      if (pending && (turn < 0 || turn == lane)) {
        Call const call = job.call(term, launch.pass == Pass::terms);
        TapeRoom<T> const room = room_of(thread, turn >= 0);
        Result result;
        pending = sweep_in(room, call, result) > room.capacity;
        if (pending && turn >= 0) {
          if constexpr (How == Method::pooled)
            Kokkos::abort("sporos: a function took another path when it was called again");
          if constexpr (How == Method::limited) sweep_forward(call, result);
          pending = false;
        }
        if (!pending) job.template store<Call>(term, result, thread.totals, scratch);
      }
      warp::barrier();
      turn = Kokkos::Experimental::countr_zero_builtin(warp::ballot(pending));
    }
  }
};

} // namespace sporos::detail::ad
