// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>

#include "indexing/index_map.hpp"
#include <sporos/core/detail/function_ref.hpp>

namespace sporos::detail {

/// Whether the table has so many more rows than updates that work on each row would dominate.
bool is_sparse(Shape const& table, IndexMap const& map);

/// Calls `update` on a small table that holds just the rows that are hit, and writes those back.
void through_hit_rows(Context& context, Transfer const& transfer,
                      FunctionRef<void(Transfer const&)> update);

} // namespace sporos::detail
