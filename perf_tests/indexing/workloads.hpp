// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/arrays.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perf::indexing {

enum class Pattern : std::uint8_t { uniform, zipf, sorted, mesh };

/// A(o, I(k), c) += v(o, k, c), for o < outer, k < updates and c < width.
struct Workload {
  std::string name;
  Pattern pattern = Pattern::uniform;
  int updates = 0;
  int targets = 0;
  int width = 1;
  bool in_double = false;
  int outer = 1;
  bool along = false; ///< Each o has its own indices: I(o, k).
};

/// The rows of the main table.
std::vector<Workload> workloads(int scale);
Workload find_workload(std::string_view name, int scale);

/// The row-major position in A that each row-major position in v goes to.
struct TargetOf {
  Array<int*> indices;
  int updates;
  int targets;
  int width;
  bool along;

  KOKKOS_FUNCTION int operator()(int position) const {
    int const row = position / width;
    int const index = indices(along ? row : row % updates);
    return (row / updates * targets + index) * width + position % width;
  }
};

/// What a scatter must leave in A, by row-major position.
struct Stored {
  Array<int*> result;
  KOKKOS_FUNCTION int operator()(int position) const { return result(position); }
};

/// What a gather must leave in v.
struct Gathered {
  TargetOf target_of;
  bool added_to_values;
  KOKKOS_FUNCTION int operator()(int position) const {
    return random_value(Stream::old_values, target_of(position)) +
           (added_to_values ? random_value(Stream::values, position) : 0);
  }
};

enum class Reduction : std::uint8_t { sum, min, max };

/// A workload's indices and its exact results, found in integers without Sporos.
class Reference {
public:
  explicit Reference(Workload workload);

  [[nodiscard]] TargetOf const& target_of() const { return target_of_; }
  [[nodiscard]] Array<int*> const& indices() const { return target_of_.indices; }

  /// A after one scatter of Stream::values into Stream::old_values; computed on first use.
  Array<int*> result(Reduction reduction);

  /// JSON from which a peer makes the same inputs, with checksums of the results it must reach.
  std::string description();

private:
  Workload workload_;
  TargetOf target_of_;
  std::vector<Array<int*>> results_{3};
};

} // namespace perf::indexing
