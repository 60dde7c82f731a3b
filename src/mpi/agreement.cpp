// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One small reduction tells every rank whether any has failed, and whether all make the same call.
// Only a failure sends more.

#include <sporos/mpi/collective.hpp>

#include "core/messages.hpp"
#include "mpi/communicator.hpp"

#include <array>
#include <string>

namespace sporos::detail::ranks {
namespace {

enum class Failure : std::uint8_t { other, shape, index, alias, limit };

Failure kind_of(std::exception const* error) {
  if (dynamic_cast<ShapeError const*>(error) != nullptr) return Failure::shape;
  if (dynamic_cast<IndexError const*>(error) != nullptr) return Failure::index;
  if (dynamic_cast<AliasError const*>(error) != nullptr) return Failure::alias;
  if (dynamic_cast<LimitError const*>(error) != nullptr) return Failure::limit;
  return Failure::other;
}

/// Every rank throws the error of rank `first`, which is `own` there.
[[noreturn]] void throw_from(Communicator const& comm, int first, std::exception const* own) {
  std::string text = comm.rank == first ? own->what() : "";
  std::array head{static_cast<int>(kind_of(own)), static_cast<int>(text.size())};
  MPI_Bcast(head.data(), 2, MPI_INT, first, comm.handle);
  text.resize(head[1]);
  MPI_Bcast(text.data(), head[1], MPI_CHAR, first, comm.handle);
  text += "; found on rank " + std::to_string(first);
  switch (static_cast<Failure>(head[0])) {
  case Failure::shape: throw ShapeError(text);
  case Failure::index: throw IndexError(text);
  case Failure::alias: throw AliasError(text);
  case Failure::limit: throw LimitError(text);
  default: throw Error(text);
  }
}

} // namespace

Signature& Signature::with_rows_of(Array const& array) {
  with(array.type, array.shape.axes);
  for (int axis = 1; axis < array.shape.axes; ++axis) with(array.shape.extent[axis]);
  return *this;
}

void Agreement::settle(std::exception const* own, Signature const& signature) {
  is_pending_ = false;
  auto const hash = static_cast<std::int64_t>(signature.hash());
  std::array<std::int64_t, 3> least{own != nullptr ? comm_.rank : comm_.size, hash, ~hash};
  MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, comm_.handle);
  if (least[0] < comm_.size) throw_from(comm_, static_cast<int>(least[0]), own);
  if (least[1] == ~least[2]) return;

  auto of_first = hash;
  MPI_Bcast(&of_first, 1, MPI_INT64_T, 0, comm_.handle);
  int other = hash != of_first ? comm_.rank : comm_.size;
  MPI_Allreduce(MPI_IN_PLACE, &other, 1, MPI_INT, MPI_MIN, comm_.handle);
  fail<ShapeError>(function_, "ranks 0 and ", other,
                   " differ in the call, its options, or the type or the shape of the rows");
}

} // namespace sporos::detail::ranks
