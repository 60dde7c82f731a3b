// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/cluster.hpp>

#include "core/backend/board.hpp"
#include "softmax/job.hpp"
#include "softmax/joins.hpp"
#include "softmax/row_part.hpp"
#include "softmax/tuning.hpp"

#include <Kokkos_Core.hpp>

// Long contiguous rows on a GPU, read once. While teams join their sums they move no memory, so
// this kernel does little else than load, join and store. A row belongs to one team, to a cluster,
// or to resident teams that post their sums in global memory.

namespace sporos::detail::softmax {

template <class T, bool ReadsOutput, bool IsMasked = false>
struct LongRows {
  static constexpr int most_threads = tuning::large_team;
  static constexpr int least_resident = ReadsOutput ? 2 : 4;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  using Part = RowPart<T, ReadsOutput, IsMasked>;
  using Sum = typename Part::Sum;

  SoftmaxJob job;

  /// The start of scratch. A sum for each team of the cluster follows, then one for each warp.
  struct Header {
    Mailbox mailbox;
    Index next_unit;
    Sum row;
  };
  static_assert(sizeof(Header) <= long_row_header_bytes);

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    TeamShape const& shape = job.tiling.shape;
    auto& header = *reinterpret_cast<Header*>(team.scratch());
    int const thread = team.rank();
    if (shape.cluster_size > 1) header.mailbox.open(thread);
    SPOROS_NO_UNROLL
    for (Index unit = team.league_rank(); unit < job.units; unit = header.next_unit) {
      Index const row = job.runs.quotient(unit);
      auto const part = static_cast<int>(unit - (row * job.runs.value()));
      Part own(job, row, part, team.scratch() + job.tiling.join_bytes, thread);
      join(team, own.rule, own.summarise(), row, part);
      bool const draws = shape.stays_resident && thread == 0;
      Index const ticket = draws ? board::draw_ticket(job.tickets) : 0;
      own.write(header.row);
      if (!shape.stays_resident) return;
      if (draws) header.next_unit = board::unit_of(ticket, shape.league_size);
      team.barrier();
    }
  }

  /// Leaves the sums of the whole row in the header.
  template <class Team, class Rule>
  KOKKOS_FORCEINLINE_FUNCTION void join(Team const& team, Rule const& rule, Sum own, Index row,
                                        int part) const {
    TeamShape const& shape = job.tiling.shape;
    auto& header = *reinterpret_cast<Header*>(team.scratch());
    Sum* const of_teams = reinterpret_cast<Sum*>(&header + 1);
    Sum* const of_warps = of_teams + shape.cluster_size;
    int const thread = team.rank();
    auto const parts = static_cast<int>(job.runs.value());
    auto const collect = [&](int count, auto list) {
      own = thread < count ? list(thread) : Sum{};
      SPOROS_NO_UNROLL
      for (int i = thread + warp::size; i < count; i += warp::size)
        merge<ReadsOutput>(job.problem.form, rule, own, list(i));
      merge_warp<ReadsOutput>(job.problem.form, rule, own, thread);
    };

    merge_warp<ReadsOutput>(job.problem.form, rule, own, thread);
    if (thread % warp::size == 0) of_warps[thread / warp::size] = own;
    team.barrier();
    int const left = halve_sums(team, thread, shape.team_size / warp::size, [&](int other) {
      merge<ReadsOutput>(job.problem.form, rule, own, of_warps[other]);
      of_warps[thread] = own;
    });
    if (shape.cluster_size > 1) Mailbox::wait_until_all_are_open();
    if (thread < warp::size) {
      collect(left, [&](int i) { return of_warps[i]; });
      if (shape.cluster_size > 1) {
        if (thread < parts) header.mailbox.send(thread, of_teams + part, own);
        header.mailbox.receive(thread, parts * static_cast<int>(sizeof(Sum)));
        collect(parts, [&](int i) { return of_teams[i]; });
      } else if (shape.stays_resident) {
        Sum* const posted = static_cast<Sum*>(job.partials) + (row * parts);
        if (thread == 0) board::post(posted + part, own);
        collect(parts, [&](int i) { return board::read<Sum>(posted + i, true); });
      }
      if (thread == 0) header.row = own;
    }
    team.barrier();
  }
};

} // namespace sporos::detail::softmax
