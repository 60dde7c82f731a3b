// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/bounds_check.hpp"

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/axis_rule.hpp>

#include "core/grid.hpp"
#include "core/messages.hpp"
#include "core/scalars.hpp"
#include "indexing/bind.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <sstream>

namespace sporos::detail {
namespace {

/// Finds out whether any index of a selection is outside. An item covers a few packs of each array.
struct AnyOutside {
  static constexpr int packs = 4;
  static constexpr int pack_size = 4;

  struct Term {
    Scalars entries;
    Grid<1> grid;
    AxisRule rule;
    void const* packed; ///< the entries, if they are consecutive, aligned, and of 32 or 64 bits
  };

  Term terms[max_rank];
  int count = 0;
  Index item_step = 0; ///< in entries
  Index pack_step = 0;

  KOKKOS_FUNCTION void operator()(Index item, Index& found) const {
    Index const first = item * item_step;
    for (int t = 0; t < count; ++t) {
      Term const& term = terms[t];
      bool inside = true;
      if (term.packed == nullptr ||
          first + ((packs - 1) * pack_step) + pack_size > term.grid.size) {
        for (int i = 0; i < packs * pack_size; ++i) {
          Index const k = first + (i / pack_size * pack_step) + (i % pack_size);
          if (k < term.grid.size)
            inside &= term.rule.is_inside(term.entries.integer(term.grid(k)[0]));
        }
      } else if (size_of(term.entries.type()) == 4) {
        inside = all_inside(static_cast<std::uint32_t const*>(term.packed) + first, term.rule);
      } else {
        inside = all_inside(static_cast<std::uint64_t const*>(term.packed) + first, term.rule);
      }
      if (!inside) found = 1;
    }
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION bool all_inside(Word const* words, AxisRule const& rule) const {
    auto const origin = static_cast<Word>(rule.origin);
    auto const extent = static_cast<Word>(rule.extent);
    Word outside = 0;
    SPOROS_UNROLL
    for (int i = 0; i < packs; ++i) {
      auto const pack = load<pack_size>(words + (i * pack_step));
      SPOROS_UNROLL
      for (Word const word : pack.entry) outside |= word - origin >= extent ? 1 : 0;
    }
    return outside == 0;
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
  if (first < grid.size) fail_at(context, indices, first, array, axis, rule.origin);
}

} // namespace

void fail_at(Context const& context, Array const& indices, Index number, Array const& array,
             int axis, int origin) {
  Grid<1> const grid(indices.shape, row_major_order(indices.shape), {indices.stride});
  std::int64_t bits = 0;
  int const size = size_of(indices.type);
  context.download(&bits, indices.as<std::byte>() + (grid(number)[0] * size), size);
  fail_outside(context.function(), Scalars(&bits, indices.type).integer(0), indices.type,
               place_of(indices, number), array, axis, origin);
}

void fail_outside(char const* function, std::int64_t index, Type type, std::string const& place,
                  Array const& array, int axis, int origin) {
  std::string const value =
      is_unsigned(type) ? std::to_string(static_cast<std::uint64_t>(index)) : std::to_string(index);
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
  for_each_index_array([&](Array const& indices, AxisRule const& rule, int /*axis*/) {
    Grid<1> const grid(indices.shape, memory_order(indices), {indices.stride});
    bool const packed =
        grid.rank == 1 && grid.stride[0][0] == 1 &&
        holds_packs<std::uint32_t, AnyOutside::pack_size>(indices.data) &&
        (size_of(indices.type) == 8 || (size_of(indices.type) == 4 && rule.extent < INT32_MAX));
    kernel.terms[kernel.count++] = {Scalars(indices), grid, rule, packed ? indices.data : nullptr};
    longest = std::max(longest, grid.size);
  });
  if (longest == 0) return;

  constexpr Index per_item = Index{AnyOutside::packs} * AnyOutside::pack_size;
  Index const items = ceil_div(longest, per_item);
  kernel.item_step = context.limits().is_gpu ? AnyOutside::pack_size : per_item;
  kernel.pack_step = (context.limits().is_gpu ? items : 1) * AnyOutside::pack_size;
  if (reduce<Kokkos::Max>(context, "check_indices", items, kernel) <= 0) return;
  for_each_index_array([&](Array const& indices, AxisRule const& rule, int axis) {
    report_first(context, indices, rule, array, axis);
  });
}

} // namespace sporos::detail
