// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Builds a pattern. The device sorts out the updates, and the host sees only those that cross.

#include "mpi/pattern.hpp"

#include <sporos/core/detail/axis_rule.hpp>
#include <sporos/indexing/plan.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/bounds_check.hpp"
#include "mpi/rows.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sporos::detail::mpi {
namespace {

Array list_at(void const* data, Index count, bool on_host) {
  return {const_cast<void*>(data), Type::int64, {2, {count, 1}}, {1, 1}, {}, on_host};
}

StoredList stored(Context const& context, Allocator allocator, std::vector<Index> const& list) {
  std::size_t const bytes = list.size() * sizeof(Index);
  Buffer const storage =
      bytes > 0 ? allocator(context, "sporos::mpi::Plan::list", bytes) : Buffer{};
  if (bytes > 0) context.upload(storage.memory.get(), list.data(), bytes);
  return {storage, list_at(storage.memory.get(), std::ssize(list), false)};
}

std::optional<Index> first_of_run(std::vector<Index> const& list) {
  auto const has_gap = [](Index a, Index b) { return b != a + 1; };
  if (list.empty() || std::ranges::adjacent_find(list, has_gap) != list.end()) return {};
  return list[0];
}

/// Each update's row, counted from this rank's first. A skipped one has the row before rank 0's.
Array relative_rows(Context& context, Array const& indices, AxisRule rule, Index first_row) {
  Array const rows = temporary_like(context, Type::int64, indices);
  auto* const row = rows.as<Index>();
  Scalars const index(indices);
  for_each_element(
      context, "relative_rows",
      KOKKOS_LAMBDA(Offsets<2> at) { row[at[0]] = rule(index.integer(at[1])) - first_row; }, rows,
      indices);
  return rows;
}

struct Crossing {
  Index global_row;
  Index number;

  friend bool operator<(Crossing const& a, Crossing const& b) {
    return std::pair(a.global_row, a.number) < std::pair(b.global_row, b.number);
  }
};

/// Says where the updates go, in row-major order.
struct GlobalRows {
  Grid<1> grid;
  Index const* relative;
  Index first_row;
  Index rows;

  /// -1 unless the update crosses.
  KOKKOS_FUNCTION Index operator()(Index update) const {
    Index const row = relative[grid(update)[0]];
    return row >= 0 && row < rows ? -1 : row + first_row;
  }
};

std::vector<Crossing> find_crossing(Context& context, Pattern const& pattern,
                                    Array const& relative) {
  Index const updates = relative.shape.size();
  if (updates == 0) return {};
  GlobalRows const remote{{relative.shape, row_major_order(relative.shape), {relative.stride}},
                          relative.as<Index>(),
                          pattern.first_row,
                          pattern.rows};
  Index const count = reduce<Kokkos::Sum>(
      context, "count_crossing", updates,
      KOKKOS_LAMBDA(Index i, Index & sum) { sum += remote(i) >= 0 ? 1 : 0; });
  if (count == 0) return {};

  Context::Scope const scope(context);
  auto* const listed = context.take<Crossing>(count);
  scan(
      context, "list_crossing", updates, KOKKOS_LAMBDA(Index i, Index & before, bool is_final) {
        Index const row = remote(i);
        if (row < 0) return;
        if (is_final) listed[before] = {row, i};
        ++before;
      });
  std::vector<Crossing> on_host(count);
  context.download(on_host.data(), listed, count * sizeof(Crossing));
  return on_host;
}

/// What a rank tells an owner about one of its ghosts.
struct Request {
  Index row; ///< within the owner's block
  Index hits;
};

/// Finds the ghosts and their owners, and returns a request for each ghost.
std::vector<Request> plan_ghosts(Context& context, Pattern& pattern, std::vector<Crossing> crossing,
                                 std::vector<Index> const& starts) {
  std::sort(crossing.begin(), crossing.end());
  std::vector<Request> requests;
  std::vector<Index> numbers;
  std::vector<Index> ghosts;
  int owner = 0;
  Index previous = -1;
  for (auto const& [row, number] : crossing) {
    if (row != std::exchange(previous, row)) {
      while (row >= starts[owner + 1]) ++owner;
      if (pattern.owners.empty() || pattern.owners.back().rank != owner)
        pattern.owners.push_back({owner, 0});
      ++pattern.owners.back().rows;
      requests.push_back({row - starts[owner], 0});
    }
    ++requests.back().hits;
    numbers.push_back(number);
    ghosts.push_back(std::ssize(requests) - 1);
  }
  pattern.crossing = stored(context, pattern.allocator, numbers);
  pattern.first_crossing = first_of_run(numbers);
  pattern.ghosts = local_plan(context, pattern.allocator, std::ssize(requests), host_list(ghosts));
  return requests;
}

/// `rows`, with -1 for each whose last update is another rank's than its sender's.
std::vector<Index> last_only(Context& context, Pattern const& pattern, std::vector<Index> rows) {
  if (rows.empty()) return rows;
  Context::Scope const scope(context);
  std::vector<Index> senders;
  for (auto const& [rank, count] : pattern.users) senders.insert(senders.end(), count, rank);
  Array const listed = in_reach(context, host_list(senders));
  Array const highest = rows_like(context, Type::int32, listed, pattern.rows);
  fill(context, highest, -1);
  join_through(context, *pattern.own, highest, describe<void>(pattern.comm->rank), Operation::max);
  join_through(context, *pattern.incoming, highest, listed, Operation::max);
  gather_through(context, *pattern.incoming, listed, highest, Flow::writes);
  std::vector<Index> const last = to_host(context, listed);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (last[i] != senders[i]) rows[i] = -1;
  }
  return rows;
}

