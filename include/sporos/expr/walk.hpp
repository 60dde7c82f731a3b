// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>
#include <sporos/core/team_launch.hpp>
#include <sporos/expr/engine.hpp>
#include <sporos/expr/memory.hpp>

#include <algorithm>

// Takes a *body* through a `Loop`. A body has the constants `variables` and `pack`, a `State` for
// each thread, `operator()(state, place)` and `finish(state)`.

namespace sporos::detail::expr {

template <class Exec>
inline constexpr bool is_gpu = !can_access<Exec, Kokkos::HostSpace>;

inline constexpr int threads_per_team = 256;

/// Entries that a thread takes at once: one load of a GPU, or a few vector registers of a CPU.
template <class Exec, class T>
inline constexpr int pack_size = !Scalar<T> || Complex<T> ? 1
                                 : sizeof(T) == 8         ? (is_gpu<Exec> ? 2 : 8)
                                                          : (is_gpu<Exec> ? widest_gpu_pack : 16);

/// Frees a GPU's registers of the last pack. A CPU would only spend time on clearing them.
template <int N, class State>
SPOROS_INLINE void refresh([[maybe_unused]] State& state) {
  if constexpr (N <= widest_gpu_pack) state = {};
}

/// `f(thread)` on a GPU, for whole teams of threads.
template <class F>
struct OverThreads {
  static constexpr int most_threads = threads_per_team;
  static constexpr int least_resident = F::least_resident;

  F f;

  template <class Team>
  SPOROS_INLINE void operator()(Team const& team) const {
    f((team.league_rank() * threads_per_team) + team.rank());
  }
};

template <class Exec, class F>
void for_each_thread(Exec const& exec, Context const& context, char const* step, Index count,
                     F const& f) {
  if (context.is_rehearsing()) return;
  launch_on(exec, context.label(step),
            TeamShape{ceil_div(count, threads_per_team), threads_per_team}, OverThreads<F>{f});
}

/// `f(begin, end)` on the threads of a CPU. An item touches `cost` elements.
template <class F>
void for_each_stretch(Context const& context, char const* step, Index count, Index cost,
                      F const& f) {
  share_out(
      context, step, count, cost,
      [](void const* own, Index begin, Index end) { (*static_cast<F const*>(own))(begin, end); },
      &f);
}

template <class Body, Regularity Known>
struct GpuWalk {
  static constexpr int least_resident = 0;

  Loop loop;
  Body body;

  SPOROS_INLINE void operator()(Index thread) const {
    using Count = std::conditional_t<Known == Regularity::wide, Index, int>;
    Count const span = loop.span.value();
    auto group = static_cast<Count>(thread);
    if constexpr (Known != Regularity::wide) {
      loop.span.split(group);
    } else {
      group /= span;
    }
    Count item = static_cast<Count>(thread) + (group * span * (loop.steps - 1));
    Count const end =
        Kokkos::min<Count>(static_cast<Count>(loop.items), item + (loop.steps * span));
    typename Body::State state{};
    SPOROS_NO_UNROLL
    for (; item < end; item += span)
      body(state, loop.place<Body::variables, Body::pack, Known>(item));
    body.finish(state);
  }
};

/// Returns what `finish` does.
template <class Body>
SPOROS_FLATTEN auto walk_on_cpu(Loop const& loop, Body const& shared, Index begin, Index end) {
  constexpr int pack = Body::pack;
  Body const body = shared; // tells the compiler that no store changes it
  typename Body::State state{};
  Index const panel = loop.extent[0].value();
  Index const length = loop.length;
  while (begin < end) {
    auto place = loop.place<Body::variables, pack>(begin);
    Index const count = std::min(end - begin, panel - (begin % panel));
    Index const stop = std::min(length, place.at[0] + (count * pack));
    begin += count;
    // Full packs get their own copy of the body, unless it has sinks and takes long to compile.
    if constexpr (!requires { body.tree; }) {
      for (place.live = all_live<pack>; place.at[0] + pack <= stop; place.at[0] += pack)
        body(state, place);
    }
    for (; place.at[0] < stop; place.at[0] += pack) {
      place.live = (1U << std::min<Index>(pack, stop - place.at[0])) - 1;
      body(state, place);
    }
  }
  return body.finish(state);
}

template <class Exec, class Body>
void walk([[maybe_unused]] Exec const& exec, Context const& context, char const* step,
          Loop const& loop, Body const& body) {
  if (loop.items == 0) return;
  if constexpr (is_gpu<Exec>) {
    Index const span = loop.span.value();
    Index const threads = ceil_div(loop.items, span * loop.steps) * span;
    with_regularity<Body::pack>(loop.regularity, [&](auto known) {
      for_each_thread(exec, context, step, threads,
                      GpuWalk<Body, decltype(known)::value>{loop, body});
    });
  } else {
    for_each_stretch(context, step, loop.items / loop.grain, loop.grain * Body::pack,
                     [&](Index begin, Index end) {
                       walk_on_cpu(loop, body, begin * loop.grain, end * loop.grain);
                     });
  }
}

template <class T, class Reader, int L, int N>
struct Write {
  static constexpr int variables = L;
  static constexpr int pack = N;
  using State = StateOf<N, Reader>;

  Store<T, L> out;
  Reader reader;

  SPOROS_INLINE void operator()(State& state, Place<L, N> const& place) const {
    refresh<N>(state);
    reader.fetch(state, place);
    out.put(place, [&](int i) { return reader.value(state, i); });
  }

  SPOROS_INLINE void finish(State& /*state*/) const {}
};

/// Stores what a reader in the `plain_frame` of `out` gives.
template <class Exec, class T, int Rank, class Reader>
void write(Exec const& exec, Context const& context, char const* step, Strided<T, Rank> const& out,
           Reader const& reader) {
  using Body = Write<T, Reader, at_least_one<Rank>, pack_size<Exec, T>>;
  Body body{out.writer(plain_frame<Rank>()), reader};
  Forms forms;
  body.out.collect(forms);
  body.reader.collect(forms);
  Loop const loop = arrange(context.limits(), forms, out.extents(), Body::pack, true);
  walk(exec, context, step, loop, body);
}

} // namespace sporos::detail::expr
