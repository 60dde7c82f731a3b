// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The memory and the launch of a sum, and its last steps.

#include <sporos/ad/detail/sum/driver.hpp>

#include <sporos/ad/detail/sweeps.hpp>
#include <sporos/core/backend/converged.hpp>

#include "ad/tuning.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <ostream>
#include <string_view>

namespace sporos {
namespace detail::ad {
namespace {

Index tile_count(Index terms, SumSettings const& settings) {
  return ceil_div(terms * settings.directions, settings.tile);
}

WriteSettings write_settings(DeviceLimits const& device, Index terms, SumSettings const& settings) {
  Index const workers = std::clamp<Index>(tile_count(terms, settings), 1, device.multiprocessors);
  return {.strategy = settings.strategy,
          .fixed_point = settings.reproducible ? FixedPointKind::two_passes : FixedPointKind::none,
          .workers = static_cast<int>(workers),
          .team_size = settings.team_size,
          .own_scratch = settings.scratch};
}

Array rows_of(Context& context, Type type, Index rows, Index columns) {
  Shape const shape{2, {rows, columns}};
  return temporary(context, type, shape, row_major_order(shape));
}

/// A team adds up the partial sums of one total, always in the same order.
struct SumOfPartials {
  static constexpr int most_threads = 1024;
  static constexpr int least_resident = 1;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = true;

