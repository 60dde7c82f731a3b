// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/bounds_check.hpp"

#include "core/grid.hpp"
#include "core/messages.hpp"
#include "core/parallel.hpp"
#include "core/scalars.hpp"
#include "indexing/bind.hpp"
#include "indexing/row_index.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <sstream>

namespace sporos::detail {
namespace {

/// Finds out whether any index of a selection is outside. An item covers a few loads of each array.
struct AnyOutside {
  static constexpr int loads_per_item = 4;

  struct Term {
    RowIndex index;
    bool direct; ///< whether `index` can read them; if not, `entries` and `grid` do
    Scalars entries;
    Grid<1> grid;
  };

  Term terms[max_rank];
  int count = 0;
  Index item_step = 0; ///< in loads
  Index load_step = 0;

  KOKKOS_FUNCTION void operator()(Index item, Index& found) const {
    for (int t = 0; t < count; ++t) {
      Term const& term = terms[t];
      std::int64_t index[loads_per_item][updates_per_load];
      SPOROS_UNROLL
      for (int load = 0; load < loads_per_item; ++load) {
        Index const k = ((item * item_step) + (load * load_step)) * updates_per_load;
        if (term.direct) {
          term.index.load_raw(k, index[load]);
          continue;
        }
        SPOROS_UNROLL
        for (int j = 0; j < updates_per_load; ++j) {
          index[load][j] = k + j < term.grid.size ? term.entries.integer(term.grid(k + j)[0])
                                                  : term.index.rule.origin;
        }
      }
      bool inside = true;
      SPOROS_UNROLL
      for (auto const& load : index) {
        SPOROS_UNROLL
        for (std::int64_t const one : load) inside = inside && term.index.rule.is_inside(one);
      }
      if (!inside) found = 1;
    }
  }
};

std::string place_of(Array const& indices, Index number) {
  int const rank = indices.shape.rank();
  Shape position = indices.shape;
  for (int axis = rank - 1; axis >= 0; --axis) {
    position.extent[axis] = number % indices.shape.extent[axis];
    number /= indices.shape.extent[axis];
  }
  std::ostringstream text;
  if (rank == 1) text << " at position " << position.extent[0];
  if (rank > 1) text << " at position " << position;
  text << " of " << indices.name;
  return text.str();
}

/// Throws for the first index, in row-major order, that is outside.
void report_first(Context const& context, Array const& indices, AxisRule const& rule,
                  Array const& array, int axis) {
  Grid<1> const grid(indices.shape, row_major_order(indices.shape), {indices.stride});
  Scalars const entries(indices);
  Index const first = reduce<Kokkos::Min>(
      context, "find_bad_index", grid.size, KOKKOS_LAMBDA(Index i, Index & least) {
        if (i < least && !rule.is_inside(entries.integer(grid(i)[0]))) least = i;
      });
  if (first >= grid.size) return;
  std::int64_t bits = 0;
  int const size = size_of(indices.type);
  context.download(&bits, indices.as<std::byte>() + (grid(first)[0] * size), size);
  fail_outside(context.function(), Scalars(&bits, indices.type).integer(0), indices.type,
               place_of(indices, first), array, axis, rule.origin);
}

} // namespace

void fail_outside(char const* function, std::int64_t index, Type type, std::string const& place,
                  Array const& array, int axis, int origin) {
  std::string const value = is_unsigned(type) ? std::to_string(static_cast<std::uint64_t>(index))
                                              : std::to_string(index);
  fail<IndexError>(function, "index ", value, place, " is outside ", array.name, " (axis ", axis,
                   " has ", array.shape.extent[axis], " entries; indices start at ", origin, ")");
}

void check_indices(Context const& context, Array const& array, Selectors const& where,
                   Bounds bounds) {
  if (bounds != Bounds::check) return;
  auto const for_each_index_array = [&](auto const& f) {
    for (int i = 0; i < where.count; ++i) {
      Array const& indices = where.list[i].indices;
      if (!indices || indices.shape.size() == 0) continue;
      int const axis = axis_of(where, i, array.shape.rank());
      f(indices, AxisRule(array.shape.extent[axis], where.list[i].origin, bounds, indices.type),
        axis);
    }
  };

  AnyOutside kernel;
  Index longest = 0;
  bool axis_is_empty = false;
  for_each_index_array([&](Array const& indices, AxisRule const& rule, int /*axis*/) {
    Grid<1> const grid(indices.shape, memory_order(indices), {indices.stride});
    kernel.terms[kernel.count++] = {
        RowIndex(indices.data, indices.type, grid.size, grid.stride[0][0], rule),
        grid.rank == 1 && RowIndex::can_read(indices.type, rule), Scalars(indices), grid};
    longest = std::max(longest, grid.size);
    axis_is_empty = axis_is_empty || rule.extent == 0;
  });
  if (longest == 0) return;

  Index const items = ceil_div(longest, Index{AnyOutside::loads_per_item} * updates_per_load);
  kernel.item_step = context.limits().is_gpu ? 1 : AnyOutside::loads_per_item;
  kernel.load_step = context.limits().is_gpu ? items : 1;
  if (!axis_is_empty && reduce<Kokkos::Max>(context, "check_indices", items, kernel) <= 0) return;
  for_each_index_array([&](Array const& indices, AxisRule const& rule, int axis) {
    report_first(context, indices, rule, array, axis);
  });
}

} // namespace sporos::detail
