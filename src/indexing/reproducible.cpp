// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Two passes make a sum independent of its order. The first finds each cell's largest exponent, and
// the second adds the terms as integers at that scale. Both are exact, so any strategy serves them.

#include "core/elementwise.hpp"
#include "indexing/accumulate.hpp"
#include "indexing/segments.hpp"
#include "indexing/strategies/strategies.hpp"

#include <cstdint>

namespace sporos::detail {
namespace {

ScatterMethod exact_method(Context const& context, Transfer const& transfer, Type real,
                           Strategy strategy) {
  ScatterProblem problem = problem_of(transfer, 2 * size_of(real));
  problem.table_by_rows = true; // as the temporaries are
  problem.rows = transfer.map.row_count(transfer.table.shape);
  return choose_method(problem, context.limits(), strategy);
}

/// A pass on its own cannot go by sorting, which does both at once.
void run_pass(Context& context, Transfer const& transfer, Combiner const& pass, Strategy strategy) {
  ScatterMethod const method = exact_method(context, transfer, pass.value_type, strategy);
  accumulate(context, transfer, pass,
             method == ScatterMethod::sorted ? ScatterMethod::cached : method);
}

template <class T>
Reduction fixed_sum(Array const& scales, Array const& sums) {
  return FixedSum<T>{{}, scales.as<std::int32_t>(), sums.as<typename FixedPoint<T>::Limbs>()};
}

} // namespace

void raise_scales(Context& context, Type real, Transfer const& transfer, Strategy strategy) {
  Reduction const largest =
      real == Type::float32 ? Reduction{LargestScale<float>{}} : LargestScale<double>{};
  run_pass(context, transfer, {largest, real}, strategy);
}

void add_limbs(Context& context, Type real, Transfer const& transfer, Array const& scales,
               Strategy strategy) {
  auto const sum = real == Type::float32 ? fixed_sum<float> : fixed_sum<double>;
  run_pass(context, transfer, {sum(scales, transfer.table), real}, strategy);
}

void accumulate_reproducibly(Context& context, Transfer const& transfer, Strategy strategy) {
  auto const& [table, map, values] = transfer;
  Type const real = table.type;
  // Sorting in parts would round once for each.
  if (exact_method(context, transfer, real, strategy) == ScatterMethod::sorted &&
      can_sort(table.shape, map)) {
    scatter_sorted(context, transfer,
                   {make_combiner(Operation::sum, real, real).reduction, real, true});
    return;
  }
  Context::Scope const scope(context);
  AxisOrder const order = order_by_rows(table, map);
  Array const scales = temporary(context, Type::int32, table.shape, order);
  Array const sums = temporary(context, limbs_type(real), table.shape, order);
  fill(context, scales, FixedPoint<float>::empty_scale);
  fill(context, sums, 0);
  raise_scales(context, real, {scales, map, values}, strategy);
  add_limbs(context, real, {sums, map, values}, scales, strategy);
  round_sums(context, real, table, scales, sums);
}

} // namespace sporos::detail
