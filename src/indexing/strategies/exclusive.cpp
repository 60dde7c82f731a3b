// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// On a CPU an atomic costs as much as ten plain additions, so threads are kept apart instead: by
// owning part of the table, or by having a copy of it. Both run the same serial loops.

#include <sporos/core/backend/pack.hpp>

#include "core/widest_vectors.hpp"
#include "indexing/strategies/strategies.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <cstdint>
#include <variant>

namespace sporos::detail {
namespace {

using Row = std::uint32_t;

struct OwnedRange {
  Index begin;
  Index end;
};

/// What one thread does.
struct Share {
  OwnedRange updates;
  OwnedRange rows;
  OwnedRange columns;
  Index copy_offset = 0;
  bool is_copy = false; ///< so that its cells hold totals
};

/// An extremum whose cells hold ranks.
template <class Op>
struct OnRanks : Op {
  static void apply(typename Op::Total& cell, typename Op::Total total) {
    cell = Op::join(cell, total);
  }
};

/// The same for terms that are ranks already.
template <class Bits>
struct HighestRank : ReductionBase<HighestRank<Bits>, Bits, Bits> {
  static Bits join(Bits a, Bits b) { return std::max(a, b); }
};

/// The updates of one block whose rows a thread owns.
class Block {
public:
  static constexpr int capacity = 512;

  /// Loads the block from update `first` on.
  void load(IndexReader const index, Index first, Index end, OwnedRange owned) {
    auto const length = static_cast<int>(std::min<Index>(capacity, end - first));
    auto const lowest = static_cast<Row>(owned.begin);
    auto const span = static_cast<Row>(owned.end - owned.begin);
    Row const* all = static_cast<Row const*>(index.data) + first;
    if (!index.is_plain()) {
      for (int i = 0; i < length; ++i) kept_[i] = static_cast<Row>(index(first + i));
      all = kept_;
    }
    int owned_count = 0; // a member could alias the indices, and the loop would not vectorise
    for (int i = 0; i < length; ++i) owned_count += all[i] - lowest < span ? 1 : 0;
    count = owned_count;
    rows = all;
    is_whole = count == length;
    if (is_whole || count == 0) return;
    rows = kept_;
    for (int i = 0, kept = 0; i < length; ++i) { // without a branch, which would be mispredicted
      Row const row = all[i];
      kept_[kept] = row;
      positions[kept] = static_cast<std::uint16_t>(i);
      kept += row - lowest < span ? 1 : 0;
    }
  }

