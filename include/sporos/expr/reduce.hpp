// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/assign.hpp>
#include <sporos/expr/reduce_options.hpp>

#include <algorithm>
#include <concepts>

namespace sporos {
namespace detail::expr {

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
struct SumKernel {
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
  auto const reader = node.bind(plain_frame<rank_of<Node>>(), binder);
  using Body = AddUp<T, std::remove_const_t<decltype(reader)>, at_least_one<rank_of<Node>>,
                     pack_size<Exec, Element<Node>>>;
  Body body{reader};
  Forms forms;
  body.reader.collect(forms);
  Loop const loop = arrange(context.limits(), forms, extents_of(node), Body::pack, false);
  Sum total{};
  auto const launch = [&](auto known) {
    using Kernel = SumKernel<Sum, Body, is_gpu<Exec>, decltype(known)::value>;
    // Kokkos launches 8 teams for each multiprocessor, so 5 to 7 at a time would leave a tail.
    constexpr int resident =
        decltype(known)::value == Regularity::dense && sizeof(typename Body::State) <= 96 ? 8 : 4;
    Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>,
                        Kokkos::LaunchBounds<threads_per_team, resident>> const
        policy(exec, 0, ceil_div(loop.items, Kernel::packs));
    Kokkos::parallel_reduce(context.label("sum"),
                            Kokkos::Experimental::require(policy, as_argument), Kernel{loop, body},
                            total);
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

/// The sums of `node` through the indexing engine, in a temporary.
template <bool TakesAll, class Exec, class Source, class Node>
auto reproducible_sums(Exec const& exec, Context& context, Source const& source, Node const& node,
                       Array const& offsets) {
  auto const sums = temporary_for<Element<Node>>(context, node);
  if constexpr (TakesAll) {
    sum_reproducibly(context, sums.erased(), flattened(exec, context, source), 0, {});
  } else {
    sum_reproducibly(context, sums.erased(),
                     in_memory<Element<Source>>(exec, context, source).erased(), node.axis,
                     offsets);
  }
  return stored(sums);
}

} // namespace detail::expr

/// The sum of all entries. It returns a scalar, so it fences. Integers are summed in 64 bits.
/// Options: `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, ReadableArray Source, class... Options>
auto sum(Exec const& exec, Source const& source, Options const&... options) {
  using namespace detail;
  using namespace detail::expr;
  Takes<Reproducible, Arena>::check<Options...>();
  auto const& given = node_of(source);
  using T = Combined<Operation::sum, Element<NodeOf<Source>>>;
  Context context("sum", exec, options...);
  inspected<Exec>(given);
  auto const& terms = widened<T, true>(given);
  auto const& node = screened(exec, context, terms);
  if constexpr (has_option<Reproducible, Options...>) {
    Strided<T, 0> const cell{context.take<T>(1)};
    sum_reproducibly(context, cell.erased(), flattened(exec, context, node), 0, {});
    T total{};
    context.download(&total, cell.data, sizeof(T));
    return total;
  } else {
    return sum_of<T>(exec, context, node);
  }
}

/// Combines the entries along an axis, which `out` lacks: by default the last, or all if `out` has
/// rank 0. With `segments` it combines runs of the axis, by default the first, and `out` has an
/// entry for each. Options: `op` (by default `sum`), `axis`, `segments` with `bounds::check` or
/// `bounds::skip`, `reproducible` for sums, a `Workspace`.
template <ExecutionSpace Exec, OutputArray Out, ReadableArray Source, class... Options>
void reduce(Exec const& exec, Out const& out, Source const& source, Options const&... options) {
  using namespace detail;
  using namespace detail::expr;
  using Asked = Reducing<rank_of<Out>, NodeOf<Source>, Options...>;
  constexpr Bounds bounds = picked<Bounds::check, Options...>;
  constexpr bool is_exact = has_option<Reproducible, Options...>;
  Takes<Operation, AxisOption, Partition, Bounds, Reproducible, Arena>::check<Options...>();
  static_assert(bounds <= Bounds::skip,
                "sporos::bounds::clamp and sporos::bounds::wrap make no sense for sporos::reduce");
  static_assert(!is_exact || Asked::asked == Operation::sum,
                "sporos::reproducible makes no sense for a reduction that is not a sum");
  if constexpr (Asked::is_valid) {
    Context context("reduce", exec, options...);
    auto const& given = node_of(source);
    auto const& wide = Asked::template terms_for<Element<Out>>(given);
    auto const& terms = screened(exec, context, wide);
    auto const combined = Asked::combined(terms, options...);
    auto const node = Asked::template finished<Element<Out>>(combined, terms);
    require_assignable<Out, std::remove_const_t<decltype(node)>>();
    require_shape_of<false>("reduce", node, node_of(out));
    Array offsets;
    if constexpr (Asked::is_ragged) {
      offsets = describe<Exec>(find_option<Partition>(options...).offsets);
      if (bounds == Bounds::check) check_segments(context, offsets, sketch(terms), combined.axis);
    }
    if constexpr (Asked::asked == Operation::mean) {
      assign_screened(exec, context, out, node);
    } else {
      check_output<Exec>(context, describe<Exec>(out), node);
      if constexpr (is_exact) {
        compute(exec, context, strided(out),
                reproducible_sums<Asked::takes_all>(exec, context, terms, node, offsets));
      } else {
        compute(exec, context, strided(out), node);
      }
    }
  }
}

} // namespace sporos
