// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/dual.hpp>
#include <sporos/ad/detail/method.hpp>
#include <sporos/ad/detail/slotted.hpp>
#include <sporos/ad/detail/sum/bound_function.hpp>
#include <sporos/ad/detail/sum/census.hpp>
#include <sporos/ad/detail/sum/direct.hpp>
#include <sporos/ad/detail/sum/host_tapes.hpp>
#include <sporos/ad/detail/sum/second_order.hpp>
#include <sporos/ad/detail/sum/totals.hpp>
#include <sporos/ad/detail/sweeps.hpp>
#include <sporos/ad/detail/two_runs.hpp>
#include <sporos/core/backend/converged.hpp>
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

// The one kernel of all calls over terms. A team takes tile after tile; a thread differentiates a
// term at a time.

namespace sporos::detail::ad {

/// What one launch does, beyond what the compiler knows.
struct Launch {
  Index first_term = 0;
  Index runs = 0; ///< terms times directions
  Index teams = 0;
  Pass pass = Pass::terms;
  bool is_trial = false; ///< only finds out what the tapes need, and writes no output
  Writer totals{};
  TeamCaches caches{};
  TapePool tapes{};
  HostTape* host_tapes = nullptr; ///< for terms that outgrow `tapes` on a CPU
  TapeUse* use = nullptr;         ///< if a report waits for it
  TapeNeeds* needs = nullptr;
};

/// `Nodes` is what `sporos::tape` asks for. `Lanes` is the size of a team: 1 on a CPU. A tape
/// in memory that `HasSlots` leaves sums to a second run.
template <class BoundFunction, Method How, int Nodes, int Lanes, bool HasSlots = false>
struct SumKernel {
  using Mode = typename BoundFunction::Mode;
  using Real = typename Mode::Real;
  using T = typename Mode::T;
  using Call = CallOf<BoundFunction>;
  using Result = Derivatives<T, Call::leaves>;
  using Totals = Total<Real, Mode::reproducible>;
  using Word = std::conditional_t<Mode::reproducible, std::uint64_t, Real>;
  template <Method Taped>
  using InSlots = SumKernel<BoundFunction, Taped, Nodes, Lanes, true>;
  static constexpr bool on_gpu = Lanes > 1;
  static constexpr bool on_host = !on_gpu;
  static constexpr bool only_counts = How == Method::measure || How == Method::census;
  static constexpr bool has_caches = on_gpu && BoundFunction::has_caches && !only_counts;
  static constexpr int most_threads = Lanes;

  /// Threads that share nothing need no tiles, whose counting is a fifth of a short term's time.
  static constexpr bool goes_alone = on_gpu && BoundFunction::staged == 0 && Mode::tile == Lanes &&
                                     !needs_tape_memory(How) && BoundFunction::directions == 1;

  /// At 1 nvcc takes all the registers that it has a use for, as a large element needs, and at 0 it
  /// weighs them against the teams. The Hessians of small cells wait for memory, and the registers
  /// that they lose are those of the seldom way of `sweep_in_registers`.
  static constexpr int least_resident =
      How == Method::by_iteration                                                              ? 0
      : How == Method::local && BoundFunction::finds_hessian && Call::leaves <= widest_forward ? 4
                                                                                               : 1;

  BoundFunction job;
  Launch launch;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    // A build for a GPU compiles each kernel for both sides.
    if constexpr (on_device && on_gpu) {
      run(team);
    } else if constexpr (!on_device && on_host) {
      SumKernel const own = *this; // no store can change a copy
      own.run(team);
    }
  }

private:
  /// What a thread keeps from term to term.
  struct Thread {
    WriterThread worker;
    Index number;
    Totals totals[BoundFunction::total_count > 0 ? BoundFunction::total_count : 1];
    TapeNeeds needs;
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(Team const& team) const {
    int const lane = team.rank();
    Index const own = team.league_rank();
    auto* const scratch = reinterpret_cast<Real*>(team.scratch());
    Index const number = (own * Lanes) + lane;
    Thread thread{{static_cast<int>(number / warp::size), launch.pass}, number, {}, {}};
    if constexpr (has_caches) thread.worker = launch.caches.template open<Word>(team, launch.pass);
    if constexpr (!only_counts) {
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < BoundFunction::total_count; ++i)
        thread.totals[i].start(launch.totals, launch.pass, i);
    }

    if constexpr (goes_alone) {
      Index const step = launch.teams * Lanes;
      for (Index run = number; run < launch.runs; run += step) {
        if (run + step < launch.runs) job.expect(run + step);
        work(thread, run, lane, true, scratch);
      }
    } else {
      take_tiles(team, thread, scratch);
    }

