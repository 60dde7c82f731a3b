// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/calls.hpp"

#include <sporos/mpi.hpp>

#include <mpi.h>

// Every rank draws the same whole problem, and passes Sporos its blocks of it. The blocks of the
// result are put together again, and compared with the serial reference.

namespace mpi_test {

using namespace support;
using Plan = sporos::mpi::Plan<Device::memory_space>;

int own_rank();
int rank_count();

/// A cut of some rows into a block for each rank.
struct Blocks {
  std::vector<Size> starts;

  /// Of any sizes, and often empty.
  Blocks(Random& random, Size rows);

  /// Of nearly equal sizes.
  explicit Blocks(Size rows);

  [[nodiscard]] Size first() const { return starts[own_rank()]; }
  [[nodiscard]] Size count() const { return starts[own_rank() + 1] - first(); }
  [[nodiscard]] Table of(Table const& table) const;
};

/// The parts of all ranks, one after another.
Table whole(Table const& part);

/// How the rows and the updates of a problem are shared out, and the plan for that.
struct Cut {
  Blocks rows;
  Blocks updates;
  Plan plan{};

  template <int Rank = 1, class... Options>
  Cut& with_plan(Table const& indices, Layout layout = Layout::right, Options const&... options) {
    Array<Device, double> const owned(filled({rows.count()}, 0));
    Array<Device, int, Rank> const own(updates.of(indices), layout);
    plan = sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, owned.view(), own.view(), options...);
    return *this;
  }
};

inline Cut any_cut(Random& random, Size rows, Size updates) {
  return {{random, rows}, {random, updates}};
}

/// `Calls`, on whole tables.
template <class T, int TargetRank = 1, int ValueRank = TargetRank, class V = T>
struct Across {
  Cut cut;
  Calls<Device, T, TargetRank, ValueRank, V> calls{};

  template <class... Options>
  [[nodiscard]] Table scatter(Table const& target, Table const& values,
                              Options const&... options) const {
    return whole(calls.scatter(cut.rows.of(target), cut.plan, cut.updates.of(values), options...));
  }

  template <class... Options>
  [[nodiscard]] Table gather(Problem const& p, Options const&... options) const {
    return whole(
        calls.gather(cut.updates.of(p.values), cut.rows.of(p.target), cut.plan, options...));
  }

  template <class... Options>
  [[nodiscard]] Verdict scatter_is_right(Problem const& p, Options const&... options) const {
    return calls.judge().scatter(p, rule_of<Options...>(), scatter(p.target, p.values, options...));
  }

  [[nodiscard]] Verdict gather_is_right(Problem const& p) const {
    return calls.judge().gather(p, gather(p));
  }

  template <class... Options>
  [[nodiscard]] Verdict gather_adjoint_is_right(Problem const& p, Options const&... options) const {
    return calls.judge().gather_adjoint(
        p, given<sporos::overwrite, Options...>,
        whole(calls.gather_adjoint(cut.rows.of(p.target), cut.plan, cut.updates.of(p.values),
                                   options...)));
  }

  template <class... Options>
  [[nodiscard]] Verdict scatter_adjoint_is_right(Problem const& p,
                                                 Options const&... options) const {
    auto const got =
        calls.scatter_adjoint(1, cut.rows.of(p.target), cut.plan, cut.updates.of(p.values),
                              cut.rows.of(p.incoming), options...);
    return calls.judge().scatter_adjoint(p, rule_of<Options...>(),
                                         given<sporos::overwrite, Options...> ? 0 : 1,
                                         {whole(got.target), whole(got.values)});
  }
};

} // namespace mpi_test
