// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>
#include <sporos/core/options.hpp>

#include "indexing/choice.hpp"
#include "indexing/index_map.hpp"
#include "indexing/reductions.hpp"

// The one accumulation engine. Every operation and every gradient is built from these.

namespace sporos::detail {

/// What the choosers may know of a transfer into cells of `cell_bytes`.
Problem problem_of(Transfer const& transfer, int cell_bytes);

/// Joins each value into its cell of the table. The values may be one real scalar on the host.
void accumulate(Context& context, Transfer const& transfer, Combiner const& combiner,
                Method method);

/// The same for `sum`, `prod`, `min` or `max`, into a table of a summing type.
void accumulate(Context& context, Transfer const& transfer, Operation operation, Strategy strategy);

/// Adds real values with the same bits for any order.
void accumulate_reproducibly(Context& context, Transfer const& transfer, Strategy strategy);

/// Any type with the size of the limbs of `real` can hold them, and its zero is theirs.
constexpr Type limbs_type(Type real) {
  return real == Type::float32 ? Type::uint64 : Type::complex128;
}

/// The first pass of such a sum of terms of type `real`: the table holds each cell's scale.
void raise_scales(Context& context, Type real, Transfer const& transfer, Strategy strategy);

/// The second pass: the table holds limbs, and has the strides of `scales`.
void add_limbs(Context& context, Type real, Transfer const& transfer, Array const& scales,
               Strategy strategy);

/// Adds fixed-point `sums` of terms of type `real` to `table`. They have the strides of `scales`.
void round_sums(Context const& context, Type real, Array const& table, Array const& scales,
                Array const& sums);

/// A temporary with one entry a row and stride 0 along the columns: how many updates hit the row.
Array count_hits(Context& context, Array const& table, IndexMap const& map, Strategy strategy);

/// The same with the row-major number of the last update to hit the row, or -1.
Array find_last_hits(Context& context, Array const& table, IndexMap const& map, Strategy strategy);

} // namespace sporos::detail
