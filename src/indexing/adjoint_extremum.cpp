// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The gradient of `min` and `max`: the terms that equal the result share it equally.

#include "core/elementwise.hpp"
#include "indexing/adjoint.hpp"
#include "indexing/operations.hpp"

#include <cstdint>

namespace sporos::detail {
namespace {

/// Whether a term is the result, where zeros of either sign tie, and so do all NaNs.
KOKKOS_FORCEINLINE_FUNCTION bool wins(Scalars const& term, Index i, Scalars const& result,
                                      Index j) {
  if (is_integer(result.type())) return term.integer(i) == result.integer(j);
  auto const a = term.get<double>(i);
  auto const b = result.get<double>(j);
  return a == b || (Kokkos::isnan(a) && Kokkos::isnan(b));
}

/// A temporary that is 1 where a value of the box wins, and 0 elsewhere.
Array winners(Context& context, AdjointWork const& work, Region const& box, Array const& results) {
  Array values = box.of(work.values);
  if (values.type != results.type) values = converted(context, results.type, values);
  Array const own_results = gathered(context, work, box, results);
  Array const flags = temporary_like(context, Type::int32, own_results);
  Scalars const value(values);
  Scalars const result(own_results);
  auto* const flag = flags.as<std::int32_t>();
  for_each_element(
      context, "find_winners",
      KOKKOS_LAMBDA(Offsets<2> at) { flag[at[0]] = wins(value, at[1], result, at[0]) ? 1 : 0; },
      flags, values);
  return flags;
}

/// Turns the gradient into the old values', and returns each winner's share as a temporary.
Array share_out(Context& context, AdjointWork const& work, Array const& results,
                Array const& ties) {
  Array const shares = temporary_like(context, work.gradient.type, results);
  Scalars const gradient(work.gradient);
  Scalars const before(work.before);
  Scalars const result(results);
  Scalars const tie(ties);
  Scalars const share(shares);
  bool const include_old = work.options.include_old;
  for_each_element(
      context, "share_out",
      KOKKOS_LAMBDA(Offsets<3> at) {
        Index const values = tie.integer(at[0]);
        // Where no value wins, nothing hit the cell or its old value won.
        bool const old_wins = values == 0 || (include_old && wins(before, at[2], result, at[0]));
        double const each =
            gradient.get<double>(at[1]) / static_cast<double>(values + (old_wins ? 1 : 0));
        share.set(at[0], each);
        if (values > 0) gradient.set(at[1], old_wins ? each : 0.0);
      },
      results, work.gradient, work.before);
  return shares;
}

void keep_winners(Context const& context, Array const& shares, Array const& flags) {
  Scalars const share(shares);
  auto const* const flag = flags.as<std::int32_t>();
  for_each_element(
      context, "keep_winners",
      KOKKOS_LAMBDA(Offsets<1> at) {
        if (flag[at[0]] == 0) share.set(at[0], 0.0);
      },
      shares);
}

} // namespace

void adjoint_of_extremum(Context& context, AdjointWork const& work) {
  IndexMap const& map = work.map;
  Array const results = converted(context, summing_type(work.before.type), work.before);
  work.spread != nullptr ? work.spread->scatter(results, work.values, work.options)
                         : scatter_into(context, {results, map, work.values}, work.options);

  bool const are_few = work.spread == nullptr && map.update_count() <= INT32_MAX;
  Array const ties = temporary_like(context, are_few ? Type::int32 : Type::int64, results);
  fill(context, ties, 0);
  for_each_part(context, work, [&](Region const& box) {
    accumulate_part(context, work, box, ties, winners(context, work, box, results), Operation::sum);
  });

  Array const shares = share_out(context, work, results, ties);
  if (!work.d_values) return;
  for_each_part(context, work, [&](Region const& box) {
    Array const part = gathered(context, work, box, shares);
    keep_winners(context, part, winners(context, work, box, results));
    deliver(context, work, box, part);
  });
}

} // namespace sporos::detail
