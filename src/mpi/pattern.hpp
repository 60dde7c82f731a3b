// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/mpi/detail/erased_call.hpp>

#include "indexing/bind.hpp"
#include "indexing/plan_data.hpp"
#include "mpi/communicator.hpp"

#include <list>
#include <memory>
#include <optional>
#include <vector>

// An update whose row another rank owns is *crossing*. Each distinct such row is a *ghost* here,
// and an *incoming* row at its owner. Local plans lead from one to the next:
//
//     updates --own--> owned rows
//     crossing updates --ghosts--> ghosts --message--> incoming rows --incoming--> owned rows

namespace sporos::detail::mpi {

/// A list of 64-bit integers where kernels can read it.
struct StoredList {
  Buffer storage;
  Array array;
};

/// Pinned host memory, for an MPI that cannot read the device's. It only grows.
struct Staging {
  Buffer out;
  Buffer in;
};

/// What the messages of a split call lie in, until it is finished.
struct TransferMemory {
  Buffer out;
  Buffer in;
  Staging staging;
};

struct Pattern {
  std::shared_ptr<Communicator const> comm;
  std::int64_t number = 0; ///< tells it from other patterns, the same way on all ranks
  Transport transport;
  Allocator allocator = nullptr;

  Index first_row = 0;
  Index rows = 0;
  Index global_rows = 0;

  Neighbours owners; ///< of the ghosts, which are in global order
  Neighbours users;  ///< of the owned rows

  std::shared_ptr<PlanData> own; ///< skips the crossing updates
  std::shared_ptr<PlanData> ghosts;
  std::shared_ptr<PlanData> incoming;
  std::shared_ptr<PlanData> incoming_last; ///< skips a row that a higher rank hits too

  StoredList crossing;      ///< the row-major numbers of those updates, by ghost and then in order
  StoredList incoming_hits; ///< the number of updates behind each incoming row

  /// Made on first use: all the updates, into the owned rows and then the ghosts.
  mutable std::shared_ptr<PlanData> whole;

  /// The first of the crossing updates and of the incoming rows, if the others follow it one by
  /// one. Then no list need be read, and a message may lie in the user's array.
  std::optional<Index> first_crossing;
  std::optional<Index> first_incoming;

  mutable Staging staging;
  mutable std::list<TransferMemory> spare; ///< of split calls that are finished

  [[nodiscard]] Index ghost_count() const { return row_total(owners); }
  [[nodiscard]] Index incoming_count() const { return row_total(users); }
  [[nodiscard]] Index crossing_count() const { return crossing.array.shape.extent[0]; }
  [[nodiscard]] bool is_isolated() const { return owners.empty() && users.empty(); }

  /// Both hold for the usual halo, which then needs neither `own` nor `ghosts`.
  [[nodiscard]] bool all_cross() const { return crossing_count() == indices().shape.size(); }
  [[nodiscard]] bool has_one_update_a_ghost() const { return crossing_count() == ghost_count(); }

  /// The indices of `own`, for their shape and layout.
  [[nodiscard]] Array const& indices() const { return own->selectors.list[0].indices; }
};

/// Throws if `pattern` is null.
Pattern const& require_built(char const* function, Pattern const* pattern);

/// A plan for rows of any shape. It skips the indices outside [origin, origin + rows).
std::shared_ptr<PlanData> local_plan(Context& context, Allocator allocator, Index rows,
                                     Array const& indices, int origin = 0);

/// Describes a list on the host.
Array host_list(std::vector<Index> const& list);

/// The entries of a rank-1 array of integers, wherever it is. It fences.
std::vector<Index> to_host(Context& context, Array const& list);

/// The number of each rank's first row, and then the number of all rows. Collective.
std::vector<Index> block_starts(Agreement& agreement, Index rows);

} // namespace sporos::detail::mpi
