// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mpi/communicator.hpp"

#include "core/messages.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace sporos::detail::ranks {
namespace {

bool has_ended() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

Buffers buffers_asked_for(char const* function, Buffers otherwise) {
  char const* const text = std::getenv("SPOROS_MPI_BUFFERS");
  std::string_view const asked = text != nullptr ? text : "";
  if (asked.empty()) return otherwise;
  if (asked == "direct") return Buffers::direct;
  if (asked == "staged") return Buffers::staged;
  fail<Error>(function, "SPOROS_MPI_BUFFERS is \"", asked, "\", but must be direct or staged");
}

} // namespace

Transport& default_transport() {
  static Transport transport;
  return transport;
}

Communicator::Communicator(MPI_Comm original) {
  MPI_Comm_dup(original, &handle);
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

  auto own = std::make_shared<Communicator>(comm);
  Buffers& buffers = own->transport.buffers;
  together(function, *own, [&] { buffers = buffers_asked_for(function, buffers); });
  return own;
}

Agreement::Agreement(char const* function, Communicator const& comm, bool wanted)
    : function_(function), comm_(comm), is_pending_(wanted && comm.size > 1) {
  if (has_ended()) fail<Error>(function, "it must be called before MPI_Finalize");
}

Index row_total(Neighbours const& neighbours) {
  Index total = 0;
  for (Neighbour const& neighbour : neighbours) total += neighbour.rows;
  return total;
}

Neighbours sources_for(Communicator const& comm, Neighbours const& destinations) {
  std::vector<std::int64_t> rows(comm.size);
  for (Neighbour const& destination : destinations) rows[destination.rank] = destination.rows;
  std::vector<std::int64_t> coming(comm.size);
  MPI_Alltoall(rows.data(), 1, MPI_INT64_T, coming.data(), 1, MPI_INT64_T, comm.handle);
  Neighbours sources;
  for (int rank = 0; rank < comm.size; ++rank) {
    if (coming[rank] > 0) sources.push_back({rank, coming[rank]});
  }
  return sources;
}

/// Messages between two ranks keep their order, so one tag serves all pieces and all calls.
template <class Post>
void Messages::for_each_piece(Neighbours const& neighbours, Index row_bytes, Post const& post) {
  Index offset = 0;
  for (auto const& [rank, rows] : neighbours) {
    for (Index const end = offset + (rows * row_bytes); offset < end;) {
      Index const bytes = std::min(end - offset, comm_.transport.piece_bytes);
      post(offset, static_cast<int>(bytes), rank, &requests_.emplace_back());
      offset += bytes;
    }
  }
}

void Messages::receive(Neighbours const& sources, void* rows, Index row_bytes) {
  for_each_piece(sources, row_bytes, [&](Index offset, int bytes, int rank, MPI_Request* request) {
    MPI_Irecv(static_cast<std::byte*>(rows) + offset, bytes, MPI_BYTE, rank, 0, comm_.handle,
              request);
  });
}

void Messages::send(Neighbours const& destinations, void const* rows, Index row_bytes) {
  for_each_piece(destinations, row_bytes,
                 [&](Index offset, int bytes, int rank, MPI_Request* request) {
                   MPI_Isend(static_cast<std::byte const*>(rows) + offset, bytes, MPI_BYTE, rank, 0,
                             comm_.handle, request);
                 });
}

void Messages::wait() {
  if (requests_.empty()) return;
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

} // namespace sporos::detail::ranks
