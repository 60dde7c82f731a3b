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

template <class T>
void add_sums(Context const& context, Array const& table, Array const& scales, Array const& sums) {
  using Fixed = FixedPoint<T>;
  Scalars const cells(table);
  auto const* const scale = scales.as<std::int32_t>();
  auto const* const sum = sums.as<typename Fixed::Limbs>();
  for_each_element(
      context, "round_sums",
      KOKKOS_LAMBDA(Offsets<2> at) {
        if (scale[at[1]] == Fixed::empty_scale) return;
        cells.set(at[0], Fixed::add_to(cells.get<T>(at[0]), sum[at[1]], scale[at[1]]));
      },
      table, scales);
}

template <class T>
void sum_in_two_passes(Context& context, Transfer transfer, Method method) {
  Context::Scope const scope(context);
  Array const table = transfer.table;
  AxisOrder const order = order_by_rows(table, transfer.map);
  Array const scales = temporary(context, Type::int32, table.shape, order);
  Array const sums = temporary(context, limbs_type(type_of<T>), table.shape, order);
  fill(context, scales, FixedPoint<T>::empty_scale);
  fill(context, sums, 0);

  Combiner const first{LargestScale<T>{}, type_of<T>};
  Combiner const second{
      FixedSum<T>{{}, scales.as<std::int32_t>(), sums.as<typename FixedPoint<T>::Limbs>()},
      type_of<T>};
  transfer.table = sums;
  accumulate(context, {scales, transfer.map, transfer.values}, first, method);
  accumulate(context, transfer, second, method);
  add_sums<T>(context, table, scales, sums);
}

} // namespace

void round_sums(Context const& context, Type real, Array const& table, Array const& scales,
                Array const& sums) {
  (real == Type::float32 ? add_sums<float> : add_sums<double>)(context, table, scales, sums);
}

void accumulate_reproducibly(Context& context, Transfer const& transfer, Strategy strategy) {
  Type const type = transfer.table.type;
  Problem problem = problem_of(transfer, 2 * size_of(type));
  problem.table_by_rows = true; // as the temporaries are
  problem.rows = transfer.map.row_count(transfer.table.shape);
  Method method = choose_method(problem, context.limits(), strategy);
  // Sorting in parts would round once for each.
  if (method == Method::sorted && !can_sort(transfer.table.shape, transfer.map))
    method = Method::cached;
  if (method == Method::sorted) {
    scatter_sorted(context, transfer,
                   {make_combiner(Operation::sum, type, type).reduction, type, true});
  } else {
    (type == Type::float32 ? sum_in_two_passes<float>
                           : sum_in_two_passes<double>)(context, transfer, method);
  }
}

} // namespace sporos::detail
