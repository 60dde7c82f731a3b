// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/host_round.hpp"
#include "softmax/job.hpp"

#include <cstddef>

// Takes a tile through its rounds on a CPU thread. A `Tile` does the arithmetic. It has
//   Real, Sum                its numbers, and what a piece of a row leaves for the others,
//   absorb, finish_sums      add the loaded round to its sums, and join the places of each row,
//   sum_of, join_partials    give the `Sum` of a column, and take in those of all pieces,
//   emit_sums                if it serves logsumexp,
//   prepare_results, emit    get ready for the results, and write those of the loaded round.

namespace sporos::detail::softmax {

template <class Tile>
void walk_on_host(SoftmaxJob const& job, Piece const& piece, std::byte* scratch) {
  HostRound<typename Tile::Real> round(job, piece, scratch);
  Tile tile(job, piece, round);
  auto const partial = [&](int part) {
    return static_cast<typename Tile::Sum*>(job.partials) + piece.first_partial +
           (part * job.problem.width);
  };
  Index const slots = job.tiling.slots;
  if (job.stage == Phase::write) {
    tile.join_partials(partial);
  } else {
    for (Index first = piece.begin; first < piece.end; first += slots) {
      round.load(first);
      tile.absorb();
    }
    tile.finish_sums();
  }
  if (job.stage == Phase::reduce) {
    for (int c = 0; c < round.columns(); ++c) partial(piece.part)[c] = tile.sum_of(c);
    return;
  }
  if constexpr (requires { tile.emit_sums(); }) {
    if (job.problem.form == Form::logsumexp) {
      if (piece.part == 0 && !piece.is_left_out) tile.emit_sums();
      return;
    }
  }
  tile.prepare_results();
  for (Index first = piece.begin; first < piece.end; first += slots) {
    if (!round.is_the_only_one()) round.load(first);
    tile.emit();
  }
}

} // namespace sporos::detail::softmax
