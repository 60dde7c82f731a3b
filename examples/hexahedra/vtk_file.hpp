// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Writes a mesh of hexahedra and its displacement, for ParaView or VisIt.
#pragma once

#include "common/draft.hpp"

#include <cstddef>
#include <iomanip>
#include <string>
#include <vector>

namespace examples {

/// `places` and `displacement` have three numbers a node, and `cells` eight nodes a cell.
inline void write_vtk(std::string const& path, std::vector<double> const& places,
                      std::vector<int> const& cells, std::vector<double> const& displacement) {
  Draft draft(path);
  std::ostream& file = draft.stream();
  auto const write_vectors = [&](std::vector<double> const& x) {
    for (std::size_t i = 0; i < x.size(); ++i) file << x[i] << (i % 3 == 2 ? '\n' : ' ');
  };
  std::size_t const node_count = places.size() / 3;
  std::size_t const cell_count = cells.size() / 8;
  file << std::setprecision(15)
       << "# vtk DataFile Version 3.0\ncantilever\nASCII\nDATASET UNSTRUCTURED_GRID\n"
       << "POINTS " << node_count << " double\n";
  write_vectors(places);
  file << "CELLS " << cell_count << ' ' << 9 * cell_count;
  for (std::size_t i = 0; i < cells.size(); ++i) file << (i % 8 == 0 ? "\n8 " : " ") << cells[i];
  file << "\nCELL_TYPES " << cell_count << '\n';
  for (std::size_t i = 0; i < cell_count; ++i) file << "12\n";
  file << "POINT_DATA " << node_count << "\nVECTORS displacement double\n";
  write_vectors(displacement);
  draft.finish();
}

} // namespace examples