  Row const* rows = nullptr;
  int count = 0;
  bool is_whole = false;
  std::uint16_t positions[capacity]; ///< in the block, unless it `is_whole`

private:
  Row kept_[capacity];
};

/// One column of a whole block. A run of equal rows is summed in registers, since additions to one
/// cell would wait for each other.
template <class Op, class CellAt, class ValueAt>
void apply_runs(Op const op, Block const& block, Index copy_offset, CellAt cell_at,
                ValueAt value_at) {
  constexpr int run = 8;
  Row const* const rows = block.rows;
  int const count = block.count;
  auto const apply_one = [&](int i) {
    auto* const cell = cell_at(rows[i]);
    op.apply(*cell, op.lift(cell - copy_offset)(value_at(i)));
  };
  int i = 0;
  for (; i + run <= count; i += run) {
    Row const row = rows[i];
    if (row == rows[i + run - 1] && row == rows[i + (run / 2)]) {
      Row difference = 0;
      for (int j = 0; j < run; ++j) difference |= rows[i + j] ^ row;
      if (difference == 0) {
        auto* const cell = cell_at(row);
        auto const lift = op.lift(cell - copy_offset);
        auto const pair = [&](int j) { return op.join(lift(value_at(j)), lift(value_at(j + 4))); };
        op.apply(*cell, op.join(op.join(pair(i), pair(i + 2)), op.join(pair(i + 1), pair(i + 3))));
        continue;
      }
    }
    for (int j = 0; j < run; ++j) apply_one(i + j);
  }
  for (; i < count; ++i) apply_one(i);
}

template <class Op>
void apply_whole(Op const op, Block const& block, Index copy_offset, typename Op::Total* cells,
                 Index row_stride, typename Op::Value const* values, Index stride) {
  if (row_stride == 1 && stride == 1) {
    apply_runs(
        op, block, copy_offset, [=](Row row) { return cells + row; },
        [=](int i) { return values[i]; });
  } else {
    apply_runs(
        op, block, copy_offset, [=](Row row) { return cells + (row * row_stride); },
        [=](int i) { return values[i * stride]; });
  }
}

/// The terms are ranked first, all at once, which leaves as little for each cell as a sum does.
template <class Op, class Bits>
void apply_whole(OnRanks<Op> const op, Block const& block, Index /*copy_offset*/, Bits* cells,
                 Index row_stride, Bits const* values, Index stride) {
  Bits ranks[Block::capacity];
  with_widest_vectors([&] {
    // No store can change these copies.
    auto const rank = op.lift(cells);
    int const count = block.count;
    Bits const* from = values;
    if (Index const step = stride; step != 1) {
      for (int i = 0; i < count; ++i) ranks[i] = from[i * step];
      from = ranks;
    }
    SPOROS_VECTOR_LOOP
    for (int i = 0; i < count; ++i) ranks[i] = rank(from[i]);
  });
  apply_whole(HighestRank<Bits>{}, block, 0, cells, row_stride, ranks, 1);
}

template <class Op>
void apply_column(Op const op, Batch const& batch, Block const& block, Index first, Index column,
                  Index copy_offset) {
  using Value = typename Op::Value;
  auto const offset = batch.columns(column);
  auto* const cells = static_cast<typename Op::Total*>(batch.table) + offset[0] + copy_offset;
  Index const row_stride = batch.row_stride;
  Index const stride = batch.value_stride;
  auto const constant = batch.constant_as<Value>();
  Value const* const values = batch.values != nullptr ? static_cast<Value const*>(batch.values) +
                                                            offset[1] + (first * stride)
                                                      : &constant;
  if (Index const later = first + (2 * Block::capacity);
      RanksCells<Op> && block.is_whole && stride == 1 && later <= batch.count()) {
    for (Index i = Block::capacity; i < 2 * Block::capacity; i += 64 / sizeof(Value))
      prefetch(values + i);
  }
  if (!block.is_whole) {
    for (int i = 0; i < block.count; ++i) {
      auto* const cell = cells + (block.rows[i] * row_stride);
      op.apply(*cell, op.lift(cell - copy_offset)(values[block.positions[i] * stride]));
    }
  } else {
    apply_whole(op, block, copy_offset, cells, row_stride, values, stride);
  }
}

template <class Op>
void apply_rows(Op const op, Batch const& batch, Block const& block, Index first,
                Share const& share) {
  using Value = typename Op::Value;
  constexpr int rows_ahead = 2;
  auto const step = batch.columns.stride[0];
  auto const constant = batch.constant_as<Value>();
  auto const* const all_values =
      batch.values != nullptr ? static_cast<Value const*>(batch.values) : &constant;
  auto const value_row = [&](int i) {
    return all_values + ((first + (block.is_whole ? i : block.positions[i])) * batch.value_stride);
  };
  batch.columns.for_each_stretch(
      share.columns.begin, share.columns.end, [&](auto at, Index length) {
        auto* const table = static_cast<typename Op::Total*>(batch.table) + at[0];
        for (int i = 0; i < block.count; ++i) {
          auto* const cells = table + (block.rows[i] * batch.row_stride);
          auto* __restrict const copy = cells + share.copy_offset;
          Value const* const values = value_row(i) + at[1];
          if (step[0] != 1 || step[1] != 1) {
            for (Index c = 0; c < length; ++c) {
              op.apply(copy[c * step[0]], op.lift(cells + (c * step[0]))(values[c * step[1]]));
            }
            continue;
          }
          int const next = std::min(i + rows_ahead, block.count - 1);
          constexpr Index line = 64 / sizeof(Value);
          for (Index c = 0; c < std::min(length, 8 * line); c += line) {
            prefetch(table + share.copy_offset + (block.rows[next] * batch.row_stride) + c);
            prefetch(value_row(next) + at[1] + c);
          }
          for (Index c = 0; c < length; ++c) op.apply(copy[c], op.lift(cells + c)(values[c]));
        }
      });
}

/// Columns that are cheaper one by one, over a block in the cache.
constexpr Index narrow_width = 4;

template <class Op>
void apply_blocks(Op const& op, Batch const& batch, Share const& share) {
  bool const by_rows =
      share.columns.end - share.columns.begin > narrow_width && batch.values_are_by_rows();
  Block block;
  for (Index first = share.updates.begin; first < share.updates.end; first += Block::capacity) {
    block.load(batch.index, first, share.updates.end, share.rows);
    if (by_rows) {
      at_full_speed<Op>([&] { apply_rows(op, batch, block, first, share); });
      continue;
    }
    for (Index column = share.columns.begin; column < share.columns.end; ++column)
      apply_column(op, batch, block, first, column, share.copy_offset);
  }
}

void apply_share(Batch const& batch, Reduction const& reduction, Share const& share) {
  Index const width = share.columns.end - share.columns.begin;
  if (width > narrow_width && !batch.values_are_by_rows() && batch.count() >= Block::capacity) {
    Share own = share;
    for (Index column = share.columns.begin; column < share.columns.end; column += 2) {
      own.columns = {column, std::min(column + 2, share.columns.end)};
      apply_share(batch, reduction, own);
    }
    return;
  }
  std::visit(
      [&]<class Op>(Op const& op) {
        if constexpr (RanksCells<Op>) {
          if (share.is_copy) return apply_blocks(OnRanks<Op>{op}, batch, share);
        }
        apply_blocks(op, batch, share);
      },
      reduction);
}

OwnedRange part_of(Index count, Index parts, Index part) {
  return {part_begin(count, parts, part), part_begin(count, parts, part + 1)};
}

/// Rows that include those of the updates. The search ends once it has found most of the table.
OwnedRange rows_reached(IndexReader const& index, OwnedRange updates) {
  Index const rows = index.rule.extent;
  OwnedRange reached{rows, 0};
  Block block;
  for (Index first = updates.begin; first < updates.end; first += Block::capacity) {
    block.load(index, first, updates.end, {0, rows});
    auto const lowest = static_cast<Row>(reached.begin);
    auto const span = static_cast<Row>(std::max<Index>(reached.end - reached.begin, 0));
    Row outside = 0;
    for (int i = 0; i < block.count; ++i) outside |= block.rows[i] - lowest >= span ? 1 : 0;
    if (outside == 0) continue;
    auto const [least, most] = std::minmax_element(block.rows, block.rows + block.count);
    Index const slack = rows / 256; // so that rising rows seldom get here
    reached = {std::min<Index>(reached.begin, std::max<Index>(*least - slack, 0)),
               std::max<Index>(reached.end, std::min<Index>(*most + slack + 1, rows))};
    if (4 * (reached.end - reached.begin) > 3 * rows) return {0, rows};
  }
  return reached;
}

Share everything(Batch const& batch) {
  return {{0, batch.count()}, {0, batch.rows()}, {0, batch.width()}};
}

} // namespace

void scatter_owned(Context const& context, Batch const& batch, Reduction const& reduction,
                   Index threads) {
  bool const own_columns =
      batch.width() >= threads && (!batch.values_are_by_rows() || batch.rows() < threads);
  for_each_task(context, "owned", static_cast<int>(threads), [&](int thread) {
    Share share = everything(batch);
    OwnedRange& owned = own_columns ? share.columns : share.rows;
    owned = part_of(owned.end, threads, thread);
    if (owned.begin < owned.end) apply_share(batch, reduction, share);
  });
}

void scatter_private(Context const& context, Batch const& batch, Reduction const& reduction,
                     Copies copies, FunctionRef<void(int copy, Index begin, Index end)> prepare) {
  Index const row_cells = batch.columns(batch.width() - 1)[0] + 1;
  for_each_task(context, "duplicated", static_cast<int>(copies.count), [&](int copy) {
    Share share = everything(batch);
    share.updates = part_of(batch.count(), copies.count, copy);
    share.copy_offset = copy * copies.size;
    share.is_copy = true;
    bool const is_small =
        batch.rows() * batch.width() * 8 < share.updates.end - share.updates.begin;
    OwnedRange const rows = is_small ? share.rows : rows_reached(batch.index, share.updates);
    if (rows.begin >= rows.end) return;
    prepare(copy, rows.begin * batch.row_stride, ((rows.end - 1) * batch.row_stride) + row_cells);
    apply_share(batch, reduction, share);
  });
}

} // namespace sporos::detail
