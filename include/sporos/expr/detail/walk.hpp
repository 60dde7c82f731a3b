// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/launcher.hpp>
#include <sporos/expr/detail/erased.hpp>
#include <sporos/expr/detail/memory.hpp>

#include <algorithm>

// Takes a *body* through a `Loop`. A body has the constants `variables` and `pack`, a `State` for
// each thread, `operator()(state, place)` and `finish(state)`.

namespace sporos::detail::expr {

/// A body with writers also has their `caches`, the type of a `Term`, and a `thread` in its state.
template <class Body>
concept AddingBody = requires { typename Body::Term; };

/// Entries that a thread takes at once: one load of a GPU, or a few vector registers of a CPU.
template <class Exec, class T>
inline constexpr int pack_size = !LeafNumber<T> || Complex<T> ? 1
                                 : sizeof(T) == 8             ? (is_gpu<Exec> ? 2 : 8)
                                                  : (is_gpu<Exec> ? widest_gpu_pack : 16);

/// Frees a GPU's registers of the last pack. A CPU would only spend time on clearing them.
template <int N, class State>
SPOROS_INLINE void refresh([[maybe_unused]] State& state) {
  if constexpr (N <= widest_gpu_pack) state = {};
}

template <class Body, Regularity Known, bool Caches = false, bool ByRows = false>
struct GpuWalk {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  static constexpr int most_threads = gpu_team_size;

  /// A short body then takes 40 registers and not 44, which leaves room for a sixth team.
  static constexpr int least_resident = AddingBody<Body> && !Caches && Known >= Regularity::whole &&
                                                sizeof(typename Body::State) <= 160
                                            ? 6
                                            : 0;

  Loop loop;
  Body body;

  template <class Team>
  SPOROS_INLINE void operator()(Team const& team) const {
    using Count = std::conditional_t<Known == Regularity::wide, Index, int>;
    auto const thread = static_cast<Count>((team.league_rank() * gpu_team_size) + team.rank());
    auto const span = static_cast<Count>(loop.span.value());
    Count group = thread;
    if constexpr (Known != Regularity::wide) {
      loop.span.split(group);
    } else {
      group = loop.span.quotient(group);
    }
    Count item = thread + (group * span * (loop.steps - 1));
    Count const end =
        Kokkos::min<Count>(static_cast<Count>(loop.items), item + (loop.steps * span));
    typename Body::State state{};
    if constexpr (Caches) state.thread = body.caches.template open<typename Body::Term>(team);
    if constexpr (AddingBody<Body>) state.thread.is_direct = !Caches;
    SPOROS_NO_UNROLL
    for (; item < end; item += span) {
      auto place = loop.place<Body::variables, Body::pack, Known>(item);
      place.row = ByRows ? Row::plain : Row::unknown;
      body(state, place);
    }
    body.finish(state);
    if constexpr (Caches) body.caches.template close<typename Body::Term>(team);
  }
};

/// Returns what `finish` does.
template <class Body>
SPOROS_FLATTEN auto walk_on_cpu(Loop const& loop, Body const& shared, Index begin, Index end,
                                [[maybe_unused]] int thread = 0) {
  constexpr int pack = Body::pack;
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): no store can change a copy
  Body const body = shared;
  typename Body::State state{};
  if constexpr (AddingBody<Body>) state.thread.number = thread;
  Index const panel = loop.extent[0].value();
  Index const length = loop.length;
  while (begin < end) {
    auto place = loop.place<Body::variables, pack>(begin);
    Index const count = std::min(end - begin, panel - (begin % panel));
    Index const stop = std::min(length, place.at[0] + (count * pack));
    begin += count;
    // Full packs get their own copy of the body, unless it adds and takes long to compile.
    if constexpr (!AddingBody<Body>) {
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

/// The threads of a CPU that share a loop.
inline int cpu_threads(DeviceLimits const& device, Loop const& loop, int pack) {
  return run_count(device, loop.items / loop.grain, loop.grain * pack);
}

/// Calls `launch` with the type of the kernel for `loop`.
template <class Body, Regularity Known, class Launch>
void choose_gpu_walk([[maybe_unused]] Loop const& loop, Launch const& launch) {
  if constexpr (AddingBody<Body>) {
    // Caches and copies cost registers, so writers that have none get kernels without them.
    constexpr Regularity general = std::min(Known, Regularity::whole);
    if (Known == Regularity::wide || !loop.is_direct)
      return launch(std::type_identity<GpuWalk<Body, general, true>>{});
    if constexpr (Known == Regularity::whole && Body::is_indexed && Body::variables > 1) {
      if (loop.is_by_rows) return launch(std::type_identity<GpuWalk<Body, Known, false, true>>{});
    }
    if constexpr (Known != Regularity::wide)
      launch(std::type_identity<GpuWalk<Body, Body::is_indexed ? general : Known>>{});
  } else {
    launch(std::type_identity<GpuWalk<Body, Known>>{});
  }
}

template <class Exec, class Body>
void walk(Exec const& /*exec*/, Context const& context, char const* step, Loop loop,
          Body const& body) {
  if (loop.items == 0) return;
  if constexpr (is_gpu<Exec>) {
    auto const launch = [&]<class Kernel>(std::type_identity<Kernel> /*type*/) {
      if (loop.is_one_wave)
        spread_over_one_wave(context.limits(), kernel_traits<Kernel>(context), loop);
      Index const span = loop.span.value();
      Index const threads = ceil_div(loop.items, span * loop.steps) * span;
      launch_teams(context, step,
                   {.league_size = ceil_div(threads, gpu_team_size),
                    .team_size = gpu_team_size,
                    .scratch_bytes = loop.scratch_bytes},
                   Kernel{loop, body});
    };
    with_regularity<Body::pack>(loop.regularity, [&](auto regularity) {
      choose_gpu_walk<Body, decltype(regularity)::value>(loop, launch);
    });
  } else {
    int const threads = cpu_threads(context.limits(), loop, Body::pack);
    auto const begin = [&](int thread) {
      return part_begin(loop.items / loop.grain, threads, thread) * loop.grain;
    };
    for_each_task(context, step, threads, [&](int thread) {
      walk_on_cpu(loop, body, begin(thread), begin(thread + 1), thread);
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

/// Stores what a reader in the `plain_axes` of `out` gives.
template <class Exec, class T, int Rank, class Reader>
void write(Exec const& exec, Context const& context, char const* step, Strided<T, Rank> const& out,
           Reader const& reader) {
  using Body = Write<T, Reader, at_least_one<Rank>, pack_size<Exec, T>>;
  Body body{out.writer(plain_axes<Rank>()), reader};
  Forms forms;
  body.out.collect(forms);
  body.reader.collect(forms);
  Loop const loop = arrange(context.limits(), forms, out.extents(), Body::pack, true);
  walk(exec, context, step, loop, body);
}

} // namespace sporos::detail::expr
