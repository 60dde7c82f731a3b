// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/job.hpp"
#include "softmax/stretch.hpp"
#include "softmax/tuning.hpp"

#include <Kokkos_Core.hpp>

// Short rows or segments that follow each other in memory, on a GPU. A team holds a stretch of
// whole ones in scratch, so the traffic is that of a plain copy whatever their lengths.

namespace sporos::detail::softmax {

/// `Held` is a `Stretch`, or one of its kinds with a mask or weights.
template <class Held>
struct Packed {
  static constexpr int most_threads = tuning::large_team;
  static constexpr int least_resident = Held::least_resident;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;
  using Sum = typename Held::Sum;

  SoftmaxJob job;

  /// `count` rows or segments from number `first` on.
  struct Share {
    Index first;
    int count;
    StretchSpan span;
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    RowProblem const& problem = job.problem;
    RaggedRows const& ragged = problem.ragged;
    Held held(job, team.scratch(), team.rank());
    Share share{};
    Index long_size = 0;
    if (ragged.edges == nullptr) {
      share.first = team.league_rank() * job.tiling.stretch;
      share.count = static_cast<int>(
          Kokkos::min<Index>(job.tiling.stretch, problem.outer.size - share.first));
      share.span = {share.first, share.count, 0, static_cast<int>(problem.length)};
    } else {
      Index const bundle = job.runs.quotient(team.league_rank());
      Index const* const firsts =
          ragged.firsts + (team.league_rank() - (bundle * job.runs.value()));
      Index const first = firsts[0];
      Index const last = firsts[1] - 1;
      if (last < first) return;
      Index const begin = ragged.edges[first];
      Index const last_begin = ragged.edges[last];
      Index const end = ragged.edges[last + 1];
      // Only the last segment can be too long. The bounds are for offsets that were not checked.
      Index const room = job.tiling.room;
      bool const fits = end - begin <= room;
      Index const size =
          Kokkos::min(Kokkos::max<Index>((fits ? end : last_begin) - begin, 0), room);
      share = {first,
               static_cast<int>(Kokkos::min(last - first + (fits ? 1 : 0), room)),
               {bundle, 1, begin, static_cast<int>(size)}};
      if (!fits && end - last_begin < job.tiling.piece) long_size = end - last_begin;
    }
    run_short(team, held, share);
    if (long_size > 0) {
      Index const segment = share.first + share.count;
      run_long(team, held, share.span.outer, ragged.edges[segment],
               Kokkos::min(long_size, problem.length - ragged.edges[segment]),
               is_left_out(segment));
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_left_out(Index segment) const {
    return segment == 0 || segment + 1 == job.problem.ragged.count;
  }

  /// Each column of each row takes a group of lanes.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run_short(Team const& team, Held& held,
                                             Share const& share) const {
    Index const* const edges = job.problem.ragged.edges;
    auto const width = static_cast<unsigned>(job.problem.width);
    int const depth = job.tiling.depth;
    int const level = team.rank() & (depth - 1);
    int const groups = job.tiling.shape.team_size >> job.depth_bits;
    int const spread = (team.rank() >> job.depth_bits) * job.tiling.row_step;
    int const group = (spread & (groups - 1)) + (spread >> job.group_bits);
    int const items = share.count * static_cast<int>(width);
    // A product with this is cheaper than a division, and exact for the few items of a stretch.
    float const per_column = HardwareExp::reciprocal(static_cast<float>(width));
    Beside const& beside = job.tiling.beside;

    held.load(share.span);
    wait_for_copies();
    team.barrier();
    SPOROS_NO_UNROLL
    for (int item = group; item - group < items; item += groups) {
      auto const row = static_cast<int>((static_cast<float>(item) + 0.5F) * per_column);
      int size = item < items ? static_cast<int>(job.problem.length) : 0;
      int begin = row * size;
      int beside_begin = row * beside.outer;
      if (edges != nullptr && item < items) {
        auto const place = [&](int i) {
          auto const offset = static_cast<unsigned>(edges[share.first + i] - share.span.begin);
          return static_cast<int>(Kokkos::min(offset, static_cast<unsigned>(share.span.entries)));
        };
        begin = place(row);
        size = place(row + 1) - begin;
        beside_begin = begin * beside.along;
      }
      int const column = item - (row * static_cast<int>(width));
      RowWalk const walk{
          column + ((begin + level) * static_cast<int>(width)),
          (size - level + depth - 1) >> job.depth_bits, depth * static_cast<int>(width),
          beside_begin + (level * beside.along) + (column * beside.across), depth * beside.along};
      held.select(walk, edges != nullptr && is_left_out(share.first + row));
      held.rewrite(walk, held.summarise(walk, depth));
    }
    team.barrier();
    held.store();
  }

  /// The whole team goes twice through a segment that does not fit, a stretch at a time.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run_long(Team const& team, Held& held, Index bundle, Index begin,
                                            Index size, bool is_hidden) const {
    int const thread = team.rank();
    int const width = static_cast<int>(job.problem.width);
    int const step = job.tiling.shape.team_size / width * width;
    Beside const& beside = job.tiling.beside;
    Sum row;
    SPOROS_NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) {
      SPOROS_NO_UNROLL
      for (Index done = 0; done < size; done += job.tiling.room) {
        auto const entries = static_cast<int>(Kokkos::min(size - done, job.tiling.room));
        RowWalk const walk{thread,
                           thread < step ? ((entries * width) - thread + step - 1) / step : 0, step,
                           (thread / width * beside.along) + (thread % width * beside.across),
                           step / width * beside.along};
        team.barrier();
        held.load({bundle, 1, begin + done, entries});
        wait_for_copies();
        team.barrier();
        held.select(walk, is_hidden);
        if (pass == 0) {
          held.merge(row, held.summarise(walk, 1));
        } else {
          held.rewrite(walk, row);
          team.barrier();
          held.store();
        }
      }
      if (pass == 0) row = join_columns(team, held, row, step);
    }
  }

  /// Joins the sums of the first `count` threads, of which those `width` apart share a column.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Sum join_columns(Team const& team, Held const& held, Sum own,
                                               int count) const {
    auto* const sums = reinterpret_cast<Sum*>(team.scratch());
    int const thread = team.rank();
    int const width = static_cast<int>(job.problem.width);
    SPOROS_NO_UNROLL
    for (int apart = width; apart < count; apart *= 2) {
      team.barrier();
      sums[thread] = own;
      team.barrier();
      if (thread + apart < count) held.merge(own, sums[thread + apart]);
    }
    team.barrier();
    sums[thread] = own;
    team.barrier();
    return sums[thread % width];
  }
};

} // namespace sporos::detail::softmax
