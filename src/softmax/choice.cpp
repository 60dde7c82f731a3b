// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/choice.hpp"

#include "softmax/tuning.hpp"

#include <algorithm>
#include <optional>

namespace sporos::detail::softmax {
namespace {

/// A thread that stages nothing still works in rounds, so that it reads again what is in cache.
constexpr int unstaged_slots = 8;

/// Enough for one slot of three arrays a thread and the widest join.
constexpr Index least_gpu_scratch = 32 << 10;
constexpr Index least_host_scratch = 1 << 10;

/// A thread counts its slots in an `int`.
constexpr Index longest_piece = 1 << 30;

/// The piece from which on a segment is split, given what one group takes in a round.
Index ragged_piece(Demand const& demand, Index round) {
  return power_above(std::max(round * tuning::ragged_rounds, demand.length / tuning::most_pieces));
}

class GpuSizer {
public:
  GpuSizer(DeviceLimits const& device, KernelTraits const& kernel, Demand const& demand)
      : device_(device), kernel_(kernel), demand_(demand),
        large_team_(std::min<Index>(tuning::large_team, device.threads_per_team)),
        room_(usable_scratch(device, demand.budget)) {}

  [[nodiscard]] Schedule dense() const {
    if (auto const tiling = packed()) return {"packed", tiling, {}};
    RowTiling tiling = spread(demand_.length, demand_.outer);
    Index const needed = slots_for(tiling, demand_.length);
    bool const is_staged = demand_.staged > 0;
    bool const fills = tiling.tiles * demand_.outer >= device_.multiprocessors;
    if (!is_staged &&
        needed > unstaged_slots * (fills ? tuning::streamed_rounds : tuning::most_rounds))
      return in_pieces();

    // With few rows, smaller teams bring more multiprocessors to each.
    Index cluster = 1;
    if (is_staged && tiling.lanes * tiling.depth == large_team_) {
      Index const wanted =
          slots_within(tiling, fills ? tuning::resident_teams : device_.teams_per_multiprocessor);
      if (needed > slots_within(tiling, tuning::resident_teams) * kernel_.largest_cluster) {
        if (auto const shared = cooperative(tiling)) return {"cooperative", shared, {}};
      }
      cluster =
          std::min(power_above(ceil_div(needed, wanted)), power_below(kernel_.largest_cluster));
    }
    if (cluster > 1) {
      tiling.shape.cluster_size = static_cast<int>(cluster);
      shape_team(tiling, tiling.depth);
    }
    Index const step =
        cluster > 1 && demand_.along > 1 ? demand_.along * 8 : demand_.along; // whole lines
    tiling.piece = ceil_div(ceil_div(demand_.length, cluster), step) * step;
    Index const slots = slots_for(tiling, tiling.piece);
    Index const rounds = ceil_div(slots, slots_within(tiling, tuning::resident_teams));
    bool const is_sparse = tiling.tiles * demand_.outer * cluster < device_.multiprocessors;
    if (is_staged && rounds > (is_sparse ? 1 : tuning::most_rounds)) return in_pieces();

    tiling.slots = static_cast<int>(ceil_div(slots, rounds));
    char const* const staged_name = cluster > 1 ? "cluster" : "scratch";
    return {is_staged ? staged_name : "streamed", finished(tiling), {}};
  }

  [[nodiscard]] Schedule ragged() const {
    auto const whole = packed();
    Schedule schedule{whole ? "packed" : "ragged", whole ? *whole : by_segment(), {}};
    Index const piece = schedule.whole->piece;
    if (demand_.length >= piece) {
      RowTiling split = for_pieces();
      split.piece = piece;
      split.runs = ceil_div(demand_.length, piece);
      schedule.split = finished(split);
    }
    return schedule;
  }

private:
  [[nodiscard]] std::optional<RowTiling> packed() const {
    return demand_.is_flat && demand_.staged > 0 ? choose_packed(device_, demand_) : std::nullopt;
  }

  /// Resident teams take the pieces of a row in turn, and each waits for the sums of the others.
  [[nodiscard]] std::optional<RowTiling> cooperative(RowTiling tiling) const {
    if (!kernel_.can_stay_resident || demand_.only_sums) return {};
    Index const step = Index{tiling.depth} * demand_.along;
    Index const steps = (slots_within(tiling, tuning::sharing_teams) * tuning::most_rounds) -
                        (demand_.slack > 0 ? 1 : 0);
    tiling.piece =
        ceil_div(ceil_div(demand_.length, ceil_div(demand_.length, steps * step)), step) * step;
    tiling.runs = ceil_div(demand_.length, tiling.piece);
    tiling.slots = static_cast<int>(ceil_div(slots_for(tiling, tiling.piece), tuning::most_rounds));
    tiling = finished(tiling);
    Index const resident = keep_resident(device_, kernel_, tiling.shape);
    // Each team reads the sums of all the pieces, and waits for the last one to start.
    bool const is_cheap = tiling.runs * demand_.summary_bytes * tuning::tile_to_sums <=
                          tiling.piece * slot_bytes() / demand_.along;
    return is_cheap && tiling.runs * tuning::rows_in_flight <= resident ? std::optional(tiling)
                                                                        : std::nullopt;
  }

