// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One small reduction tells every rank whether any has failed, and whether all make the same call.
// Only a failure sends more.

#include <sporos/mpi/detail/collective.hpp>

#include "core/messages.hpp"
#include "mpi/communicator.hpp"
#include "mpi/pattern.hpp"

#include <array>
#include <new>
#include <string>
#include <string_view>

namespace sporos::detail::mpi {
namespace {

enum class Failure : std::uint8_t { other, shape, index, alias, limit, memory };

Failure kind_of(std::exception const* error) {
  if (dynamic_cast<ShapeError const*>(error) != nullptr) return Failure::shape;
  if (dynamic_cast<IndexError const*>(error) != nullptr) return Failure::index;
  if (dynamic_cast<AliasError const*>(error) != nullptr) return Failure::alias;
  if (dynamic_cast<LimitError const*>(error) != nullptr) return Failure::limit;
  if (dynamic_cast<MemoryError const*>(error) != nullptr) return Failure::memory;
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
  case Failure::memory: throw MemoryError(text);
  default: throw Error(text);
  }
}

/// Names the first rank whose call is not that of rank 0.
[[noreturn]] void throw_difference(char const* function, Communicator const& comm,
                                   std::uint64_t hash, std::uint64_t plans) {
  std::array of_first{hash, plans};
  MPI_Bcast(of_first.data(), 2, MPI_UINT64_T, 0, comm.handle);
  bool const has_other_plans = plans != of_first[1] && plans != 0 && of_first[1] != 0;
  std::array first{has_other_plans ? comm.rank : comm.size,
                   hash != of_first[0] ? comm.rank : comm.size};
  MPI_Allreduce(MPI_IN_PLACE, first.data(), 2, MPI_INT, MPI_MIN, comm.handle);
  if (first[0] < comm.size) {
    fail<ShapeError>(function, "ranks 0 and ", first[0],
                     " pass different plans or halos; all must pass what one call of make_plan, "
                     "rebuild or make_halo gave them");
  }
  fail<ShapeError>(function, "ranks 0 and ", first[1],
                   " differ in the call, its options, or the type or the shape of the rows");
}

} // namespace

Signature& Signature::with_rows_of(Array const& array) {
  with(array.type, array.shape.axes);
  for (int axis = 1; axis < array.shape.axes; ++axis) with(array.shape.extent[axis]);
  return *this;
}

Agreement::Agreement(char const* function, Communicator const& comm, bool wanted)
    : function_(function), comm_(comm), is_pending_(wanted && comm.size > 1) {
  if (has_ended()) fail<Error>(function, "it must be called before MPI_Finalize");
}

void Agreement::concerns(Pattern const* pattern) {
  plans_ = Signature{}.with(plans_, require_built(function_, pattern).number).hash();
}

void Agreement::share(std::exception const& own) {
  if (dynamic_cast<std::bad_alloc const*>(&own) != nullptr) {
    MemoryError const error(std::string("sporos::") + function_ + ": out of memory on the host");
    if (is_pending_) settle(&error, {}, false);
    throw MemoryError(error);
  }
  if (is_pending_) settle(&own, {}, false);
}

void Agreement::settle(std::exception const* own, Signature const& signature, bool is_safe) {
  Signature call = signature;
  for (char const letter : std::string_view(function_)) call.with(letter);
  auto const hash = static_cast<std::int64_t>(call.with(plans_).hash());
  int const passed = comm_.size + (is_safe ? 1 : 0); // above any rank, so that a failure shows
  std::array<std::int64_t, 3> least{own != nullptr ? comm_.rank : passed, hash, ~hash};
  MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, comm_.handle);

  is_pending_ = false;
  if (least[0] < comm_.size) throw_from(comm_, static_cast<int>(least[0]), own);
  if (least[1] != ~least[2]) throw_difference(function_, comm_, call.hash(), plans_);
  is_pending_ = least[0] == comm_.size;
}

} // namespace sporos::detail::mpi
