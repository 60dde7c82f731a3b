// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mpi/communicator.hpp"

#include "core/messages.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <string_view>

namespace sporos::detail::mpi {
namespace {

using SharedCopy = std::shared_ptr<Communicator const>;

/// The attribute by which a user's communicator holds its copy, until the user frees it. A
/// duplicate that the user makes does not inherit it.
int copy_key() {
  static int const key = [] {
    auto const release = [](MPI_Comm /*comm*/, int /*key*/, void* copy, void* /*extra*/) -> int {
      delete static_cast<SharedCopy*>(copy);
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &made, nullptr);
    return made;
  }();
  return key;
}

/// Whether threads may be in several calls at once, which one communicator could not keep apart.
bool calls_may_overlap(Communicator const& comm) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  MPI_Allreduce(MPI_IN_PLACE, &level, 1, MPI_INT, MPI_MAX, comm.handle);
  return level == MPI_THREAD_MULTIPLE;
}

} // namespace

bool has_ended() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

Transport& default_transport() {
  static Transport transport;
  return transport;
}

Transport chosen_transport(char const* function) {
  char const* const text = std::getenv("SPOROS_MPI_BUFFERS");
  std::string_view const asked = text != nullptr ? text : "";
  Transport transport = default_transport();
  if (asked.empty()) return transport;
  if (asked != "direct" && asked != "staged")
    fail<Error>(function, "SPOROS_MPI_BUFFERS is \"", asked, "\", but must be direct or staged");
  transport.buffers = asked == "direct" ? Buffers::direct : Buffers::staged;
  return transport;
}

Communicator::Communicator(char const* function, MPI_Comm original) {
  if (int const code = MPI_Comm_dup(original, &handle); code != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    fail<Error>(function, "MPI_Comm_dup failed: ", text.data());
  }
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_ARE_FATAL); // so no result needs checking
  MPI_Comm_rank(handle, &rank);
  MPI_Comm_size(handle, &size);
}

Communicator::~Communicator() {
  if (!has_ended()) MPI_Comm_free(&handle);
}

std::shared_ptr<Communicator const> duplicate(char const* function, MPI_Comm comm) {
  int answer = 0;
  MPI_Initialized(&answer);
  if (answer == 0 || has_ended())
    fail<Error>(function, "it must be called between MPI_Init and MPI_Finalize");
  if (comm == MPI_COMM_NULL) fail<Error>(function, "the communicator is MPI_COMM_NULL");
  MPI_Comm_test_inter(comm, &answer);
  if (answer != 0) fail<Error>(function, "the communicator is an intercommunicator");

  SharedCopy* kept = nullptr;
  MPI_Comm_get_attr(comm, copy_key(), static_cast<void*>(&kept), &answer);
  if (answer != 0) return *kept;
  auto copy = std::make_shared<Communicator const>(function, comm);
  if (!calls_may_overlap(*copy)) MPI_Comm_set_attr(comm, copy_key(), new SharedCopy(copy));
  return copy;
}

std::int64_t next_plan_number(Agreement& agreement) {
  static std::mutex mutex;
  static std::int64_t highest = 0; // of this process, on any communicator
  agreement.checkpoint();
  std::unique_lock lock(mutex);
  std::int64_t number = ++highest;
  lock.unlock(); // other ranks' threads may come in another order
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT64_T, MPI_MAX, agreement.comm().handle);
  lock.lock();
  highest = std::max(highest, number);
  return number;
}

Index row_total(Neighbours const& neighbours) {
  Index total = 0;
  for (Neighbour const& neighbour : neighbours) total += neighbour.rows;
  return total;
}

Neighbours sources_for(Agreement& agreement, Neighbours const& destinations) {
  Communicator const& comm = agreement.comm();
  std::vector<std::int64_t> rows(comm.size);
  for (Neighbour const& destination : destinations) rows[destination.rank] = destination.rows;
  std::vector<std::int64_t> coming(comm.size);
  agreement.checkpoint();
  MPI_Alltoall(rows.data(), 1, MPI_INT64_T, coming.data(), 1, MPI_INT64_T, comm.handle);
  Neighbours sources;
  for (int rank = 0; rank < comm.size; ++rank) {
    if (coming[rank] > 0) sources.push_back({rank, coming[rank]});
  }
  return sources;
}

/// Messages between two ranks keep their order, so one tag serves all pieces and all calls of a
/// plan.
template <class Post>
void Messages::for_each_piece(Neighbours const& neighbours, Index row_bytes, Post const& post) {
  Index offset = 0;
  for (auto const& [rank, rows] : neighbours) {
    for (Index const end = offset + (rows * row_bytes); offset < end;) {
      Index const bytes = std::min(end - offset, piece_bytes_);
      post(offset, static_cast<int>(bytes), rank, &requests_.emplace_back());
      offset += bytes;
    }
  }
}

void Messages::reserve(Neighbours const& neighbours, Index row_bytes) {
  std::size_t pieces = requests_.capacity();
  for (Neighbour const& neighbour : neighbours)
    pieces += static_cast<std::size_t>(ceil_div(neighbour.rows * row_bytes, piece_bytes_));
  requests_.reserve(pieces);
}

void Messages::receive(Neighbours const& sources, void* rows, Index row_bytes) {
  for_each_piece(sources, row_bytes, [&](Index offset, int bytes, int rank, MPI_Request* request) {
    MPI_Irecv(static_cast<std::byte*>(rows) + offset, bytes, MPI_BYTE, rank, tag_, comm_.handle,
              request);
  });
}

void Messages::send(Neighbours const& destinations, void const* rows, Index row_bytes) {
  for_each_piece(destinations, row_bytes,
                 [&](Index offset, int bytes, int rank, MPI_Request* request) {
                   MPI_Isend(static_cast<std::byte const*>(rows) + offset, bytes, MPI_BYTE, rank,
                             tag_, comm_.handle, request);
                 });
}

void Messages::wait() {
  if (requests_.empty()) return;
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

} // namespace sporos::detail::mpi