  [[nodiscard]] RowTiling by_segment() const {
    Index const typical = ceil_div(demand_.length * tuning::ragged_percent / 100, demand_.segments);
    RowTiling whole = spread(typical, demand_.outer * demand_.segments);
    whole.slots =
        static_cast<int>(std::min({std::max<Index>(slots_for(whole, typical), 2), wanted_slots(),
                                   slots_within(whole, tuning::resident_teams)}));
    whole.piece = ragged_piece(demand_, round_of(whole));
    whole.runs = demand_.segments;
    return finished(whole);
  }

  [[nodiscard]] Index load_bytes() const {
    return Index{demand_.entry_bytes} * demand_.along * demand_.across;
  }

  [[nodiscard]] Index slot_bytes() const {
    return (load_bytes() * demand_.staged) + demand_.weight_bytes;
  }

  [[nodiscard]] Index wanted_slots() const {
    if (demand_.staged == 0) return unstaged_slots;
    return std::clamp<Index>(tuning::thread_bytes / slot_bytes(), 1, tuning::most_slots);
  }

  [[nodiscard]] Index slots_for(RowTiling const& tiling, Index entries) const {
    return std::max<Index>(ceil_div(entries + demand_.slack, Index{demand_.along} * tiling.depth),
                           1);
  }

  [[nodiscard]] Index round_of(RowTiling const& tiling) const {
    return Index{tiling.slots} * tiling.depth * demand_.along;
  }

  /// The slots that leave room for `teams` on a multiprocessor, or for as many as the kernel's
  /// threads and registers allow if those are fewer.
  [[nodiscard]] Index slots_within(RowTiling const& tiling, Index teams) const {
    if (demand_.staged == 0) return unstaged_slots;
    int const possible =
        occupancy(device_, {tiling.shape.team_size, kernel_.registers_per_thread, 0})
            .teams_per_multiprocessor;
    Index const share = scratch_share(device_, static_cast<int>(std::min<Index>(teams, possible)));
    return std::max<Index>(
        (std::min(share, room_) - tiling.join_bytes) / (slot_bytes() * tiling.shape.team_size), 1);
  }

  /// Shapes a group so that its lanes cover a line of memory, and each thread its wanted slots.
  /// With too few `bundles` to fill the device, threads get less.
  [[nodiscard]] RowTiling spread(Index length, Index bundles) const {
    RowTiling tiling;
    Index const side_by_side = ceil_div(demand_.width, demand_.across);
    Index const line = std::clamp<Index>(tuning::line_bytes / load_bytes(), 1, 32);
    Index lanes = std::min(power_above(side_by_side), line);
    if (demand_.across == 1 && demand_.staged > 0) {
      Index const widest = std::min(tuning::unaligned_bytes / load_bytes(), large_team_ / 2);
      lanes =
          std::max(lanes, std::min(power_below(side_by_side / tuning::unaligned_tiles), widest));
    }
    tiling.lanes = static_cast<int>(lanes);
    tiling.tiles = ceil_div(side_by_side, lanes);

    Index const steps = ceil_div(length + demand_.slack, demand_.along);
    Index const idle = Index{device_.multiprocessors} * device_.threads_per_multiprocessor / 2 /
                       (tiling.tiles * lanes * bundles);
    Index const for_coalescing = std::min(std::max(line / lanes, idle), steps / 2);
    Index const depth =
        std::max(power_above(ceil_div(steps, wanted_slots())), power_below(for_coalescing));
    shape_team(tiling, std::min(depth, large_team_ / lanes));
    // Without room to join warps in scratch, a group is at most a warp.
    if (tiling.join_bytes > room_)
      shape_team(tiling, std::max<Index>(device_.warp_size / lanes, 1));
    return tiling;
  }

  void shape_team(RowTiling& tiling, Index depth) const {
    Index const group = tiling.lanes * depth;
    Index const span = std::max(tiling.lanes, device_.warp_size);
    Index const small_team = demand_.segments > 0 ? tuning::ragged_team : tuning::small_team;
    Index const team = std::max({group, span, std::min(small_team, large_team_)});
    tiling.depth = static_cast<int>(depth);
    tiling.shape.team_size = static_cast<int>(team);
    // A mailbox, and an entry for each team of the cluster and each warp.
    Index const entries = tiling.shape.cluster_size + (team / span);
    Index const bytes =
        group > span ? scratch_padding + (entries * tiling.lanes * demand_.summary_bytes) : 0;
    tiling.join_bytes = in_whole_lines(bytes);
  }

  [[nodiscard]] RowTiling for_pieces() const {
    RowTiling tiling = spread(large_team_ * tuning::most_slots * demand_.along, 1);
    tiling.slots =
        static_cast<int>(std::min(wanted_slots(), slots_within(tiling, tuning::resident_teams)));
    return tiling;
  }

