// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/warp.hpp>
#include <sporos/expr/detail/walk.hpp>
#include <sporos/expr/reduction.hpp>

#include <concepts>
#include <type_traits>

// A reduction over a whole device. Packs run along the terms if those are neighbours in memory,
// and the lanes of a warp then share a result. Otherwise they run across the results.

namespace sporos::detail::expr {

/// The type of a partial result. Long sums of `float` would lose digits in `float`.
template <Operation Op, class T>
using Total = std::conditional_t<Op == Operation::sum && std::same_as<T, float>, double,
                                 std::conditional_t<(sizeof(T) < 4), int, T>>;

template <class Kernel>
struct ReducingTeams {
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  static constexpr int most_threads = gpu_team_size;
  static constexpr int least_resident = 4;

  Kernel kernel;

  template <class Team>
  SPOROS_INLINE void operator()(Team const& team) const {
    kernel((team.league_rank() * gpu_team_size) + team.rank());
  }
};

template <class Reader>
inline constexpr bool reads_by_index = is_taken<Reader>;

template <class Op, class Numbers, class... E>
// NOLINTNEXTLINE(misc-redundant-expression): two operands may have one type
inline constexpr bool reads_by_index<Applied<Op, Numbers, E...>> = (reads_by_index<E> || ...);

template <Operation Op, class T, class Out, class Terms, class Edge, int L, int N>
struct ReduceKernel {
  using Sum = Total<Op, T>;
  static constexpr bool may_take_rows = N <= widest_gpu_pack && L > 1 && reads_by_index<Terms>;

  ReductionLoop loop;
  Terms terms;
  Run<Edge> run;
  Store<Out, L> out;
  Store<Sum, L> partial; ///< takes the place of `out` if there are several parts
  Index part_stride;

  SPOROS_INLINE void operator()(Index thread) const {
    int const lanes = N > widest_gpu_pack ? 1 : loop.lanes;
    int const lane = static_cast<int>(thread) & (lanes - 1);
    Index const task =
        thread >> Kokkos::Experimental::countr_zero_builtin(static_cast<unsigned>(lanes));
    Index const part = loop.items.quotient(task);
    Place<L, N> result = loop.results.place<L, N>(task - (part * loop.items.value()));
    if (part >= loop.parts) result.live = 0;

    Entries<Sum, N> totals;
    for_each_live<N>(all_live<N>, [&](int i) { totals.entry[i] = identity<Op, T>(); });
    if (result.live != 0) gather(totals, result, part, lane, lanes);
    if (loop.along) {
      Sum& total = totals.entry[0];
      for_each_live<N>(all_live<N> - 1, [&](int i) { total = join<Op>(total, totals.entry[i]); });
      if constexpr (sizeof(Sum) % 4 == 0) {
        for (int apart = lanes / 2; apart > 0; apart /= 2)
          total = join<Op>(total, warp::read_lane(total, static_cast<int>(thread) ^ apart));
      }
      if (lane != 0) return;
    }
    if (loop.parts == 1) {
      out.put(result, [&](int i) { return totals.entry[i]; });
    } else {
      Store<Sum, L> own = partial;
      own.offset.base += part * part_stride;
      own.put(result, [&](int i) { return totals.entry[i]; });
    }
  }

  SPOROS_INLINE void gather(Entries<Sum, N>& totals, Place<L, N> place, Index part, int lane,
                            int lanes) const {
    auto const terms_of_result = run(place);
    Index begin = terms_of_result.first;
    Index end = terms_of_result.second;
    Index const hop = loop.along ? Index{lanes} * N : 1;
    if (loop.parts > 1 && end > begin) {
      Index const share = ceil_div(end - begin, loop.parts * hop) * hop;
      begin += part * share;
      end = Kokkos::min(end, begin + share);
    }
    if (loop.along) {
      place.is_aligned = N > widest_gpu_pack || !loop.is_spread;
      place.spacing = place.is_aligned ? 1 : lanes;
      begin += place.is_aligned ? lane * N : lane;
    }
    StateOf<N, Terms> state{};
    auto const add = [&](Place<L, N> const& at) {
      refresh<N>(state);
      terms.fetch(state, at);
      for_each_live<N>(at.live, [&](int i) {
        totals.entry[i] = join<Op>(totals.entry[i], convert<Sum>(terms.value(state, i)));
      });
    };
    auto const move_to = [&](Place<L, N>& at, Index k) {
      at.at[0] = loop.along ? k : at.at[0];
      at.at[L - 1] = loop.along && L > 1 ? at.at[L - 1] : k;
    };

    // Whole packs have a loop of their own, with a third of the instructions.
    if (N > 1 && place.is_aligned && (loop.along || place.live == all_live<N>) &&
        (N > widest_gpu_pack || loop.is_narrow)) {
      Place<L, N> whole = place;
      whole.live = all_live<N>;
      whole.is_aligned = true;
      whole.spacing = 1;
      whole.is_narrow = N <= widest_gpu_pack;
      Index const stop = loop.along ? end - N + 1 : end;
      if constexpr (may_take_rows) begin = gather_rows(totals, whole, begin, stop, hop);
      for (; begin < stop; begin += hop) {
        move_to(whole, begin);
        add(whole);
      }
    }
    for (; begin < end; begin += hop) {
      move_to(place, begin);
      if (loop.along) place.stop_at(end);
      add(place);
    }
  }

