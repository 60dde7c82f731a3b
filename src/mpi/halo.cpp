// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A halo is a pattern, once each ghost's id is a row in the ranks' blocks. No rank sees all the
// ids: each id has a keeper, to which its owner reports and which the holders of its ghosts ask.

#include <sporos/mpi/detail/erased_call.hpp>

#include "core/messages.hpp"
#include "mpi/pattern.hpp"

#include <algorithm>
#include <numeric>
#include <string>

namespace sporos::detail::mpi {
namespace {

/// Nearby ids share a keeper, which spares messages. The hash spreads any numbering over the ranks.
int keeper_of(Index id, int ranks) {
  std::uint64_t const hash = (static_cast<std::uint64_t>(id) >> 10) * 0x9E3779B97F4A7C15U;
  return static_cast<int>(((hash >> 32) * static_cast<std::uint64_t>(ranks)) >> 32);
}

struct GhostEntry {
  Index id;
  Index number;

  friend auto operator<=>(GhostEntry const&, GhostEntry const&) = default;
};

/// Ids on their way to their keepers. They are numbered from `first`.
struct Delivery {
  std::vector<GhostEntry> sent;
  Neighbours keepers;
  Neighbours senders;
  std::vector<GhostEntry> received;

  Delivery(Agreement& agreement, std::vector<Index> const& ids, Index first) : sent(ids.size()) {
    Communicator const& comm = agreement.comm();
    std::vector<Index> places(comm.size);
    for (Index const id : ids) ++places[keeper_of(id, comm.size)];
    for (int rank = 0; rank < comm.size; ++rank) {
      if (places[rank] > 0) keepers.push_back({rank, places[rank]});
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), Index{0});
    for (Index i = 0; i < std::ssize(ids); ++i)
      sent[places[keeper_of(ids[i], comm.size)]++] = {ids[i], first + i};
    senders = sources_for(agreement, keepers);
    received = trade(agreement, keepers, sent, senders);
  }
};

std::string id_text(Index id, Type type) {
  return is_unsigned(type) ? std::to_string(static_cast<std::uint64_t>(id)) : std::to_string(id);
}

/// The global row of each id that this rank keeps, sorted by id.
std::vector<GhostEntry> directory_of(Context& context, Agreement& agreement,
                                     Array const& owned_ids) {
  std::vector<Index> const starts = block_starts(agreement, owned_ids.shape.extent[0]);
  std::vector<GhostEntry> directory =
      Delivery(agreement, to_host(context, owned_ids), starts[agreement.comm().rank]).received;
  std::sort(directory.begin(), directory.end());
  auto const twice = std::adjacent_find(directory.begin(), directory.end(),
                                        [](GhostEntry a, GhostEntry b) { return a.id == b.id; });
  if (twice == directory.end()) return directory;
  auto const place = [&](Index row) {
    auto const rank = std::upper_bound(starts.begin(), starts.end(), row) - starts.begin() - 1;
    return "position " + std::to_string(row - starts[rank]) + " of rank " + std::to_string(rank);
  };
  fail<IndexError>(context.function(), "id ", id_text(twice->id, owned_ids.type), " of ",
                   owned_ids.name, " is owned twice, at ", place(twice[0].number), " and at ",
                   place(twice[1].number));
}

/// The global row of each ghost.
std::vector<Index> look_up(Context& context, Agreement& agreement,
                           std::vector<GhostEntry> const& directory, Array const& ghost_ids) {
  std::vector<Index> const ids = to_host(context, ghost_ids);
  Delivery const questions(agreement, ids, 0);
  std::vector<Index> answers;
  answers.reserve(questions.received.size());
  for (GhostEntry const& asked : questions.received) {
    auto const found =
        std::lower_bound(directory.begin(), directory.end(), GhostEntry{asked.id, 0});
    answers.push_back(found != directory.end() && found->id == asked.id ? found->number : -1);
  }
  answers = trade(agreement, questions.senders, answers, questions.keepers);

  std::vector<Index> rows(ids.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[questions.sent[i].number] = answers[i];
  auto const lost = std::find(rows.begin(), rows.end(), -1) - rows.begin();
  if (lost == std::ssize(rows)) return rows;
  fail<IndexError>(context.function(), "no rank owns id ", id_text(ids[lost], ghost_ids.type),
                   " at position ", lost, " of ", ghost_ids.name);
}

} // namespace

std::shared_ptr<Pattern const> build_halo(Context& context, Agreement& agreement,
                                          std::shared_ptr<Communicator const> const& comm,
                                          Allocator allocator, Array const& owned_ids,
                                          Array const& ghost_ids) {
  std::vector<Index> const rows =
      look_up(context, agreement, directory_of(context, agreement, owned_ids), ghost_ids);
  return build_pattern(context, agreement, comm, allocator, owned_ids, host_list(rows), 0,
                       Bounds::skip);
}

HaloParts halo_parts(char const* function, Pattern const& pattern, Array const& array) {
  Index const ghosts = pattern.indices().shape.extent[0];
  if (array.shape.extent[0] != pattern.rows + ghosts) {
    fail<ShapeError>(function, "the halo was made for ", pattern.rows, " owned entries and ",
                     ghosts, " ghosts, but ", array.name, " has shape ", array.shape);
  }
  return {array.slice(0, 0, pattern.rows), array.slice(0, pattern.rows, ghosts)};
}

} // namespace sporos::detail::mpi