  /// Each group joins all the pieces of its rows, so there are few, unless the device needs more.
  [[nodiscard]] Schedule in_pieces() const {
    RowTiling tiling = for_pieces();
    Index const groups = Index{device_.multiprocessors} * device_.threads_per_multiprocessor /
                         (Index{tiling.lanes} * tiling.depth);
    Index const to_fill = ceil_div(groups, tiling.tiles * demand_.outer);
    Index const most = std::clamp<Index>(to_fill, tiling.depth, tuning::most_pieces);
    tiling.piece = ceil_div(ceil_div(demand_.length, most), round_of(tiling)) * round_of(tiling);
    tiling.runs = ceil_div(demand_.length, tiling.piece);
    // A piece that starts off a boundary reaches into one more slot.
    if (demand_.slack > 0 && tiling.slots < slots_within(tiling, tuning::resident_teams))
      ++tiling.slots;
    return {"split", {}, finished(tiling)};
  }

  [[nodiscard]] RowTiling finished(RowTiling tiling) const {
    TeamShape& shape = tiling.shape;
    Index const groups = shape.team_size / (tiling.lanes * tiling.depth);
    shape.league_size =
        ceil_div(tiling.tiles * tiling.runs * demand_.outer, groups) * shape.cluster_size;
    shape.scratch_bytes = tiling.join_bytes + (tiling.slots * slot_bytes() * shape.team_size);
    return tiling;
  }

  DeviceLimits const& device_;
  KernelTraits kernel_;
  Demand demand_;
  Index large_team_;
  Index room_;
};

/// A team is one thread, whose vector instructions stand for the lanes.
Schedule choose_for_host(DeviceLimits const& device, Demand const& demand) {
  RowTiling tiling;
  tiling.slots = unstaged_slots * host_vector;
  if (demand.staged > 0) {
    Index const entries =
        power_below(std::min(usable_scratch(device, demand.budget), tuning::host_scratch) /
                    (Index{demand.entry_bytes} * demand.staged));
    tiling.lanes =
        static_cast<int>(std::min({power_above(demand.width), tuning::host_lanes, entries}));
    // Fewer lanes are worth it if whole rows then fit.
    Index const fitting = power_below(entries / demand.length);
    if (fitting >= host_vector && fitting < tiling.lanes) tiling.lanes = static_cast<int>(fitting);
    tiling.slots = static_cast<int>(entries / tiling.lanes);
    tiling.shape.scratch_bytes = entries * demand.entry_bytes * demand.staged;
  }
  tiling.tiles = ceil_div(demand.width, tiling.lanes);
  Index const bundles = tiling.tiles * demand.outer;
  auto const with_runs = [&](Index piece, Index runs) {
    tiling.piece = piece;
    tiling.runs = runs;
    tiling.shape.league_size = bundles * runs;
    return tiling;
  };
  auto const in_pieces = [&](Index piece) {
    return with_runs(piece, ceil_div(demand.length, piece));
  };

  Index const threads = device.multiprocessors;
  if (demand.segments > 0) {
    Index const piece =
        std::max(ragged_piece(demand, tiling.slots), power_above(demand.length / (8 * threads)));
    Schedule schedule{"ragged", with_runs(piece, demand.segments), {}};
    if (demand.length >= piece) schedule.split = in_pieces(piece);
    return schedule;
  }
  Index const rounds = ceil_div(demand.length, tiling.slots);
  bool const leaves_idle = bundles < 2 * threads && bundles % threads != 0 && rounds >= 2 * threads;
  if (leaves_idle || demand.length > longest_piece) {
    return {
        "split", {}, in_pieces(std::min(ceil_div(rounds, threads) * tiling.slots, longest_piece))};
  }
  return {demand.staged > 0 ? "scratch" : "streamed", with_runs(demand.length, 1), {}};
}

} // namespace

Index usable_scratch(DeviceLimits const& device, Index budget) {
  return std::min(budget, device.scratch_limit() - scratch_padding);
}

Index keep_resident(DeviceLimits const& device, KernelTraits const& kernel, TeamShape& shape) {
  KernelNeeds const needs{shape.team_size, kernel.registers_per_thread, shape.scratch_bytes};
  Index const resident =
      Index{device.multiprocessors} * occupancy(device, needs).teams_per_multiprocessor;
  shape.league_size = std::min(shape.league_size, resident);
  shape.stays_resident = true;
  return resident;
}

bool can_stage(DeviceLimits const& device, Index budget) {
  return usable_scratch(device, budget) >= (device.is_gpu ? least_gpu_scratch : least_host_scratch);
}

Schedule choose(DeviceLimits const& device, KernelTraits const& kernel, Demand const& demand) {
  if (!device.is_gpu) return choose_for_host(device, demand);
  GpuSizer const sizer(device, kernel, demand);
  return demand.segments > 0 ? sizer.ragged() : sizer.dense();
}

Schedule choose_in_registers(Demand const& demand, int entries, int rows) {
  RowTiling tiling;
  tiling.depth = static_cast<int>(power_above(ceil_div(demand.length, entries)));
  tiling.piece = demand.length;
  tiling.shape.team_size = static_cast<int>(tuning::small_team);
  tiling.shape.league_size =
      ceil_div(demand.outer, Index{rows} * (tiling.shape.team_size / tiling.depth));
  return {"registers", tiling, {}};
}

} // namespace sporos::detail::softmax
