// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/sparse/detail/assembly.hpp>

#include <sporos/core/detail/launcher.hpp>

#include "core/messages.hpp"
#include "core/scalars.hpp"
#include "core/sort.hpp"
#include "sparse/locate.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace sporos::detail::sparse {
namespace {

/// The corners of all terms on one side of the matrix.
struct Corners {
  std::uint32_t const* firsts;
  int const* blocks;   ///< of each corner of a term
  std::uint32_t count; ///< of a term
  std::uint32_t lines;
};

Corners corners_of(ad::SumDriver const& sum, NumberedSide const& side) {
  std::vector<int> blocks;
  for (Field const& field : side.fields()) blocks.insert(blocks.end(), field.corners, field.block);
  auto* const sizes = sum.context().take<int>(side.corners());
  sum.context().upload(sizes, blocks.data(), blocks.size() * sizeof(int));
  auto* const firsts = sum.context().take<std::uint32_t>(sum.terms() * side.corners());
  list_corners(sum, side, firsts);
  return {firsts, sizes, static_cast<std::uint32_t>(side.corners()),
          static_cast<std::uint32_t>(side.lines())};
}

/// The blocks of all terms, numbered. One with a skipped index lies beyond the matrix.
struct Pairs {
  Corners rows;
  Corners columns;

  KOKKOS_FUNCTION Kokkos::pair<std::uint32_t, std::uint32_t> operator()(std::uint32_t pair) const {
    std::uint32_t const rest = pair / columns.count;
    std::uint32_t const row = rows.firsts[rest];
    std::uint32_t const column =
        columns.firsts[(rest / rows.count * columns.count) + (pair % columns.count)];
    if (row == Places::skipped || column == Places::skipped) return {rows.lines, columns.lines};
    return {row, column};
  }

  [[nodiscard]] KOKKOS_FUNCTION Index entries(std::uint32_t pair) const {
    return Index{rows.blocks[pair / columns.count % rows.count]} *
           columns.blocks[pair % columns.count];
  }
};

std::uint32_t const* sort_pairs(Context& context, Pairs const& pairs, Index count) {
  auto const bits = [](Corners const& side) {
    return static_cast<int>(std::bit_width(side.lines | 1U));
  };
  KeyedValues const unsorted{context.take<std::uint32_t>(count),
                             context.take<std::uint32_t>(count)};
  for_each(
      context, "columns", count, KOKKOS_LAMBDA(Index i) {
        unsorted.values[i] = static_cast<std::uint32_t>(i);
        unsorted.keys[i] = pairs(unsorted.values[i]).second;
      });
  KeyedValues const by_column = stable_sort(context, unsorted, count, bits(pairs.columns));
  for_each(
      context, "rows", count,
      KOKKOS_LAMBDA(Index i) { by_column.keys[i] = pairs(by_column.values[i]).first; });
  return stable_sort(context, by_column, count, bits(pairs.rows)).values;
}

/// Moves the number of each distinct block to the front of `distinct`, and returns how many there
/// are.
Index keep_distinct(Context& context, Pairs const& pairs, Index count, std::uint32_t* distinct) {
  Context::Scope const scope(context);
  std::uint32_t const* const order = sort_pairs(context, pairs, count);
  auto* const total = context.take<std::uint32_t>(1);
  scan(
      context, "distinct_pairs", count, KOKKOS_LAMBDA(Index i, std::uint32_t& kept, bool is_final) {
        auto const pair = pairs(order[i]);
        if (pair.first != pairs.rows.lines && (i == 0 || pair != pairs(order[i - 1]))) {
          if (is_final) distinct[kept] = order[i];
          ++kept;
        }
        if (is_final && i + 1 == count) *total = kept;
      });
  std::uint32_t kept = 0;
  context.download(&kept, total, sizeof(kept));
  return kept;
}

Pattern::Blocks blocks_of(Context& context, Pairs const& pairs, Index pair_count) {
  auto* const distinct = context.take<std::uint32_t>(pair_count);
  Index const count = keep_distinct(context, pairs, pair_count, distinct);
  Pattern::Blocks const blocks{count, context.take<std::uint32_t>(count),
                               context.take<std::uint32_t>(count), context.take<Index>(count + 1)};
  scan(
      context, "count_entries", count + 1, KOKKOS_LAMBDA(Index i, Index & before, bool is_final) {
        if (is_final) blocks.entries_before[i] = before;
        if (i == count) return;
        before += pairs.entries(distinct[i]);
        if (is_final) Kokkos::tie(blocks.rows[i], blocks.columns[i]) = pairs(distinct[i]);
      });
  return blocks;
}

void write_rows(Context const& context, Scalars starts, Scalars entries,
                Pattern::Blocks const& blocks, NumberedField const& field) {
  Index const first_row = field.before.lines;
  int const height = field.block;
  for_each(
      context, "write", field.nodes * height,
      KOKKOS_LAMBDA(Index i) {
        auto const key = [&](Index block) { return Index{blocks.rows[block]}; };
        Index const own = first_row + (i / height * height);
        Index const begin = lower_bound(blocks.count, own, key);
        Index const end = lower_bound(blocks.count, own + 1, key);
        Index const* const before = blocks.entries_before;
        Index at = before[begin] + ((i % height) * ((before[end] - before[begin]) / height));
        for (Index block = begin; block < end; ++block) {
          Index const width = (before[block + 1] - before[block]) / height;
          for (Index c = 0; c < width; ++c) entries.set_integer(at++, blocks.columns[block] + c);
        }
        starts.set_integer(first_row + i + 1, at);
      },
      64);
}

} // namespace

Pattern::Pattern(ad::SumDriver& sum, Side rows, Side const& columns)
    : context_(sum.context()), rows_(std::move(rows)), row_count_(NumberedSide(rows_).lines()),
      column_count_(NumberedSide(columns).lines()) {
  NumberedSide const row_side(rows_);
  NumberedSide const column_side(columns);
  Index const count = sum.terms() * row_side.corners() * column_side.corners();
  if (std::max({row_count_, column_count_, count}) > INT32_MAX) {
    fail<LimitError>(context_.function(), "there are ", row_count_, " rows, ", column_count_,
                     " columns and ", count, " pairs of corners, and each must be below 2^31");
  }
  sum.check();
  if (count == 0) return;
  Corners const row_corners = corners_of(sum, row_side);
  blocks_ = blocks_of(context_, {row_corners, corners_of(sum, column_side)}, count);
  context_.download(&entries_, blocks_.entries_before + blocks_.count, sizeof(entries_));
}

void Pattern::require_fit(Type offsets) const {
  if (size_of(offsets) == 8 || entries() <= INT32_MAX) return;
  fail<LimitError>(context_.function(), "the matrix has ", entries(),
                   " entries, too many for the 32-bit offsets of this Kokkos Kernels");
}

void Pattern::write(Array const& offsets, Array const& columns) const {
  if (entries_ == 0) return;
  NumberedSide const side(rows_);
  for (NumberedField const& field : side.fields())
    write_rows(context_, Scalars(offsets), Scalars(columns), blocks_, field);
}

} // namespace sporos::detail::sparse
