// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <set>

// Counts what a program asks of MPI, through MPI's profiling interface. It defines MPI's functions,
// so only one file of a program may include it.

namespace counters {

struct Traffic {
  std::int64_t bytes = 0;
  std::int64_t messages = 0;
  std::int64_t longest = 0;
  std::int64_t reductions = 0;
  std::set<int> destinations;
};

inline Traffic* current = nullptr;

template <class F>
Traffic traffic_of(F const& f) {
  Traffic traffic;
  current = &traffic;
  f();
  current = nullptr;
  return traffic;
}

} // namespace counters

// NOLINTBEGIN(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name)
extern "C" int MPI_Isend(void const* buffer, int count, MPI_Datatype type, int destination, int tag,
                         MPI_Comm comm, MPI_Request* request) {
  if (counters::Traffic* const traffic = counters::current) {
    int size = 0;
    MPI_Type_size(type, &size);
    traffic->bytes += std::int64_t{count} * size;
    traffic->longest = std::max(traffic->longest, std::int64_t{count} * size);
    traffic->destinations.insert(destination);
    ++traffic->messages;
  }
  return PMPI_Isend(buffer, count, type, destination, tag, comm, request);
}

extern "C" int MPI_Allreduce(void const* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm) {
  if (counters::current != nullptr) ++counters::current->reductions;
  return PMPI_Allreduce(from, to, count, type, op, comm);
}
// NOLINTEND(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name)