void plan_incoming(Context& context, Pattern& pattern, std::vector<Request> const& requests) {
  std::vector<Index> rows;
  std::vector<Index> hits;
  for (Request const& request : requests) {
    rows.push_back(request.row);
    hits.push_back(request.hits);
  }
  pattern.incoming_hits = stored(context, pattern.allocator, hits);
  pattern.first_incoming = first_of_run(rows);
  pattern.incoming = local_plan(context, pattern.allocator, pattern.rows, host_list(rows));
  pattern.incoming_last = local_plan(context, pattern.allocator, pattern.rows,
                                     host_list(last_only(context, pattern, rows)));
}

} // namespace

std::shared_ptr<PlanData> local_plan(Context& context, Allocator allocator, Index rows,
                                     Array const& indices, int origin) {
  Context::Scope const scope(context);
  std::shared_ptr<PlanData> plan;
  build_plan(context, plan, allocator, list_at(nullptr, rows, false), selection_of(indices, origin),
             Bounds::skip);
  return plan;
}

Array host_list(std::vector<Index> const& list) {
  return list_at(list.data(), std::ssize(list), true);
}

std::vector<Index> to_host(Context& context, Array const& list) {
  std::vector<Index> entries(list.shape.extent[0]);
  if (entries.empty()) return entries;
  Context::Scope const scope(context);
  context.download(entries.data(), converted(context, Type::int64, in_reach(context, list)).data,
                   entries.size() * sizeof(Index));
  return entries;
}

std::vector<Index> block_starts(Agreement& agreement, Index rows) {
  Communicator const& comm = agreement.comm();
  std::vector<Index> starts(comm.size + 1);
  agreement.checkpoint();
  MPI_Allgather(&rows, 1, MPI_INT64_T, starts.data() + 1, 1, MPI_INT64_T, comm.handle);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

std::shared_ptr<Pattern const> build_pattern(Context& context, Agreement& agreement,
                                             std::shared_ptr<Communicator const> const& comm,
                                             Allocator allocator, Array const& owned,
                                             Array const& indices, int origin, Bounds bounds) {
  char const* const function = context.function();
  auto const built = std::make_shared<Pattern>();
  Pattern& pattern = *built;
  pattern.comm = comm;
  pattern.transport = chosen_transport(function);
  pattern.allocator = allocator;
  pattern.rows = owned.shape.extent[0];
  std::vector<Index> const starts = block_starts(agreement, pattern.rows);
  pattern.first_row = starts[comm->rank];
  pattern.global_rows = starts.back();

  std::vector<Request> requests;
  {
    Context::Scope const scope(context);
    Array global = owned;
    global.shape.extent[0] = pattern.global_rows;
    Array const reachable = in_reach(context, indices);
    bind(function, global, selection_of(reachable, origin), bounds);
    check_indices(context, global, selection_of(reachable, origin), bounds);

    Array const relative = relative_rows(
        context, reachable, {pattern.global_rows, origin, bounds, indices.type}, pattern.first_row);
    pattern.own = local_plan(context, allocator, pattern.rows, relative);
    requests = plan_ghosts(context, pattern, find_crossing(context, pattern, relative), starts);
  }

  pattern.users = sources_for(agreement, pattern.owners);
  requests = trade(agreement, pattern.owners, requests, pattern.users);
  pattern.number = next_plan_number(agreement);
  plan_incoming(context, pattern, requests);
  agreement.reach();
  return built;
}

Pattern const& require_built(char const* function, Pattern const* pattern) {
  if (pattern != nullptr) return *pattern;
  fail<Error>(function, "the plan or halo was never built; mpi::make_plan or make_halo builds one");
}

std::shared_ptr<Communicator const> const& communicator_of(char const* function,
                                                           Pattern const* pattern) {
  return require_built(function, pattern).comm;
}

Sizes sizes_of(Pattern const* pattern) {
  if (pattern == nullptr) return {};
  std::size_t bytes = pattern->crossing.storage.bytes + pattern->incoming_hits.storage.bytes +
                      pattern->staging.out.bytes + pattern->staging.in.bytes +
                      ((pattern->owners.size() + pattern->users.size()) * sizeof(Neighbour));
  for (auto const& plan :
       {pattern->own, pattern->ghosts, pattern->incoming, pattern->incoming_last, pattern->whole}) {
    if (plan) bytes += plan_bytes(*plan);
  }
  for (auto const& [out, in, staging] : pattern->spare)
    bytes += out.bytes + in.bytes + staging.out.bytes + staging.in.bytes;
  return {pattern->first_row, pattern->global_rows, bytes};
}

} // namespace sporos::detail::mpi
