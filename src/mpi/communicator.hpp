// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/mpi/detail/collective.hpp>

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sporos::detail::mpi {

/// Which memory MPI is given.
enum class Buffers : std::uint8_t {
  automatic, ///< a device's own, if the MPI says that it can read that
  direct,
  staged ///< copies in pinned host memory
};

struct Transport {
  Buffers buffers = Buffers::automatic;
  Index piece_bytes = Index{1} << 30; ///< MPI counts in `int`, so a longer message goes in pieces
};

/// What new plans take. The variable `SPOROS_MPI_BUFFERS` outranks `buffers`.
Transport& default_transport();
Transport chosen_transport(char const* function);

/// Whether `MPI_Finalize` has been called.
bool has_ended();

/// The library's own copy of a communicator, so that no message of the user's can meet ours.
class Communicator {
public:
  Communicator(char const* function, MPI_Comm original);
  Communicator(Communicator const&) = delete;
  Communicator& operator=(Communicator const&) = delete;
  ~Communicator();

  MPI_Comm handle = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
};

/// The same on all ranks, and unlike that of any earlier plan of these ranks. Collective.
std::int64_t next_plan_number(Agreement& agreement);

/// A rank, and the number of rows that go to it or come from it.
struct Neighbour {
  int rank;
  Index rows;
};

/// By growing rank. Their rows follow each other in one buffer.
using Neighbours = std::vector<Neighbour>;

Index row_total(Neighbours const& neighbours);

/// The ranks that name this one in their own `destinations`. Collective.
Neighbours sources_for(Agreement& agreement, Neighbours const& destinations);

/// Messages in flight.
class Messages {
public:
  /// Those of different plans do not meet, even if no agreement has compared the plans.
  Messages(Communicator const& comm, Transport const& transport, std::int64_t plan_number)
      : comm_(comm), piece_bytes_(transport.piece_bytes),
        tag_(static_cast<int>(plan_number % least_tag_count)) {}
  Messages(Messages const&) = delete;
  Messages& operator=(Messages const&) = delete;

  /// Waits, so that no buffer is freed under MPI's hands when something throws.
  ~Messages() { wait(); }

  /// Makes room for the requests of one more `receive` or `send`.
  void reserve(Neighbours const& neighbours, Index row_bytes);
  void receive(Neighbours const& sources, void* rows, Index row_bytes);
  void send(Neighbours const& destinations, void const* rows, Index row_bytes);
  void wait();

private:
  static constexpr int least_tag_count = 32768; ///< that any MPI has

  template <class Post>
  void for_each_piece(Neighbours const& neighbours, Index row_bytes, Post const& post);

  Communicator const& comm_;
  Index piece_bytes_;
  int tag_;
  std::vector<MPI_Request> requests_;
};

/// Sends records on the host, and returns those that come.
template <class T>
std::vector<T> trade(Agreement& agreement, Neighbours const& destinations,
                     std::vector<T> const& records, Neighbours const& sources) {
  std::vector<T> received(static_cast<std::size_t>(row_total(sources)));
  Messages messages(agreement.comm(), default_transport(), 0);
  messages.reserve(sources, sizeof(T));
  messages.reserve(destinations, sizeof(T));
  agreement.checkpoint();
  messages.receive(sources, received.data(), sizeof(T));
  messages.send(destinations, records.data(), sizeof(T));
  messages.wait();
  return received;
}

} // namespace sporos::detail::mpi
