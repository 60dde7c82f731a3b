// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/cluster.hpp>
#include <sporos/core/backend/warp.hpp>

#include "core/backend/board.hpp"
#include "softmax/job.hpp"
#include "softmax/joins.hpp"
#include "softmax/tuning.hpp"

#include <Kokkos_Core.hpp>

#include <cstddef>

// A group of threads reduces its tile, joins the sums in a fixed order, and writes the results,
// beginning with the round that it still holds. A `Worker` does one thread's share. It has
//   columns, summaries      the rows that it works on, and the `Sum`s that it keeps for them,
//   rule, is_of_inputs(i)   the arithmetic, and whether sum i is one of exponentials,
//   joins_in_pairs          whether its sums are not plain ones, and only `join_pair` joins them,
//   join_lanes              if it has a faster way than that to join those of a warp,
//   count                   its slots,
//   load, await             start and finish bringing in a round of slots,
//   absorb, emit            add the round to the sums, and write its results,
//   emit_sums               for logsumexp.

namespace sporos::detail::softmax {

/// One thread's place in its group, and the ways in which the group's sums come together.
template <class Worker>
class Joiner {
public:
  using Real = typename Worker::Real;
  using Sum = typename Worker::Sum;
  static constexpr int count = Worker::summaries;

  KOKKOS_FORCEINLINE_FUNCTION Joiner(SoftmaxJob const& job, Worker const& worker, int thread)
      : job_(job), worker_(worker), thread_(thread), lanes_(job.tiling.lanes),
        span_(lanes_ > warp::size ? lanes_ : warp::size) {}

  /// Joins `list(first)`, `list(first + step)` and so on, each a thread's sums.
  template <class List>
  KOKKOS_FORCEINLINE_FUNCTION void collect(Sum (&sums)[count], int first, int step, int size,
                                           List const& list) const {
    SPOROS_UNROLL
    for (Sum& sum : sums) sum = {};
    if (first >= size) return;
    auto const& head = list(first);
    SPOROS_UNROLL
    for (int i = 0; i < count; ++i) sums[i] = head[i];
    SPOROS_NO_UNROLL
    for (int item = first + step; item < size; item += step) {
      auto const& next = list(item);
      join_pair(sums, [&](int i) { return next[i]; });
    }
  }

  /// Afterwards each thread of the group, or of the cluster, has the same sums.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void join(Team const& team, Sum (&sums)[count]) const {
    int const group = lanes_ << job_.depth_bits;
    int const in_span = (thread_ & (span_ - 1)) >> job_.lane_bits;
    int const span_depth = span_ >> job_.lane_bits;
    int const entry = lanes_ * count;
    int const ranks = job_.tiling.shape.cluster_size;
    auto* const mailbox = reinterpret_cast<Mailbox*>(team.scratch());
    Sum* const for_cluster =
        reinterpret_cast<Sum*>(mailbox + 1) + ((thread_ & (lanes_ - 1)) * count);
    Sum* const for_team = for_cluster + (ranks * entry);

    within_warp(sums, group);
    if (group <= span_) return;
    if (in_span == 0) publish(for_team + (thread_ / span_ * entry), sums);
    team.barrier();
    Sum* const own = for_team + ((thread_ & -group) / span_ * entry);
    int const place = (thread_ & (group - 1)) >> job_.lane_bits;
    int const left = halve_sums(team, place, group / span_, [&](int other) {
      join_pair(sums, [&](int i) { return own[(other * entry) + i]; });
      publish(own + (place * entry), sums);
    });
    collect(sums, in_span, span_depth, left, [&](int i) { return own + (i * entry); });
    within_warp(sums, group);
    if (job_.cluster_bits == 0) return;

