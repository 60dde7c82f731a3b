// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/driver.hpp>
#include <sporos/mpi/detail/erased_call.hpp>

#include <array>
#include <cstdint>
#include <vector>

// The compiled side of a sum over terms across ranks. Its kernel is the local one, on arrays that
// have the owned rows and then the ghosts.

namespace sporos::detail::mpi {

/// One `gathered` argument with a plan.
class GatheredRows {
public:
  /// Checks the plan against `source`, and returns its indices into the rows and ghosts.
  IndexReader announce(ad::SumDriver& sum, Pattern const& pattern, Array const& source,
                       int corners);

  /// Throws unless the plan's ranks are those of `comm`.
  void sign(char const* function, Communicator const& comm, Signature& signature) const;

  /// Room for `owned` and then its ghosts, which `fetch` fills once the ranks have agreed.
  [[nodiscard]] Array with_ghosts(Context& context, Array const& owned);
  void fetch(Context& context) const;

  [[nodiscard]] TilePlan tiles(Context& context, int updates) const;

  /// Where the terms of `gradient` go: an array, or fixed-point cells if the sum is reproducible.
  Array open_array(ad::SumDriver const& sum, Array const& gradient);
  RowWriter open_exact(ad::SumDriver const& sum, Array const& gradient);

  /// Each does nothing unless a gradient was opened. The first makes room for the other two.
  void reserve(ad::SumDriver const& sum) const;
  void share_scales(Context& context) const;
  void close(ad::SumDriver const& sum) const;

private:
  struct Fetch {
    Array owned;
    Array all;
  };

  Pattern const* pattern_ = nullptr;
  Signature rows_;
  std::array<Fetch, 2> fetches_; ///< the values, and perhaps a direction
  Array gradient_;
  Array cells_;
  Array scales_;
};

/// What the terms of all ranks add to: the `totals` of a sum, and the gradients of its `shared`
/// arguments.
class CommonSums {
public:
  explicit CommonSums(Communicator const& comm) : comm_(comm) {}

  /// Where this rank's terms for `gradient` go, so that its old values count once.
  Array stand_in(ad::SumDriver& sum, Array const& gradient);

  /// Names such a place, once it is open. It may be named again.
  void include(Array const& target);

  void sign(Signature& signature) const;

  /// Makes room for the temporaries of the two steps below.
  void reserve(ad::SumDriver const& sum, int totals);

  /// Between the passes of a reproducible sum, gives each number the same scale on all ranks.
  void share_scales(ad::SumDriver& sum, int totals);

  /// As `SumDriver::finish`, with each number summed over the ranks.
  Array finish(ad::SumDriver& sum, int totals, Array const& value);

private:
  struct Weights {
    Array target;
    Array gradient; ///< absent unless `target` stands in for it
  };

  /// Calls `f(destination, count)` on the fixed-point cells of a reproducible sum.
  template <class F>
  void for_each_exact(ad::SumDriver& sum, int totals, F const& f) const;

  /// Reduces a few numbers of a device over the ranks. Every MPI can do that on the host.
  void reduce(Context const& context, void* numbers, int count, MPI_Datatype type,
              MPI_Op operation);

  /// Sums a packed array of reals over the ranks, in double precision.
  void add_up(Context& context, Array const& reals);

  Communicator const& comm_;
  std::vector<Weights> weights_;
  std::vector<std::uint64_t> on_host_;
};

} // namespace sporos::detail::mpi
