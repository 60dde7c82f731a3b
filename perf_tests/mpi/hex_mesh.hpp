// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

/// One rank's part of a cube of hexahedra. Nodes and cells are numbered plane by plane, and cut
/// into equal blocks. Corner `c` of a cell adds `c + 1` to its node.
struct HexMesh {
  using Index = std::int64_t;
  static constexpr int corners = 8;

  Index side; ///< in cells
  Index nodes = (side + 1) * (side + 1) * (side + 1);
  Index first_node;
  Index owned;
  std::vector<int> cells;    ///< the global node of each corner
  std::vector<Index> ghosts; ///< the distinct nodes among them that others own, in order

  HexMesh(Index cells_a_side, int rank, int ranks)
      : side(cells_a_side), first_node(nodes * rank / ranks),
        owned((nodes * (rank + 1) / ranks) - first_node) {
    Index const count = side * side * side;
    for (Index cell = count * rank / ranks; cell < count * (rank + 1) / ranks; ++cell) {
      for (int c = 0; c < corners; ++c) {
        Index const x = (cell % side) + (c & 1);
        Index const y = (cell / side % side) + ((c >> 1) & 1);
        Index const z = (cell / side / side) + (c >> 2);
        Index const node = (((z * (side + 1)) + y) * (side + 1)) + x;
        cells.push_back(static_cast<int>(node));
        if (!owns(node)) ghosts.push_back(node);
      }
    }
    std::sort(ghosts.begin(), ghosts.end());
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  }

  [[nodiscard]] bool owns(Index node) const {
    return node >= first_node && node < first_node + owned;
  }

  /// The cells in a numbering of the owned nodes and then the ghosts.
  [[nodiscard]] std::vector<int> ghosted_cells() const {
    std::vector<int> local = cells;
    for (int& node : local) {
      node = static_cast<int>(
          owns(node)
              ? node - first_node
              : owned + (std::lower_bound(ghosts.begin(), ghosts.end(), node) - ghosts.begin()));
    }
    return local;
  }

  /// What all ranks together add to a node.
  [[nodiscard]] double sum_at(Index node) const {
    double sum = 0;
    for (int c = 0; c < corners; ++c) {
      bool is_inside = true;
      for (Index axis = 0, rest = node; axis < 3; ++axis, rest /= side + 1) {
        Index const position = (rest % (side + 1)) - ((c >> axis) & 1);
        is_inside = is_inside && position >= 0 && position < side;
      }
      if (is_inside) sum += c + 1;
    }
    return sum;
  }
};
