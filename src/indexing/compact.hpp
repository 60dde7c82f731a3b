// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>

#include "core/function_ref.hpp"
#include "indexing/index_map.hpp"

namespace sporos::detail {

/// Whether the table has so many more rows than updates that work on each row would dominate.
bool is_sparse(Shape const& table, IndexMap const& map);

/// Calls `update` on a small table that holds just the rows that are hit, and writes those back.
void through_hit_rows(Context& context, Transfer const& transfer,
                      FunctionRef<void(Transfer const&)> update);

} // namespace sporos::detail
