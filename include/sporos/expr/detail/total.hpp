// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <algorithm>
#include <concepts>
#include <sporos/expr/assign.hpp>
#include <sporos/expr/detail/reduce_options.hpp>

namespace sporos::detail::expr {

/// Adds up the packs that it is taken through, in the terms' own type.
template <class T, class Reader, int L, int N>
struct AddUp {
  static constexpr int variables = L;
  static constexpr int pack = N;

  struct State {
    StateOf<N, Reader> terms;
    Entries<T, N> sums;
  };

  Reader reader;

  SPOROS_INLINE void operator()(State& state, Place<L, N> const& place) const {
    reader.fetch(state.terms, place);
    for_each_live<N>(place.live, [&](int i) {
      state.sums.entry[i] += convert<T>(reader.value(state.terms, i));
    });
  }

  SPOROS_INLINE T finish(State const& state) const {
    T all = state.sums.entry[0];
    for_each_live<N>(all_live<N> - 1, [&](int i) { all += state.sums.entry[i]; });
    return all;
  }
};

/// An item of `Kokkos::parallel_reduce`: one pack on a GPU, and a stretch of them on a CPU.
template <class Sum, class Body, bool OnGpu, Regularity Known>
struct TotalKernel {
  static constexpr Index packs = OnGpu ? 1 : 128;

  Loop loop;
  Body body;

  SPOROS_INLINE void operator()([[maybe_unused]] Index item, [[maybe_unused]] Sum& total) const {
    if constexpr (OnGpu) {
      typename Body::State state{};
      body(state, loop.place<Body::variables, Body::pack, Known>(item));
      total += body.finish(state);
    } else {
      KOKKOS_IF_ON_HOST((total += walk_on_cpu(loop, body, item * packs,
                                              std::min(loop.items, (item + 1) * packs));))
    }
  }
};

template <class T, class Exec, class Node>
T sum_of(Exec const& exec, Context& context, Node const& node) {
  using Sum = Total<Operation::sum, T>;
  Once<Exec> binder{exec, context};
  auto const reader = node.bind(plain_axes<rank_of<Node>>(), binder);
  using Body = AddUp<T, std::remove_const_t<decltype(reader)>, at_least_one<rank_of<Node>>,
                     pack_size<Exec, Element<Node>>>;
  Body body{reader};
  Forms forms;
  body.reader.collect(forms);
  Loop const loop = arrange(context.limits(), forms, extents_of(node), Body::pack, false);
  Sum total{};
  auto const launch = [&](auto known) {
    using Kernel = TotalKernel<Sum, Body, is_gpu<Exec>, decltype(known)::value>;
    // Kokkos launches 8 teams for each multiprocessor, so 5 to 7 at a time would leave a tail.
    constexpr int resident =
        decltype(known)::value == Regularity::dense && sizeof(typename Body::State) <= 96 ? 8 : 4;
    reduce_on<gpu_team_size, resident>(exec, context, "sum", ceil_div(loop.items, Kernel::packs),
                                       Kernel{loop, body}, total);
  };
  if constexpr (is_gpu<Exec>) {
    with_regularity<Body::pack>(loop.regularity, launch);
  } else {
    launch(std::integral_constant<Regularity, Regularity::wide>{});
  }
  return convert<T>(total);
}

/// The entries of `node` in a temporary with one axis.
template <class Exec, class Node>
Array flattened(Exec const& exec, Context& context, Node const& node) {
  auto const terms = temporary_for<Element<Node>>(context, node);
  compute(exec, context, terms, node);
  return Strided<Element<Node>, 1>{terms.data, {node.size()}, {1}}.erased();
}

/// The sums of `node` by a reproducible scatter, in a temporary.
template <bool TakesAll, class Exec, class Source, class Node>
auto reproducible_sums(Exec const& exec, Context& context, Source const& source, Node const& node,
                       Grouping const& grouping) {
  auto const sums = temporary_for<Element<Node>>(context, node);
  if constexpr (TakesAll) {
    sum_reproducibly(context, sums.erased(), flattened(exec, context, source), {.axes = 1});
  } else {
    sum_reproducibly(context, sums.erased(),
                     in_memory<Element<Source>>(exec, context, source).erased(), grouping);
  }
  return stored(sums);
}

/// Fails to compile unless `reduce` takes these options, or an adjoint with `More` kinds does.
template <class... More, class... Options>
constexpr void require_reduce_options(Options const&... /*options*/) {
  Takes<Operation, AxisOption, SeveralAxes, KeepDims, Partition, Bounds, Reproducible, Arena,
        More...>::template check<Options...>();
  static_assert(picked<Bounds::check, Options...> <= Bounds::skip,
                "sporos::bounds::clamp and sporos::bounds::wrap make no sense for sporos::reduce");
}

/// Which of `terms` meet. Throws `IndexError` for bad offsets, unless the options skip that check.
template <class Exec, class Terms, class... Options>
Grouping checked_grouping([[maybe_unused]] Context const& context,
                          [[maybe_unused]] Terms const& terms, AxisBits axes,
                          [[maybe_unused]] Options const&... options) {
  Grouping grouping{axes};
  if constexpr (has_option<Partition, Options...>) {
    grouping.offsets = describe<Exec>(find_option<Partition>(options...).offsets);
    if (picked<Bounds::check, Options...> == Bounds::check)
      check_segments(context, grouping.offsets, sketch(terms), last_of(axes));
  }
  return grouping;
}

} // namespace sporos::detail::expr