    if constexpr (only_counts) {
      note(launch.needs->most, thread.needs.most);
      Index const all = warp::sum(thread.needs.all);
      if (warp::lane() == 0) DeviceAtomics::add(&launch.needs->all, all);
    } else {
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < BoundFunction::total_count; ++i)
        thread.totals[i].flush(launch.totals, thread.worker, i);
    }
    if constexpr (has_caches) launch.caches.template close<Word>(team);
  }

  SPOROS_INLINE void expect(Index run, int lane) const {
    if (BoundFunction::directions == 1 && lane < Mode::tile && run < launch.runs) job.expect(run);
  }

  /// The teams of a GPU stay close to each other, and those of a CPU far apart.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void take_tiles(Team const& team, Thread& thread,
                                              Real* scratch) const {
    [[maybe_unused]] int const lane = team.rank();
    Index const own = team.league_rank();
    Index const tiles = ceil_div(launch.runs, Mode::tile);
    Index const begin = Lanes > 1 ? own : tiles * own / launch.teams;
    Index const end = Lanes > 1 ? tiles : tiles * (own + 1) / launch.teams;
    for (Index tile = begin; tile < end; tile += Lanes > 1 ? launch.teams : 1) {
      Index const first = tile * Mode::tile;
      auto const count = static_cast<int>(Kokkos::min<Index>(Mode::tile, launch.runs - first));
      if constexpr (Lanes > 1) {
        Index const next = first + (launch.teams * Mode::tile) + lane;
        expect(next, lane);
        work(thread, first + lane, lane, lane < count, scratch);
      } else {
        for (int i = 0; i < count; ++i) work(thread, first + i, i, true, scratch);
      }
      if constexpr (How == Method::growing) {
        if (launch.host_tapes[own].is_short) return;
        if (launch.is_trial) continue;
      }
      if constexpr (BoundFunction::staged > 0 && !only_counts) {
        team.barrier();
        job.template emit<Lanes>(lane, thread.worker, tile, count, scratch,
                                 typename BoundFunction::Numbers{});
        team.barrier();
      }
    }
  }

  KOKKOS_INLINE_FUNCTION static constexpr int some(int count) { return count > 0 ? count : 1; }

  /// With a tape in memory, every thread of a warp calls it.
  SPOROS_INLINE SPOROS_FLATTEN void work(Thread& thread, Index run, int in_tile, bool exists,
                                         Real* scratch) const {
    Index const place = launch.first_term + (exists ? run / BoundFunction::directions : 0);
    Index number = job.number_at(place);
    if (Mode::listed && number < 0) {
      number = 0;
      exists = false;
    }
    Term<Mode> const term{
        thread.worker,      number, static_cast<int>(run % BoundFunction::directions), in_tile,
        job.weight(number), place};
    Real kept[some(BoundFunction::kept)];
    std::uint32_t rows[some(BoundFunction::noted)];
    int places[some(BoundFunction::noted)];
    Real parts[some(BoundFunction::parts)];
    int summed[some(BoundFunction::argument_count)];
    TermMemory<Mode> const memory{kept, thread.totals, rows, places, parts, summed};
    if constexpr (How == Method::pooled || How == Method::limited) {
      work_in_pool(thread, term, memory, exists, scratch);
    } else if constexpr (How == Method::direct) {
      if (exists)
        DirectRun<BoundFunction>::run(job, term, memory, launch.pass == Pass::terms, scratch);
    } else if constexpr (only_counts) {
      if (exists) count(thread, needs_of(job.call(term, memory, false)));
    } else if (exists) {
      bool const is_trial = How == Method::growing && launch.is_trial;
      Call const call = job.call(term, memory, !is_trial && launch.pass == Pass::terms);
      Result result;
      if constexpr (How == Method::growing) result = Result(); // or g++ warns that it may be unset
      if (sweep(thread, term, memory, call, result) && !is_trial)
        finish(term, call, result, memory, scratch);
    }
  }

  /// Nodes, or in a census reads.
  SPOROS_INLINE static int needs_of(Call const& call) {
    [[maybe_unused]] Result result;
    if constexpr (How == Method::census) {
      return count_reads<SumKernel<BoundFunction, Method::by_iteration, Nodes, Lanes>>(call);
    } else if constexpr (HasSlots) {
      return nodes_with_slots(call, result);
    } else {
      return nodes_needed(call, result);
    }
  }

  /// Returns false if it has no result.
  SPOROS_INLINE bool sweep([[maybe_unused]] Thread const& thread,
                           [[maybe_unused]] Term<Mode> const& term,
                           [[maybe_unused]] TermMemory<Mode> const& memory, Call const& call,
                           Result& result) const {
    if constexpr (How == Method::by_iteration) {
      result = sweep_by_iteration<T, Nodes>(call, true);
    } else if constexpr (How == Method::growing) {
      if constexpr (may_use_duals<T, Call> && BoundFunction::may_read_again) {
        Derivatives<PlainDual<Real>, Call::leaves> found{};
        if (!sweep_on_host(thread, in_duals(call), found) || launch.is_trial) return false;
        take_duals(call, found, result);
      } else {
        return sweep_on_host(thread, call, result);
      }
    } else if constexpr (How == Method::local) {
      sweep_in_registers(term, memory, call, result);
    } else {
      sweep_forward(call, result);
    }
    return true;
  }

  SPOROS_INLINE void finish(Term<Mode> const& term, [[maybe_unused]] Call const& call,
                            Result& result, TermMemory<Mode> const& memory, Real* scratch) const {
    if constexpr (BoundFunction::finds_hessian && How != Method::local)
      add_other_side(call, result);
    job.template store<Call>(term, result, memory, scratch);
  }

  SPOROS_INLINE static void count(Thread& thread, Index needs) {
    thread.needs = {Kokkos::max(thread.needs.most, needs), thread.needs.all + needs};
  }

  /// The lanes of a warp mostly have the same value.
  template <class Count>
  SPOROS_INLINE static void note(Count& most, Count value) {
    if (warp::is_whole() && value == warp::read_lane(value, 0) && warp::lane() > 0) return;
    if (value > peek(&most)) DeviceAtomics::max(&most, value);
  }

  SPOROS_INLINE void note_outgrown() const {
    if (launch.use != nullptr) note(launch.use->was_outgrown, 1);
  }

  SPOROS_INLINE void sweep_without_tape(Call const& call, Result& result) const {
    note_outgrown();
    sweep_forward(call, result);
  }

  SPOROS_INLINE void sweep_in_registers([[maybe_unused]] Term<Mode> const& term,
                                        [[maybe_unused]] TermMemory<Mode> const& memory,
                                        Call const& call, Result& result) const {
    if constexpr (AdScalar<T> && BoundFunction::may_read_again) {
      bool const fits = sweep_as_if_all_move<nodes_for(Nodes)>(call, result);
      if (fits && !has_nan(result) && !(BoundFunction::finds_hessian && result.met_kink)) return;
      if (!fits) note_outgrown();
      // A second tape for these few terms would double nvcc's time.
      Term<Mode> const again = afresh(term);
      if constexpr (BoundFunction::finds_hessian) {
        sweep_both_sides(job.call(again, memory, false), result);
      } else {
        sweep_forward(job.call(again, memory, false), result);
      }
    } else if (!sweep_locally<nodes_for(Nodes)>(call, result)) {
      sweep_without_tape(call, result);
    }
  }

  SPOROS_INLINE static int sweep_on(auto const& room, auto const& call, auto& result) {
    if constexpr (HasSlots) {
      return sweep_with_slots(room, call, result);
    } else {
      return sweep_in(room, call, result);
    }
  }

  /// Returns false if there is no memory for the term.
  template <class U>
  SPOROS_INLINE bool sweep_on_host(Thread const& thread, auto const& call,
                                   Derivatives<U, Call::leaves>& result) const {
    HostTape& tape = launch.host_tapes[thread.number];
    while (!tape.is_short) {
      TapeRoom<U> room = tape.memory.template room<U>();
      if (room.capacity == 0) room = room_of<U>(thread);
      room.lasting = {&job, sizeof(job)};
      int const capacity = room.capacity;
      if (launch.is_trial) room.capacity = -1; // nothing fits, so the run only counts
      int const nodes = sweep_on(room, call, result);
      tape.longest = Kokkos::max(tape.longest, nodes);
      if (nodes <= capacity) return true;
      KOKKOS_IF_ON_HOST((tape.is_short = !tape.memory.try_to_grow(nodes, sizeof(TapeNode<T>));))
    }
    return false;
  }

  /// The tapes of a warp are interleaved, or with `whole` are one.
  template <class U = T>
  [[nodiscard]] SPOROS_INLINE TapeRoom<U> room_of(Thread const& thread, bool whole = false) const {
    int const capacity = launch.tapes.capacity;
    auto const lane = static_cast<int>(thread.number % warp::size);
    auto* const nodes =
        static_cast<TapeNode<U>*>(launch.tapes.nodes) + ((thread.number - lane) * capacity);
    return whole ? TapeRoom<U>{nodes, capacity * warp::size, 1}
                 : TapeRoom<U>{nodes, capacity, warp::size}.of_lane(lane);
  }

  /// Terms that are too long for their own tape take turns with that of the whole warp.
  SPOROS_INLINE void work_in_pool(Thread& thread, Term<Mode> const& term,
                                  TermMemory<Mode> const& memory, bool pending,
                                  Real* scratch) const {
    auto const lane = static_cast<int>(thread.number % warp::size);
    // The inputs are read once, since the first attempt may replace them with its output.
    Call const call = job.call(term, memory, launch.pass == Pass::terms);
    bool is_too_long = false;
    SPOROS_NO_UNROLL
    for (int turn = -1; turn < warp::size;) {
      if (pending && (turn < 0 || turn == lane)) {
        TapeRoom<T> const room = room_of(thread, turn >= 0);
        Result result;
        int const nodes = sweep_on(room, call, result);
        if (launch.use != nullptr) note(launch.use->longest, nodes);
        pending = nodes > room.capacity;
        if (!pending) finish(term, call, result, memory, scratch);
        is_too_long = pending && turn >= 0;
        pending = pending && turn < 0;
      }
      warp::barrier();
      turn = Kokkos::Experimental::countr_zero_builtin(warp::ballot(pending));
    }
    if (!is_too_long) return;
    if constexpr (How == Method::pooled) {
      Kokkos::abort("sporos: a function took another path when it was called again");
    } else {
      Result result;
      sweep_without_tape(call, result);
      finish(term, call, result, memory, scratch);
    }
  }
};

} // namespace sporos::detail::ad
