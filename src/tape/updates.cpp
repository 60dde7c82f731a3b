// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The gradient of one value that stands for all the updates of a scatter.

#include <sporos/indexing/detail/erased_call.hpp>
#include <sporos/tape/detail/updates.hpp>

#include "core/elementwise.hpp"
#include "indexing/bind.hpp"
#include "tape/held_array.hpp"

namespace sporos::detail::tape {

Array model_of_selection(char const* function, Array const& table, Selectors const& where,
                         Bounds bounds) {
  Array model{
      nullptr, summing_type(table.type), bind(function, table, where, bounds).map.shape, {}, {}};
  model.stride = packed_strides(model.shape, row_major_order(model.shape));
  return model;
}

void add_total(Context& context, Array const& gradient, Array const& terms,
               IndexingOptions const& options) {
  Context::Scope const scope(context);
  Index const leaves = gradient.shape.size();
  Index const count = terms.shape.size() / leaves;
  Array const zero = rows_at(context.take<std::int32_t>(1), Type::int32, 1);
  fill(context, zero, 0);
  run_scatter(context, rows_at(gradient.data, gradient.type, 1, leaves),
              selection_of(zero.broadcast({2, {count, 1}})),
              rows_at(terms.data, terms.type, count, leaves),
              {.bounds = Bounds::skip, .reproducible = options.reproducible});
}

} // namespace sporos::detail::tape