  double const* partial;
  Index parts;
  int count;
  int team_size;
  Scalars totals;
  Scalars value; ///< takes the first total too, without its rounding to the type of the others

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    double sum = 0;
    SPOROS_UNROLL_BY_4
    for (Index part = team.rank(); part < parts; part += team_size)
      sum += partial[(part * count) + team.league_rank()];
    sum = warp::sum(sum);
    auto* const of_warps = reinterpret_cast<double*>(team.scratch());
    if (team.rank() % warp::size == 0) of_warps[team.rank() / warp::size] = sum;
    team.barrier();
    if (team.rank() > 0) return;
    for (int other = 1; other * warp::size < team_size; ++other) sum += of_warps[other];
    Index const number = team.league_rank();
    totals.set(number, sum);
    if (number == 0) value.set(0, sum);
  }
};

} // namespace

SumDriver::SumDriver(Context& context, Index terms, SumSettings const& settings)
    : context_(context), settings_(settings),
      destinations_(context, write_settings(context.limits(), terms, settings)), list_{terms} {
  if (terms < 0) fail<ShapeError>(context.function(), "the number of terms is ", terms);
}

void SumDriver::expect(Array const& gradient, WriteDemand demand) {
  demand.term = settings_.real;
  demand.is_by_rows = true;
  demand.is_exclusive = demand.is_exclusive && !runs_over_list(); // which may name a term twice
  destinations_.expect(gradient, demand);
}

RowWriter SumDriver::open(Array const& gradient) {
  return gradient ? destinations_.open(gradient).rows() : RowWriter{};
}

void SumDriver::expect_weights(Array const& gradient) {
  weights_ += gradient.shape.size();
  expect(as_one_row(gradient), {.terms = terms() * gradient.shape.size(), .skips_cache = true});
}

Array SumDriver::leaves(Index rows, int leaves) {
  Array const zeros = rows_of(context_, settings_.real, rows, leaves);
  fill(context_, zeros, -0.0);
  return zeros;
}

GroupSumRoom SumDriver::group_sums(Array const& target, TilePlan const& tiles) {
  Shape shape = target.shape;
  shape.extent[0] = tiles.groups;
  Type const type = target.type == Type::float64 ? target.type : settings_.real;
  group_sums_.push_back({target, tiles, temporary(context_, type, shape, row_major_order(shape))});
  return {group_sums_.back().sums.data, type == Type::float64};
}

TeamShape SumDriver::shape(KernelTraits const& kernel) const {
  DeviceLimits const& device = context_.limits();
  int const team_size = device.is_gpu ? settings_.team_size : 1;
  Index const scratch = destinations_.scratch_bytes();
  Index const teams = resident_teams(device, {team_size, kernel.registers_per_thread, scratch});
  return {std::min(teams, tile_count(terms(), settings_)), team_size, 1, scratch};
}

void SumDriver::clear_words(void* words, Index count) const {
  fill(context_, {words, Type::int32, {1, {count}}, {1}, {}}, 0);
}

int SumDriver::tape_capacity(TapeNeeds const& needs) const {
  if (needs.all == 0) return 0;
  Index const fault = needs.most - LongTape<double>::most_nodes;
  if (fault == static_cast<Index>(LayerFault::shape))
    fail<ShapeError>(context_.function(), "the weights or the biases of sporos::dense do not have ",
                     "the shape that its result and its input need");
  if (fault == static_cast<Index>(LayerFault::species))
    fail<IndexError>(context_.function(), "sporos::dense has no weights or biases for a species");
  if (needs.most >= LongTape<double>::most_nodes / 2)
    fail<LimitError>(context_.function(), "a term has 2^30 or more operations");
  // The few that are longer get the tapes of their whole warp, one after another.
  Index const usual = 2 * ceil_div(needs.all, terms() * settings_.directions);
  return static_cast<int>(
      std::clamp(usual, ceil_div(needs.most, context_.limits().warp_size), needs.most));
}

TapePool SumDriver::tapes(Context& memory, TeamShape& shape, int capacity, Index node_bytes) const {
  if (capacity >= LongTape<double>::most_nodes / std::max(context_.limits().warp_size, 2))
    fail<LimitError>(context_.function(), "tapes of ", capacity, " nodes are too long");
  Index const team_bytes = std::max<Index>(Index{capacity} * shape.team_size * node_bytes, 1);
  if (context_.limits().is_gpu)
    shape.league_size = std::clamp<Index>(tuning::tape_budget / team_bytes, 1, shape.league_size);
  return {memory.take<std::byte>(shape.league_size * team_bytes), capacity};
}

Destination const& SumDriver::exact_totals(int count) {
  if (!totals_) {
    totals_ = rows_of(context_, settings_.total, count, 1);
    fill(context_, totals_, 0);
    destinations_.expect(totals_, {.term = settings_.real});
  }
  return destinations_.open(totals_);
}

Writer SumDriver::totals(TeamShape const& shape, int count) {
  if (count == 0) return {};
  if (settings_.reproducible) return exact_totals(count).writer();
  if (!totals_) totals_ = rows_of(context_, settings_.total, count, 1);
  Index const warps = shape.league_size * ceil_div(shape.team_size, context_.limits().warp_size);
  partial_totals_ = rows_of(context_, Type::float64, warps, count);
  return {.words = partial_totals_.data, .copy_stride = count};
}

void SumDriver::add_all_group_sums() {
  for (auto const& [target, tiles, sums] : group_sums_)
    add_group_sums(context_, target, tiles, sums);
}

void SumDriver::reserve_finish() {
  context_.rehearse([&] { add_all_group_sums(); });
}

Array SumDriver::finish(Array const& value) {
  if (partial_totals_) {
    int const count = static_cast<int>(totals_.shape.extent[0]);
    int const threads = std::min(+SumOfPartials::most_threads, context_.limits().threads_per_team);
    kernel_traits<SumOfPartials>(context_);
    launch_teams(context_, "totals", {count, threads, 1, threads * Index{sizeof(double)}},
                 SumOfPartials{partial_totals_.as<double>(), partial_totals_.shape.extent[0], count,
                               threads, Scalars(totals_), Scalars(value ? value : totals_)});
  }
  destinations_.close();
  add_all_group_sums();
  if (value && settings_.reproducible) deliver(context_, value, totals_, 0, false);
  return totals_;
}

SumReport SumDriver::report(char const* method, TeamShape const& shape, KernelTraits const& kernel,
                            int tape_nodes, bool is_taped) const {
  LaunchReport launch;
  launch.strategy = method;
  launch.league_size = shape.league_size;
  launch.team_size = shape.team_size;
  launch.registers_per_thread = kernel.registers_per_thread;
  launch.scratch_bytes = shape.scratch_bytes;
  return {with_limits(context_.limits(), launch), kernel.local_bytes, tape_nodes,
          is_taped ? terms() : 0};
}

Array as_one_row(Array array) {
  for (int axis = array.shape.axes++; axis > 0; --axis) {
    array.shape.extent[axis] = array.shape.extent[axis - 1];
    array.stride[axis] = array.stride[axis - 1];
  }
  array.shape.extent[0] = 1;
  return array;
}

void deliver(Context const& context, Array const& to, Array const& totals, int first, bool adds) {
  Array from = totals.slice(0, first, 1);
  from.shape = to.shape;
  from.stride = packed_strides(to.shape, row_major_order(to.shape));
  (adds ? add : copy)(context, to, from);
}

bool prefers_forward(KernelTraits const& taped, KernelTraits const& forward, int tape_nodes,
                     int leaves) {
  bool const tape_is_in_memory = taped.local_bytes >= forward.local_bytes + (8 * tape_nodes);
  bool const is_heavier = taped.registers_per_thread > forward.registers_per_thread &&
                          forward.local_bytes <= taped.local_bytes && leaves <= widest_forward;
  return (tape_is_in_memory || is_heavier) && leaves <= tuning::most_forward_leaves;
}

} // namespace detail::ad

std::ostream& operator<<(std::ostream& out, SumReport const& report) {
  using namespace detail::ad::tuning;
  out << static_cast<LaunchReport const&>(report) << "local memory:    " << report.local_bytes
      << " bytes a thread\ntape in memory:  " << report.tape_nodes
      << " nodes for the longest term\n";
  if (report.taped_terms > 0) {
    out << "slow way:        " << report.taped_terms
        << " terms took a tape in memory; write any loops with sporos::sum_over, and any "
           "layers with sporos::dense\n";
  } else if (report.local_bytes >= (std::string_view(report.strategy) == "forward"
                                        ? spilled_tangent_bytes
                                        : spilled_tape_bytes)) {
    out << "slow way:        all terms keep derivatives in local memory; write their loops with "
           "sporos::sum_over or unroll them, and put their branches into sporos::preaccumulate\n";
  }
  return out;
}

} // namespace sporos