    Mailbox::wait_until_all_are_open();
    Sum* const own_entry =
        for_cluster + ((static_cast<int>(team.league_rank()) & (ranks - 1)) * entry);
    SPOROS_NO_UNROLL
    for (int rank = thread_ >> job_.lane_bits; rank < ranks; rank += job_.tiling.depth) {
      SPOROS_UNROLL
      for (int i = 0; i < count; ++i) mailbox->send(rank, own_entry + i, sums[i]);
    }
    mailbox->receive(thread_, ranks * entry * static_cast<int>(sizeof(Sum)));
    collect(sums, in_span, span_depth, ranks,
            [&](int rank) { return for_cluster + (rank * entry); });
    within_warp(sums, group);
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static void publish(Sum* to, Sum const (&sums)[count]) {
    SPOROS_UNROLL
    for (int i = 0; i < count; ++i) to[i] = sums[i];
  }

  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION void join_pair(Sum (&sums)[count], Other const& other) const {
    if constexpr (Worker::joins_in_pairs) {
      Sum others[count];
      SPOROS_UNROLL
      for (int i = 0; i < count; ++i) others[i] = other(i);
      worker_.join_pair(sums, others);
    } else {
      SPOROS_UNROLL
      for (int i = 0; i < count; ++i) {
        Sum part = other(i);
        Real const max = Kokkos::fmax(sums[i].max, part.max);
        restate(i, sums[i], max);
        restate(i, part, max);
        sums[i].sum += part.sum;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void restate(int i, Sum& sum, Real max) const {
    if (Worker::is_of_inputs(i)) worker_.rule.raise(sum, max);
    sum.max = max;
  }

  KOKKOS_FORCEINLINE_FUNCTION void within_warp(Sum (&sums)[count], int group) const {
    int const width = group < warp::size ? group : warp::size;
    if (lanes_ >= width) return;
    if constexpr (requires { &Worker::join_lanes; }) {
      worker_.join_lanes(sums, thread_, lanes_, width);
    } else if constexpr (Worker::joins_in_pairs) {
      SPOROS_NO_UNROLL
      for (int apart = lanes_; apart < width; apart *= 2)
        join_pair(sums, [&](int i) { return warp::read_lane(sums[i], thread_ ^ apart); });
    } else {
      restate_and_add_lanes(sums, width);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void restate_and_add_lanes(Sum (&sums)[count], int width) const {
    Real max[count];
    SPOROS_UNROLL
    for (int i = 0; i < count; ++i) max[i] = sums[i].max;
    for (int apart = lanes_; apart < width; apart *= 2) {
      SPOROS_UNROLL
      for (Real& own : max) own = Kokkos::fmax(own, warp::read_lane(own, thread_ ^ apart));
    }
    SPOROS_UNROLL
    for (int i = 0; i < count; ++i) restate(i, sums[i], max[i]);
    for (int apart = lanes_; apart < width; apart *= 2) {
      SPOROS_UNROLL
      for (Sum& own : sums) own.sum += warp::read_lane(own.sum, thread_ ^ apart);
    }
  }

  SoftmaxJob const& job_;
  Worker const& worker_;
  int thread_;
  int lanes_;
  int span_; ///< threads that share one entry in scratch
};

template <class Worker>
struct TileKernel {
  static constexpr int most_threads = tuning::large_team;
  static constexpr int least_resident = Worker::least_resident;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = Worker::on_host;
  using Sum = typename Worker::Sum;

  SoftmaxJob job;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    int const group_bits = job.lane_bits + job.depth_bits;
    Index unit =
        ((team.league_rank() >> job.cluster_bits) * (job.tiling.shape.team_size >> group_bits)) +
        (team.rank() >> group_bits);
    SPOROS_NO_UNROLL
    do {
      run(team, unit);
      if (job.stage != Phase::shared) return;
      team.barrier();
      unit = next_unit(team);
    } while (unit < job.units);
  }

  /// It lies where a cluster would have its mailbox.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static Index& next_unit(Team const& team) {
    return *reinterpret_cast<Index*>(team.scratch());
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(Team const& team, Index unit) const {
    RowTiling const& tiling = job.tiling;
    int const thread = team.rank();
    int const level = (thread >> job.lane_bits) & (tiling.depth - 1);
    Piece const piece = job.locate(
        unit, tiling.lanes * Worker::columns, (thread & (tiling.lanes - 1)) * Worker::columns,
        static_cast<int>(team.league_rank()) & (tiling.shape.cluster_size - 1));
    // In these stages a group is a team, or at least a warp that meets no barrier.
    if (job.stage != Phase::whole && !piece.exists) return;
    bool const only_sums = job.problem.form == Form::logsumexp;
    if (job.stage == Phase::write && only_sums && piece.part > 0) return;

    if (job.cluster_bits > 0) reinterpret_cast<Mailbox*>(team.scratch())->open(thread);
    Worker worker(job, piece, level, team.scratch() + tiling.join_bytes, thread);
    Sum sums[Worker::summaries];
    bool const has_sums = job.stage == Phase::write;
    if (has_sums && !only_sums) worker.load(0, Kokkos::min(tiling.slots, worker.count()), true);
    int const held = has_sums ? 0 : reduce(worker, sums);
    join_pieces(team, worker, piece, level, sums);
    if (job.stage == Phase::reduce) return;

    bool const draws = job.stage == Phase::shared && thread == 0;
    Index const ticket = draws ? board::draw_ticket(job.tickets) : 0;
    if (only_sums) {
      bool const speaks = level == 0 && job.has_rows(piece);
      if (speaks && piece.part == 0 && !piece.is_left_out) worker.emit_sums(sums);
    } else {
      write(team, worker, held, sums);
    }
    if (draws) next_unit(team) = board::unit_of(ticket, tiling.shape.league_size);
  }

  /// Joins the group's sums, posts them if rows have several pieces, and joins those of all pieces,
  /// as far as the stage does each. The loop keeps the code to one join.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void join_pieces(Team const& team, Worker const& worker,
                                               Piece const& piece, int level,
                                               Sum (&sums)[Worker::summaries]) const {
    Joiner<Worker> const joiner(job, worker, team.rank());
    constexpr int per_column = Worker::summaries / Worker::columns;
    auto const partial = [&](int part) {
      return static_cast<Sum*>(job.partials) +
             ((piece.first_partial + (part * job.problem.width)) * per_column);
    };
    auto const posted = [&](int part) {
      return board::read<Kokkos::Array<Sum, Worker::summaries>>(partial(part),
                                                                job.stage == Phase::shared);
    };
    SPOROS_NO_UNROLL
    for (bool collects = job.stage == Phase::write;; collects = true) {
      if (collects)
        joiner.collect(sums, level, job.tiling.depth, job.has_rows(piece) ? piece.parts : 0,
                       posted);
      joiner.join(team, sums);
      if (collects || job.stage == Phase::whole) return;
      if (level == 0 && job.has_rows(piece)) board::post(partial(piece.part), sums);
      if (job.stage == Phase::reduce) return;
      team.barrier();
    }
  }

  /// Returns the first slot of the last round, which stays loaded.
  KOKKOS_FORCEINLINE_FUNCTION int reduce(Worker& worker, Sum (&sums)[Worker::summaries]) const {
    int const slots = job.tiling.slots;
    for (int round = 0;; round += slots) {
      int const size = Kokkos::min(slots, worker.count() - round);
      bool const is_last = round + size == worker.count();
      worker.load(round, size, is_last && job.stage != Phase::reduce);
      worker.await(round, size);
      worker.absorb(round, size, sums);
      if (is_last) return round;
    }
  }

  /// Goes back from the last round, or if the sums come from another launch, on from the first.
  /// Warps that lie side by side then keep in step, so that the halves of a sector which two of
  /// them write meet in the cache. An unaligned first-axis then takes 0.75 ms on an H100, not 0.87.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write(Team const& team, Worker& worker, int held,
                                         Sum const (&sums)[Worker::summaries]) const {
    RowTiling const& tiling = job.tiling;
    bool const goes_on = job.stage == Phase::write;
    bool const keeps_step = goes_on && tiling.lanes > warp::size &&
                            tiling.lanes * tiling.depth == tiling.shape.team_size &&
                            job.problem.ragged.edges == nullptr;
    int const end = keeps_step ? static_cast<int>(tiling.piece >> job.depth_bits) : worker.count();
    for (int round = held; round >= 0 && round < end;
         round += goes_on ? tiling.slots : -tiling.slots) {
      int const size = Kokkos::clamp(worker.count() - round, 0, tiling.slots);
      if (round != held) worker.load(round, size, true);
      if (round != held || goes_on) worker.await(round, size);
      if (keeps_step) team.barrier();
      worker.emit(round, size, sums);
    }
  }
};

} // namespace sporos::detail::softmax
