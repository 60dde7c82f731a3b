// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Updates at random rows are bound by the cache's atomic units, far above what their bytes cost. So
// one kernel sorts each tile of them by bucket, and a second sums each bucket in scratch. Only the
// device may look at the indices: the first kernel takes a sample, and if that is local or crowded,
// both leave the scatter to `cached`.

#include "indexing/strategies/bucket_sort.hpp"
#include "indexing/strategies/strategies.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <variant>

namespace sporos::detail {
namespace {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// One thread's way into the totals of a bucket. It never waits for a slot, since a row that is too
/// rare for the sample to show can still get thousands of terms. A term that meets another stays in
/// a register, where later ones for its row join it, until the next such term sends it to the
/// table.
template <class Op>
class BucketWriter {
  using Total = typename Op::Total;
  using Bits = BitsOf<Total>;

public:
  KOKKOS_FORCEINLINE_FUNCTION BucketWriter(Op const& op, Total* slots, Total* cells, Index stride)
      : op_(op), slots_(slots), cells_(cells), stride_(stride) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(int row, typename Op::Value value) {
    Total const term = op_.lift(cells_)(value);
    if (row == held_row_) {
      held_ = op_.join(held_, term);
      return;
    }
    Bits* const slot = reinterpret_cast<Bits*>(slots_ + row);
    Bits const seen = *static_cast<Bits volatile*>(slot);
    auto const joined = Kokkos::bit_cast<Bits>(op_.join(Kokkos::bit_cast<Total>(seen), term));
    if (Op::looks && joined == seen) return;
    if (ScratchAtomics::exchange_if(slot, seen, joined) == seen) return;
    release();
    held_row_ = row;
    held_ = term;
  }

  KOKKOS_FORCEINLINE_FUNCTION void release() const {
    if (held_row_ >= 0) send(held_row_, held_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void send(int row, Total total) const {
    apply_shared(op_, cells_ + (row * stride_), total);
  }

private:
  Op const& op_;
  Total* slots_;
  Total* cells_;
  Index stride_;
  int held_row_ = -1;
  Total held_{};
};

template <class Op>
struct SumBuckets {
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  static constexpr int most_threads = tuning::summing_threads;
  static constexpr int least_resident = 1;
  static constexpr int pack = terms_per_lane;
  static constexpr int together = 16 / sizeof(Value); ///< runs that a thread has in flight

  Op op;
  Total* table;
  Index row_stride;
  BucketLayout layout;
  SortedTiles sorted;

  /// An aligned pack of a tile, and the part of the tile that is wanted.
  struct Terms {
    int place;
    int begin;
    int end;
    Pack<std::uint16_t, pack> rows;
    Pack<Value, pack> values;
  };

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    if (*sorted.is_scattered == 0) return;
    auto const rows = static_cast<int>(layout.rows.value());
    auto* const slots = reinterpret_cast<Total*>(team.scratch());
    for (int row = team.rank(); row < rows; row += team.size()) slots[row] = op.identity();
    team.barrier();
    BucketWriter<Op> writer(op, slots, table + (team.league_rank() * rows * row_stride),
                            row_stride);
    add_runs(team, writer);
    writer.release();
    team.barrier();
    for (int row = team.rank(); row < rows; row += team.size()) {
      if (!have_same_bits(slots[row], op.identity())) writer.send(row, slots[row]);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_runs(Team const& team, BucketWriter<Op>& writer) const {
    int const lanes = 1 << layout.lane_bits;
    int const groups = team.size() >> layout.lane_bits;
    int const lane = team.rank() & (lanes - 1);
    auto const run_in = [&](int tile) {
      return tile < sorted.count ? sorted.runs[(Index{tile} * layout.buckets) + team.league_rank()]
                                 : 0U;
    };
    int tile = team.rank() >> layout.lane_bits;
    std::uint32_t next[together];
    SPOROS_UNROLL
    for (int j = 0; j < together; ++j) next[j] = run_in(tile + (j * groups));
    for (; tile < sorted.count; tile += together * groups) {
      Terms terms[together];
      SPOROS_UNROLL
      for (int j = 0; j < together; ++j) {
        terms[j].begin = static_cast<int>(next[j] >> 16U);
        terms[j].end = terms[j].begin + static_cast<int>(next[j] & 0xFFFFU);
        terms[j].place = (terms[j].begin & -pack) + (lane * pack);
        next[j] = run_in(tile + ((together + j) * groups));
      }
      for (bool goes_on = true; goes_on;) {
        goes_on = false;
        SPOROS_UNROLL
        for (int j = 0; j < together; ++j) fetch(terms[j], tile + (j * groups));
        SPOROS_UNROLL
        for (Terms& own : terms) {
          SPOROS_UNROLL
          for (int i = 0; i < pack; ++i) {
            if (own.place + i >= own.begin && own.place + i < own.end)
              writer.add(own.rows.entry[i], own.values.entry[i]);
          }
          own.place += lanes * pack;
          goes_on = goes_on || own.place < own.end;
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void fetch(Terms& terms, Index tile) const {
    if (terms.place >= terms.end) return;
    Index const place = (tile * layout.tile) + terms.place;
    terms.rows = load<pack>(sorted.rows + place);
    terms.values = load<pack>(static_cast<Value const*>(sorted.values) + place);
  }
};

/// Returns where the device notes whether it has done the scatter.
template <class Op>
int const* sort_and_sum(Context& context, Batch const& batch, Op const& op,
                        BucketLayout const& layout) {
  using Total = typename Op::Total;
  using Sort = SortTiles<BitsOf<Total>>;
  DeviceLimits const& device = context.limits();
  SortedTiles sorted{context.take<Total>(layout.batch), context.take<std::uint16_t>(layout.batch),
                     context.take<std::uint32_t>(layout.batch / layout.tile * layout.buckets),
                     context.take<int>(1), 0};
  Index const scratch = layout.sorting_scratch(sizeof(Total));
  Index const resident =
      resident_teams(device, {layout.sorting_threads(),
                              kernel_traits<Sort>(context).registers_per_thread, scratch});
  for (Index first = 0; first < batch.count(); first += layout.batch) {
    sorted.count =
        static_cast<int>(ceil_div(std::min(layout.batch, batch.count() - first), layout.tile));
    auto const teams = static_cast<int>(std::min<Index>(sorted.count, resident));
    launch_teams(
        context, "sort_tiles",
        {.league_size = teams, .team_size = layout.sorting_threads(), .scratch_bytes = scratch},
        Sort{batch, layout, sorted, first, teams});
    launch_teams(
        context, "sum_buckets",
        {.league_size = layout.buckets,
         .team_size = tuning::summing_threads,
         .scratch_bytes = layout.rows.value() * Index{sizeof(Total)}},
        SumBuckets<Op>{op, static_cast<Total*>(batch.table), batch.row_stride, layout, sorted});
  }
  return sorted.is_scattered;
}

} // namespace

void scatter_bucketed(Context& context, Batch const& batch, Reduction const& reduction) {
  Context::Scope const scope(context);
  int const* is_done = nullptr;
  std::visit(
      [&]<class Op>(Op const& op) {
        if constexpr (has_gpu && Op::has_atomics && !Op::is_exact_pass &&
                      std::same_as<typename Op::Value, typename Op::Total>) {
          BucketLayout const layout = lay_out_buckets(
              batch.count(), batch.rows(), sizeof(typename Op::Total), Op::looks, context.limits());
          if (layout.buckets > 0) is_done = sort_and_sum(context, batch, op, layout);
        }
      },
      reduction);
  scatter_cached(context, batch, reduction, is_done);
}

} // namespace sporos::detail