  /// A row waits for its index, so two are in flight at a time. Returns where it has stopped.
  SPOROS_INLINE Index gather_rows(Entries<Sum, N>& totals, Place<L, N> place, Index begin,
                                  Index stop, Index hop) const {
    constexpr int rows = 2;
    if (!loop.is_by_rows) return begin;
    place.row = Row::plain;
    auto const step = static_cast<Narrow>(hop);
    auto at = static_cast<Narrow>(begin);
    SPOROS_NO_UNROLL
    for (; begin + ((rows - 1) * hop) < stop; begin += rows * hop) {
      StateOf<N, Terms> states[rows] = {};
      SPOROS_UNROLL
      for (auto& state : states) {
        place.at[0] = loop.along ? at : place.at[0];
        place.at[L - 1] = loop.along ? place.at[L - 1] : at;
        terms.fetch(state, place);
        at += step;
      }
      SPOROS_UNROLL
      for (auto const& state : states) {
        for_each_live<N>(all_live<N>, [&](int i) {
          totals.entry[i] = join<Op>(totals.entry[i], convert<Sum>(terms.value(state, i)));
        });
      }
    }
    return begin;
  }
};

template <class Kernel>
SPOROS_FLATTEN void reduce_on_cpu(Kernel const& shared, Index begin, Index end) {
  Kernel const kernel = shared;
  for (Index task = begin; task < end; ++task) kernel(task);
}

/// Evaluates a `Reduction` into `out`, which has its shape. `binder` reads its source.
template <class Exec, class Out, int Rank, Operation Op, class Source, class Edge, class Binder>
void reduce_into(Exec const& exec, Context& context, Strided<Out, Rank> const& out,
                 Reduction<Op, Source, Edge> const& node, Binder& binder) {
  using T = typename Reduction<Op, Source, Edge>::value_type;
  constexpr int variables = Rank + 1;
  constexpr int pack = pack_size<Exec, typename Source::value_type>;
  Shape extents = out.extents();
  Index const results = extents.size();
  if (results == 0) return;

  auto const frame = plain_axes<Rank, variables>();
  auto terms = node.source.bind(node.template source_axes<variables, Rank>(frame), binder);
  auto run = node.run_in(frame);
  using Kernel = ReduceKernel<Op, T, Out, decltype(terms), decltype(run.first), variables, pack>;
  Index const part_stride = ceil_div(results, pack) * pack; // so that each part begins aligned
  Kernel kernel{{}, terms, run, out.writer(frame), {}, part_stride};
  Forms forms;
  kernel.terms.collect(forms);

  Strided<typename Kernel::Sum, variables> partials;
  PerAxis const strides = packed_like(forms, extents);
  for (int r = 0; r != Rank; ++r) {
    partials.set(r, out.extent[r], strides[r]);
    kernel.partial.offset.step[r] = partials.stride[r];
  }
  kernel.run.collect(forms);
  kernel.out.collect(forms);
  kernel.partial.collect(forms);
  int const ragged = is_stored<Edge> ? node.axis : -1;
  Index const length = ceil_div(run.length, is_stored<Edge> ? extents.extent[node.axis] : 1);
  extents.extent[extents.axes++] = length;
  kernel.loop = arrange_reduction(context.limits(), forms, extents, run.length, pack, ragged);

  Index const parts = kernel.loop.parts;
  if (parts > 1) kernel.partial.data = context.take<typename Kernel::Sum>(parts * part_stride);
  Index const tasks = kernel.loop.items.value() * parts;
  if constexpr (is_gpu<Exec>) {
    launch_teams(context, "reduce",
                 {ceil_div(tasks * kernel.loop.lanes, gpu_team_size), gpu_team_size},
                 ReducingTeams<Kernel>{kernel});
  } else {
    for_each_run(context, "reduce", tasks,
                 1 + (results * length / kernel.loop.items.value() / parts),
                 [&](Index begin, Index end) { reduce_on_cpu(kernel, begin, end); });
  }
  if (parts > 1) {
    partials.data = kernel.partial.data;
    partials.set(Rank, parts, part_stride);
    OnDemand const plainly;
    reduce_into(exec, context, out, along_axis<Op>(stored(partials), Rank), plainly);
  }
}

} // namespace sporos::detail::expr
