// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

namespace sporos::detail::mpi {

class Communicator;

/// What a plan holds.
struct Pattern;

/// The private copy of `comm`, which all plans on it share. Collective.
std::shared_ptr<Communicator const> duplicate(char const* function, MPI_Comm comm);

/// A hash of all that must be the same on every rank for the messages of a call to match.
class Signature {
public:
  template <class... Numbers>
  Signature& with(Numbers... numbers) {
    ((hash_ = (hash_ ^ static_cast<std::uint64_t>(numbers)) * 0x100000001B3U), ...);
    return *this;
  }

  /// Adds the type of an array and the shape of its rows.
  Signature& with_rows_of(Array const& array);

  [[nodiscard]] std::uint64_t hash() const { return hash_; }

private:
  std::uint64_t hash_ = 0xCBF29CE484222325U;
};

/// The part of a collective call that may fail: its checks, and taking its memory. If that throws
/// on any rank, every rank throws the error of the lowest such rank. All throw too unless they call
/// the same function with the same plans.
class Agreement {
public:
  /// Unless it is `wanted`, each rank is on its own, and no message is sent.
  Agreement(char const* function, Communicator const& comm, bool wanted = true);

  [[nodiscard]] Communicator const& comm() const { return comm_; }

  /// Names a plan that the call was given. Throws if it was never built.
  void concerns(Pattern const* pattern);

  /// Returns `call()`, which may throw until it calls `reach`. Before that it communicates only
  /// right after a `checkpoint`, so that a rank that fails finds the others in one of the two.
  template <class Call>
  auto guard(Call const& call) {
    try {
      return call();
    } catch (std::exception const& error) {
      share(error);
      throw;
    }
  }

  /// Says that this rank has got this far, but may still fail.
  void checkpoint(Signature const& signature = {}) {
    if (is_pending_) settle(nullptr, signature, false);
  }

  /// Says that nothing can fail on this rank any more. It sends nothing once all have said so at
  /// once.
  void reach(Signature const& signature = {}) {
    if (is_pending_) settle(nullptr, signature, true);
  }

private:
  /// Throws the error of all ranks, unless that is `own` as it stands.
  void share(std::exception const& own);
  void settle(std::exception const* own, Signature const& signature, bool is_safe);

  char const* function_;
  Communicator const& comm_;
  bool is_pending_;
  std::uint64_t plans_ = 0; ///< a hash of their numbers, or 0 if there are none
};

} // namespace sporos::detail::mpi
