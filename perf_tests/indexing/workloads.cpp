// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "indexing/workloads.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace perf::indexing {
namespace {

Array<int*> uninitialised(std::string const& label, int size) {
  return Array<int*>(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), size);
}

void draw_uniform(Array<int*> const& indices, std::uint64_t targets) {
  Kokkos::parallel_for(
      "perf::uniform", Range(0, indices.size()), KOKKOS_LAMBDA(int k) {
        indices(k) = static_cast<int>((random_bits(Stream::indices, k) * targets) >> 32U);
      });
}

/// Rank r has a probability of about 1 / (r + 1); the multiplier spreads hot ranks over the array.
void draw_zipf(Array<int*> const& indices, std::uint64_t targets) {
  double const step = std::log(static_cast<double>(targets + 1)) / 4294967296.0;
  Kokkos::parallel_for(
      "perf::zipf", Range(0, indices.size()), KOKKOS_LAMBDA(int k) {
        auto const rank =
            static_cast<std::uint64_t>(Kokkos::exp(random_bits(Stream::indices, k) * step)) - 1;
        indices(k) = static_cast<int>(rank * 2654435761U % targets);
      });
}

void counting_sort(Array<int*> const& indices, int targets) {
  Array<int*> const counts("perf::counts", targets);
  Kokkos::parallel_for(
      "perf::count", Range(0, indices.size()),
      KOKKOS_LAMBDA(int k) { Kokkos::atomic_add(&counts(indices(k)), 1); });
  Kokkos::parallel_scan(
      "perf::expand", Range(0, targets), KOKKOS_LAMBDA(int target, int& start, bool is_final) {
        if (is_final)
          for (int k = 0; k < counts(target); ++k) indices(start + k) = target;
        start += counts(target);
      });
}

/// The eight corners of each cell of a cube with `nodes` nodes, cell after cell.
void connect_mesh(Array<int*> const& indices, int nodes) {
  int const side = static_cast<int>(std::lround(std::cbrt(nodes))) - 1;
  Kokkos::parallel_for(
      "perf::mesh", Range(0, indices.size()), KOKKOS_LAMBDA(int k) {
        int const cell = k / 8;
        int const x = cell % side + k % 2;
        int const y = cell / side % side + k / 2 % 2;
        int const z = cell / side / side + k / 4 % 2;
        indices(k) = (z * (side + 1) + y) * (side + 1) + x;
      });
}

Array<int*> make_indices(Workload const& w) {
  auto indices = uninitialised("perf::indices", w.along ? w.outer * w.updates : w.updates);
  switch (w.pattern) {
  case Pattern::uniform: draw_uniform(indices, w.targets); break;
  case Pattern::zipf: draw_zipf(indices, w.targets); break;
  case Pattern::mesh: connect_mesh(indices, w.targets); break;
  case Pattern::sorted:
    draw_uniform(indices, w.targets);
    counting_sort(indices, w.targets);
    break;
  }
  return indices;
}

/// On `int`, since these atomics are native everywhere and so finish under any contention.
Array<int*> reduce(Workload const& w, TargetOf const& target_of, Reduction reduction) {
  auto result = uninitialised("perf::reference", w.outer * w.targets * w.width);
  fill(flatten(result), Stream::old_values);
  Kokkos::parallel_for(
      "perf::reference", Range(0, w.outer * w.updates * w.width), KOKKOS_LAMBDA(int p) {
        int* const target = &result(target_of(p));
        int const value = random_value(Stream::values, p);
        if (reduction == Reduction::sum)
          Kokkos::atomic_add(target, value);
        else if (reduction == Reduction::min)
          Kokkos::atomic_min(target, value);
        else
          Kokkos::atomic_max(target, value);
      });
  return result;
}

Workload mesh(std::string name, int full_side, int width, int scale) {
  int const side = std::max(static_cast<int>(std::lround(full_side / std::cbrt(scale))), 1);
  int const nodes = (side + 1) * (side + 1) * (side + 1);
  return {std::move(name), Pattern::mesh, 8 * side * side * side, nodes, width, true};
}

} // namespace

std::vector<Workload> workloads(int scale) {
  auto const scaled = [scale](int exponent) { return std::max((1 << exponent) / scale, 1); };
  return {{"uniform-large", Pattern::uniform, scaled(26), scaled(24)},
          {"uniform-cached", Pattern::uniform, scaled(26), scaled(20)},
          {"bins-256", Pattern::uniform, scaled(26), 256},
          {"zipf", Pattern::zipf, scaled(26), scaled(20)},
          {"one-target", Pattern::uniform, scaled(26), 1},
          {"sorted", Pattern::sorted, scaled(26), scaled(21)},
          mesh("hex-mesh", 200, 1, scale),
          mesh("hex-mesh-xyz", 160, 3, scale),
          {"rows-uniform", Pattern::uniform, scaled(22), scaled(18), 128},
          {"rows-zipf", Pattern::zipf, scaled(22), scaled(18), 128},
          {"small", Pattern::uniform, 10'000, 1'000}};
}

Workload find_workload(std::string_view name, int scale) {
  for (auto const& workload : workloads(scale))
    if (workload.name == name) return workload;
  throw std::logic_error("no workload is named " + std::string(name));
}

Reference::Reference(Workload workload)
    : workload_(std::move(workload)),
      target_of_{make_indices(workload_), workload_.updates, workload_.targets, workload_.width,
                 workload_.along} {}

Array<int*> Reference::result(Reduction reduction) {
  auto& result = results_[static_cast<std::size_t>(reduction)];
  if (!result.is_allocated()) result = reduce(workload_, target_of_, reduction);
  return result;
}

std::string Reference::description() {
  constexpr std::array patterns{"uniform", "zipf", "sorted", "mesh"};
  int const values = workload_.updates * workload_.width;
  int const targets = workload_.targets * workload_.width;
  std::ostringstream json;
  json << R"({"name": ")" << workload_.name << R"(", "pattern": ")"
       << patterns.at(static_cast<std::size_t>(workload_.pattern)) << R"(", "dtype": ")"
       << (workload_.in_double ? "float64" : "float32") << R"(", "updates": )" << workload_.updates
       << R"(, "targets": )" << workload_.targets << R"(, "width": )" << workload_.width
       << R"(, "sum_checksum": )" << checksum(targets, Stored{result(Reduction::sum)})
       << R"(, "max_checksum": )" << checksum(targets, Stored{result(Reduction::max)})
       << R"(, "gather_checksum": )" << checksum(values, Gathered{target_of_, false}) << '}';
  return json.str();
}

} // namespace perf::indexing
