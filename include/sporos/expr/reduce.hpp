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
    sum_reproducibly(context, cell.erased(), flattened(exec, context, node), {.axes = 1});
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
/// Options: `op` (by default `sum`), `axis` with one number or several, `keepdims`, `segments` with
/// `bounds::check` or `bounds::skip`, `reproducible` for sums, a `Workspace`.
template <ExecutionSpace Exec, OutputArray Out, ReadableArray Source, class... Options>
void reduce(Exec const& exec, Out const& out, Source const& source, Options const&... options) {
  using namespace detail;
  using namespace detail::expr;
  using Asked = Reducing<rank_of<Out>, NodeOf<Source>, Options...>;
  constexpr bool is_exact = has_option<Reproducible, Options...>;
  require_reduce_options(options...);
  static_assert(!is_exact || Asked::asked == Operation::sum,
                "sporos::reproducible makes no sense for a reduction that is not a sum");
  if constexpr (Asked::is_valid) {
    Context context("reduce", exec, options...);
    auto const& given = node_of(source);
    if constexpr (NodeOf<Source>::contents.folds > 0)
      inspected<Exec>(given); // its stacks must be alike
    auto const& wide = Asked::template terms_for<Element<Out>>(given);
    auto const& terms = screened(exec, context, wide);
    AxisBits const axes = Asked::axes_of("reduce", terms, options...);
    auto const combined = Asked::combined("reduce", terms, axes, options...);
    auto const node = Asked::template finished<Element<Out>>(combined, terms, axes);
    require_assignable<Out, std::remove_const_t<decltype(node)>>();
    require_shape_of<false>("reduce", node, node_of(out));
    [[maybe_unused]] Grouping const grouping =
        checked_grouping<Exec>(context, terms, axes, options...);
    if constexpr (Asked::asked == Operation::mean) {
      assign_screened(exec, context, out, node);
    } else {
      check_output<Exec>(context, describe<Exec>(out), node);
      if constexpr (is_exact) {
        auto const sums =
            reproducible_sums<Asked::takes_all>(exec, context, terms, combined, grouping);
        compute(exec, context, strided(out), Asked::shaped(sums, axes));
      } else {
        compute(exec, context, strided(out), node);
      }
    }
  }
}

} // namespace sporos
