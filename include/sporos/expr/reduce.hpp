// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/total.hpp>

namespace sporos {

/// The sum of all entries: with `a` = {1, 2, 3}, `sum(exec, a * a)` is 14. It returns a scalar, so
/// it fences. Integers are summed in 64 bits. Options: `reproducible`, a `Workspace`.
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
/// rank 0. So {{1, 2}, {3, 4}} gives {3, 7} or 10. With `segments` it combines runs of the axis, by
/// default the first: {1, 2, 4} with offsets {0, 2, 3} gives {3, 4}.
/// Options: `op` (by default `sum`), `axis`, `segments` with `bounds::check` or `bounds::skip`,
/// `reproducible` for sums, a `Workspace`.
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
