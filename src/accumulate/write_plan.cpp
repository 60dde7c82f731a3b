// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/accumulate/detail/write_plan.hpp>

#include <sporos/core/detail/sizer.hpp>

#include "accumulate/tuning.hpp"
#include "core/scalars.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sporos::detail {
namespace {

std::uint32_t power_of_two_within(Index most) {
  return static_cast<std::uint32_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(most, 0))));
}

/// A small table lies in scratch whole. Of a larger one only the hot cells do, if it can have any.
CacheShape cache_for(DeviceLimits const& device, WriteSettings const& settings,
                     WriteDemand const& demand, Index words, Index span) {
  Index const room = resident_team_scratch(device, 1) - settings.own_scratch;
  if (words * cache_slot_bytes <= room && words <= small_table) {
    Index const wanted = std::min(room, write_tuning::whole_table_bytes * settings.team_size);
    std::uint32_t const copies = power_of_two_within(
        std::clamp<Index>(wanted / (words * cache_slot_bytes), 1, device.warp_size));
    return {static_cast<std::uint32_t>(words) * copies, copies};
  }
  if (demand.is_even || span == 0 || span >= UINT32_MAX) return {};
  return {power_of_two_within(
      std::min(write_tuning::hashed_slots * settings.team_size, room / (cache_slot_bytes + 4)))};
}

int gpu_copies(WriteDemand const& demand, Index cells, Index bytes) {
  Index const paying = demand.terms / cells / write_tuning::gpu_terms_per_copy;
  return static_cast<int>(power_of_two_within(std::clamp<Index>(
      std::min(write_tuning::gpu_copied_bytes / bytes, paying), 1, write_tuning::most_gpu_copies)));
}

bool cpu_copies_pay(WriteSettings const& settings, WriteDemand const& demand, Index cells,
                    Index bytes) {
  return bytes <= settings.most_copied_bytes / settings.workers &&
         (settings.strategy == Strategy::duplicated ||
          cells * settings.workers <= write_tuning::cpu_copied_per_term * demand.terms);
}

bool packing_pays(WriteDemand const& demand, TableFacts const& table) {
  return demand.takes_rows && !table.has_packed_rows &&
         demand.terms >= write_tuning::packed_least_terms &&
         demand.terms / table.cells >= write_tuning::packed_terms_per_cell;
}

/// The words of the sums, for a table that no other thread touches.
WritePlan words_for(WriteSettings const& settings, WriteDemand const& demand,
                    TableFacts const& table) {
  WritePlan plan{.term = demand.term, .word = demand.term, .is_by_rows = demand.is_by_rows};
  if (!is_integer(demand.term) && table.type == Type::float64) plan.word = Type::float64;
  if (!is_integer(demand.term) && !demand.is_exclusive &&
      settings.fixed_point != FixedPointKind::none) {
    plan.fixed_point = settings.fixed_point;
    plan.word = Type::uint64;
    plan.words = (size_of(demand.term) / 4) + (plan.fixed_point == FixedPointKind::bounded ? 1 : 0);
  }
  plan.is_staged = plan.fixed_point != FixedPointKind::none || !same_bits(plan.word, table.type) ||
                   (demand.is_by_rows && !table.has_row_strides);
  return plan;
}

} // namespace

Index copy_stride(Index words) {
  constexpr Index line = 32;
  return (ceil_div(words, line) + 1) * line;
}

WritePlan choose_writing(DeviceLimits const& device, WriteSettings const& settings,
                         WriteDemand const& demand, TableFacts const& table) {
  WritePlan plan = words_for(settings, demand, table);
  bool const is_shared = !demand.is_exclusive && (device.is_gpu || settings.workers > 1);
  if (is_shared) plan.mode = WriteMode::atomic;
  bool const may_stage = !demand.keeps_layout || table.span == table.cells;
  if (settings.strategy == Strategy::atomic || table.cells == 0 || !may_stage) return plan;

  Index const words = table.cells * plan.words;
  bool const is_long = demand.terms > write_tuning::short_sum;
  bool const has_cache = device.is_gpu && settings.team_size > 0 && !demand.skips_cache;
  if (is_shared && has_cache && is_long && settings.strategy != Strategy::duplicated) {
    plan.is_staged = plan.is_staged || packing_pays(demand, table);
    plan.cache = cache_for(device, settings, demand, words, plan.is_staged ? words : table.span);
  }
  if (!plan.cache.is_hashed()) {
    // Its slots are wide, and the table gets only a term from each team.
    plan.is_staged = plan.is_staged || table.span != table.cells;
    return plan;
  }
  if (is_long && table.cells <= small_table * table.leaves && plan.word == Type::float32) {
    plan.word = Type::float64;
    plan.is_staged = true;
  }
  if (!is_shared) return plan;

  Index const bytes = copy_stride(words) * size_of(plan.word);
  if (!device.is_gpu) {
    if (cpu_copies_pay(settings, demand, table.cells, bytes)) plan.copies = settings.workers;
  } else if (plan.cache.slots == 0) {
    plan.copies = gpu_copies(demand, table.cells, words * size_of(plan.word));
    plan.is_staged = plan.is_staged || packing_pays(demand, table);
  }
  if (plan.copies > 1) {
    plan.mode = device.is_gpu ? WriteMode::shared_copies : WriteMode::own_copies;
    plan.is_staged = true;
  }
  return plan;
}

} // namespace sporos::detail
