// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array.hpp>

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

namespace sporos::detail::ranks {

class Communicator;

/// A private copy of `comm`. Collective.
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

/// The checks of one collective call. If they throw on any rank, every rank throws the error of the
/// lowest such rank.
class Agreement {
public:
  /// Unless it is `wanted`, each rank is on its own, and no message is sent.
  Agreement(char const* function, Communicator const& comm, bool wanted = true);

  /// Returns `call()`, which makes its checks, then calls `reach`, and only then communicates.
  template <class Call>
  auto guard(Call const& call) {
    try {
      return call();
    } catch (std::exception const& error) {
      if (is_pending_) settle(&error, {});
      throw;
    }
  }

  /// Says that this rank's checks have passed.
  void reach(Signature const& signature = {}) {
    if (is_pending_) settle(nullptr, signature);
  }

private:
  void settle(std::exception const* own, Signature const& signature);

  char const* function_;
  Communicator const& comm_;
  bool is_pending_;
};

} // namespace sporos::detail::ranks
