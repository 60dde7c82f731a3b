// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// A small crystal with its neighbour lists, for the examples about atoms.

#include "common/program.hpp"

#include <sporos/small.hpp>

#include <cmath>
#include <vector>

namespace examples {

using Position = sporos::Vector<double, 3>;

struct Crystal {
  std::vector<Position> atoms;
  std::vector<int> offsets{0};
  std::vector<int> neighbors; ///< each pair is listed for both its atoms

  /// Face-centred cubic, with each atom moved off its site by up to `disorder` along each axis.
  Crystal(int side, double nearest, double disorder, double reach) {
    for (int site = 0; site < side * side * side; ++site) {
      sporos::Vector<int, 3> const at{site / side / side, site / side % side, site % side};
      Position const off{std::sin(1.1 * site), std::sin(2.3 * site), std::sin(3.7 * site)};
      if (sum(at) % 2 == 0) atoms.push_back(at * (nearest / std::sqrt(2)) + disorder * off);
    }
    for (int i = 0; i < size(); ++i) {
      for (int j = 0; j < size(); ++j) {
        if (j != i && norm(atoms[i] - atoms[j]) < reach) neighbors.push_back(j);
      }
      offsets.push_back(static_cast<int>(neighbors.size()));
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(atoms.size()); }
};

} // namespace examples
