// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Builds the six operations, for any types, from the strategies' sums, products and extrema.

#include "core/elementwise.hpp"
#include "indexing/accumulate.hpp"
#include "indexing/compact.hpp"
#include "indexing/operations.hpp"
#include "indexing/segments.hpp"
#include "indexing/tuning.hpp"

#include <cstdint>
#include <variant>

namespace sporos::detail {
namespace {

void combine(Context& context, Transfer transfer, IndexingOptions const& options) {
  Context::Scope const scope(context);
  Array const table = transfer.table;
  if (options.operation == Operation::last) {
    if (transfer.values.on_host) {
      transfer.values.shape = {1, {1}};
      transfer.values = in_reach(context, transfer.values).broadcast(transfer.map.shape);
    }
    move_last_hits(context, transfer,
                   find_last_hits(context, table, transfer.map, options.strategy), Flow::reads);
    return;
  }

  bool const is_mean = options.operation == Operation::mean;
  Operation const operation = is_mean ? Operation::sum : options.operation;
  Type const type = working_type(options.operation, table.type);
  if (type != table.type) transfer.table = converted(context, type, table);
  Array hits;
  if (is_mean || !options.include_old) {
    hits = count_hits(context, table, transfer.map, options.strategy);
  }
  if (!options.include_old) forget_old_values(context, transfer.table, hits, operation);

  if (options.reproducible && operation == Operation::sum && !is_integer(type)) {
    accumulate_reproducibly(context, transfer, options.strategy);
  } else {
    accumulate(context, transfer, operation, options.strategy);
  }

  if (is_mean) divide_by_hits(context, transfer.table, hits, options.include_old);
  if (type != table.type) copy(context, table, transfer.table);
}

/// Whether `combine` takes a temporary or a pass as large as the table.
bool visits_every_row(Type type, IndexingOptions const& options) {
  return options.operation == Operation::last || options.operation == Operation::mean ||
         !options.include_old || options.reproducible || summing_type(type) != type ||
         options.strategy == Strategy::duplicated;
}

template <class T>
void fill_hit_rows_with(Context const& context, Array const& table, Array const& hits, Index least,
                        T value) {
  T* const cells = table.as<T>();
  Scalars const hit(hits);
  for_each_element(
      context, "fill_hit_rows",
      KOKKOS_LAMBDA(Offsets<2> at) {
        if (hit.integer(at[1]) >= least) cells[at[0]] = value;
      },
      table, hits);
}

} // namespace

Type working_type(Operation operation, Type type) {
  // A mean of 32-bit integers fits 32 bits, but their sum may not.
  if (operation == Operation::mean && is_integer(type) && size_of(type) < 8) return Type::int64;
  return summing_type(type);
}

bool has_narrow_rows(Array const& table, IndexMap const& map) {
  return map.width() * size_of(table.type) < tuning::sector_bytes;
}

bool scatter_takes_first(Array const& table, IndexMap const& map, IndexingOptions const& options) {
  bool const may_have_upper_levels =
      map.segments != nullptr
          ? map.segments->long_count.bound > 0
          : options.strategy == Strategy::sorted || multiplies(options.operation);
  return !options.overwrite && !visits_every_row(table.type, options) && !may_have_upper_levels &&
         has_narrow_rows(table, map);
}

void prepare_values(Context& context, Transfer& transfer, Operation operation) {
  auto& [table, map, values] = transfer;
  Index const leaves = table.shape.extent[table.shape.rank()];
  Index const own_leaves = values.shape.extent[values.shape.rank()];
  if (is_complex(table.type) &&
      (values.on_host || !is_complex(values.type) || own_leaves != leaves)) {
    Shape shape = values.shape;
    shape.extent[shape.rank()] = leaves;
    values = converted(context, table.type, values.broadcast(shape));
  } else if (own_leaves > 1) {
    values = in_reach(context, values);
  }
  if (is_complex(table.type) && !multiplies(operation)) {
    transfer = {table.as_reals(), map.as_reals(), values.as_reals()};
  }
  values = values.broadcast(map.shape);
}

void forget_old_values(Context const& context, Array const& table, Array const& hits,
                       Operation operation) {
  std::visit(
      [&](auto const& op) {
        auto empty = op.empty_cell();
        fill_hit_rows(context, table, hits, 1, host_scalar(&empty, table.type));
      },
      make_combiner(operation, table.type, table.type).reduction);
}

void scatter_into(Context& context, Transfer transfer, IndexingOptions const& options) {
  Context::Scope const scope(context);
  prepare_values(context, transfer, options.operation);
  bool const too_many_rows = transfer.map.row_count(transfer.table.shape) > most_keyed_rows;
  if (is_sparse(transfer.table.shape, transfer.map) &&
      (too_many_rows || visits_every_row(transfer.table.type, options))) {
    through_hit_rows(context, transfer,
                     [&](Transfer const& compact) { combine(context, compact, options); });
    return;
  }
  if (multiplies(options.operation))
    require_keyed_rows(context.function(), transfer.table.shape, transfer.map);
  combine(context, transfer, options);
}

void move_last_hits(Context const& context, Transfer const& transfer, Array const& last_hits,
                    Flow flow) {
  auto const& [table, map, values] = transfer;
  Grid<1> const updates(map.shape, row_major_order(map.shape, map.update_dims), {values.stride});
  Array columns = table; // its offsets are those of a column in the values
  for (int axis = 0; axis < map.axis_count; ++axis) {
    int const dim = map.axes[axis].dim;
    columns.stride[axis] = dim >= 0 && contains(map.column_dims(), dim) ? values.stride[dim] : 0;
  }
  Scalars const cell(table);
  Scalars const value(values);
  Scalars const last(last_hits);
  for_each_element(
      context, "move_last_hits",
      KOKKOS_LAMBDA(Offsets<3> at) {
        Index const update = last.integer(at[1]);
        if (update < 0) return;
        Index const offset = updates(update)[0] + at[2];
        if (flow == Flow::reads) {
          cell.assign(at[0], value, offset);
        } else {
          value.add(offset, cell, at[0]);
        }
      },
      table, last_hits, columns);
}

void fill_hit_rows(Context const& context, Array const& table, Array const& hits, Index least,
                   Array const& value) {
  with_size(size_of(table.type), [&]<class T>(T) {
    fill_hit_rows_with(context, table, hits, least, bits_as<T>(table.type, value, 0));
  });
}

void divide_by_hits(Context const& context, Array const& table, Array const& hits,
                    bool include_old) {
  Scalars const cell(table);
  Scalars const hit(hits);
  for_each_element(
      context, "divide_by_hits",
      KOKKOS_LAMBDA(Offsets<2> at) {
        std::int64_t terms = hit.integer(at[1]);
        if (terms == 0) return;
        if (include_old) ++terms;
        if (cell.type() == Type::uint64) {
          cell.set_integer(at[0], static_cast<std::uint64_t>(cell.integer(at[0])) / terms);
        } else if (is_integer(cell.type())) {
          cell.set_integer(at[0], cell.integer(at[0]) / terms);
        } else if (auto const sum = cell.get<double>(at[0]); !Kokkos::isnan(sum)) {
          cell.set(at[0], sum / static_cast<double>(terms));
        }
      },
      table, hits);
}

} // namespace sporos::detail
