// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/arrays.hpp"
#include "harness/harness.hpp"

#include <sporos/ad.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

// The functions are static, so that each file has its own lambdas under nvcc.

namespace perf::ad {

template <class View>
Array<double*> flat(View const& view) {
  return Array<double*>(view.data(), view.size());
}

/// `scale` times a number between -1 and 1.
static inline void add_noise(Array<double*> const& array, Stream stream, double scale) {
  Kokkos::parallel_for(
      "perf::noise", Range(0, array.extent_int(0)),
      KOKKOS_LAMBDA(int p) { array(p) += scale * random_value(stream, p) / 256; });
}

/// The points of a cubic lattice, each moved a little.
static inline Array<double* [3]> lattice(int side, double spacing) {
  Array<double* [3]> const x("X", side * side * side);
  Kokkos::parallel_for(
      "perf::lattice", Range(0, x.extent_int(0)), KOKKOS_LAMBDA(int p) {
        for (int c = 2, rest = p; c >= 0; --c, rest /= side) x(p, c) = spacing * (rest % side);
      });
  add_noise(flat(x), Stream::values, 0.1);
  return x;
}

static inline double largest(Array<double*> const& array) {
  double most = 0;
  Kokkos::parallel_reduce(
      "perf::largest", Range(0, array.extent_int(0)),
      KOKKOS_LAMBDA(int p, double& own) { own = Kokkos::max(own, Kokkos::abs(array(p))); },
      Kokkos::Max<double>(most));
  return most;
}

/// How many entries differ by more than `share` of the largest expected one.
static inline std::int64_t count_apart(Array<double*> const& got, Array<double*> const& expected,
                                       double share = 1e-12) {
  double const tolerance = share * largest(expected);
  std::int64_t wrong = tolerance > 0 ? 0 : 1;
  std::int64_t apart = 0;
  Kokkos::parallel_reduce(
      "perf::count_apart", Range(0, got.extent_int(0)),
      KOKKOS_LAMBDA(int p, std::int64_t& count) {
        count += Kokkos::abs(got(p) - expected(p)) <= tolerance ? 0 : 1;
      },
      apart);
  return wrong + apart;
}

template <class Matrix>
static void multiply(Matrix const& matrix, Array<double*> const& x, Array<double*> const& y) {
  Kokkos::parallel_for(
      "perf::multiply", Range(0, y.extent_int(0)), KOKKOS_LAMBDA(int row) {
        y(row) = 0;
        for (auto at = matrix.graph.row_map(row); at < matrix.graph.row_map(row + 1); ++at)
          y(row) += matrix.values(at) * x(matrix.graph.entries(at));
      });
}

/// Times a checked call, and reports what it took of the Workspace and of a thread.
inline void time_sum(Case& run, sporos::Workspace<Memory> const& workspace,
                     sporos::SumReport const& launch, double bytes, Case::Call const& call) {
  run.report("workspace_bytes", static_cast<double>(workspace.bytes()));
  run.report("local_bytes", launch.local_bytes);
  run.report("registers", launch.registers_per_thread);
  run.time(bytes, call);
}

/// Runs a kernel by hand over the atoms, in teams of at most `Threads` unless that is 0.
template <unsigned Threads>
void sum_energies(auto const& atoms, auto const& kernel) {
  Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>, Kokkos::LaunchBounds<Threads>> const policy(
      0, atoms.count);
  Kokkos::parallel_reduce("perf::by_hand",
                          Kokkos::Experimental::require(
                              policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                          kernel, atoms.energy);
}

/// Checks `forces(options...)` against a `reference` that adds to `atoms.expected`, and times it.
/// `checked` runs between the two, while `atoms.dx` has the result of one call.
void time_forces(Case& run, auto const& atoms, auto const& reference, auto const& forces,
                 auto const&... checked) {
  Kokkos::deep_copy(atoms.dx, 0);
  Kokkos::deep_copy(atoms.expected, 0);
  reference.run();
  sporos::Workspace<Memory> const workspace;
  sporos::SumReport launch;
  auto const call = [&] {
    forces(sporos::into(atoms.energy), sporos::bounds::skip, workspace, sporos::report(launch));
  };
  call();
  run.check(count_apart(flat(atoms.dx), flat(atoms.expected)));
  (checked(), ...);
  time_sum(run, workspace, launch, atoms.bytes(), call);
}

/// What a peer needs to make the same inputs, and to compare its result: see peers/ad/workload.py.
static inline std::string description(std::string const& name, int size,
                                      Array<double*> const& result) {
  auto const host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, result);
  long double checksum = 0;
  for (int p = 0; p < host.extent_int(0); ++p) checksum += Kokkos::abs(host(p)) * (p % 1021 + 1);
  std::ostringstream text;
  text << std::setprecision(17) << R"({"case": ")" << name << R"(", "size": )" << size
       << R"(, "largest": )" << largest(result) << R"(, "checksum": )" << checksum
       << R"(, "samples": [)";
  for (int i = 0; i < 256; ++i)
    text << (i > 0 ? ", " : "") << host(random_bits(Stream::indices, i) % host.size());
  return text.str() + "]}";
}

} // namespace perf::ad
