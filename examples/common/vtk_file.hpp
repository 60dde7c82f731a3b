// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Writes a mesh and fields on it, for ParaView or VisIt.
#pragma once

#include "common/draft.hpp"

#include <cstddef>
#include <iomanip>
#include <string>
#include <vector>

namespace examples {

struct VtkCell {
  int type;
  std::size_t corners;
};

inline constexpr VtkCell vtk_triangle{5, 3};
inline constexpr VtkCell vtk_tetrahedron{10, 4};
inline constexpr VtkCell vtk_hexahedron{12, 8};

/// One number for each node or cell, or three.
struct VtkField {
  std::string name;
  std::vector<double> values;
};

/// `places` has three numbers a node.
inline void write_vtk(std::string const& path, std::vector<double> const& places, VtkCell kind,
                      std::vector<int> const& cells, std::vector<VtkField> const& on_nodes,
                      std::vector<VtkField> const& on_cells = {}) {
  Draft draft(path);
  std::ostream& file = draft.stream();
  auto const write_rows = [&](std::vector<double> const& x, std::size_t width) {
    for (std::size_t i = 0; i < x.size(); ++i) file << x[i] << ((i + 1) % width == 0 ? '\n' : ' ');
  };
  auto const write_fields = [&](char const* where, std::size_t count,
                                std::vector<VtkField> const& fields) {
    if (!fields.empty()) file << where << ' ' << count << '\n';
    for (auto const& [name, values] : fields) {
      bool const is_scalar = values.size() == count;
      file << (is_scalar ? "SCALARS " : "VECTORS ") << name
           << (is_scalar ? " double\nLOOKUP_TABLE default\n" : " double\n");
      write_rows(values, is_scalar ? 1 : 3);
    }
  };
  std::size_t const node_count = places.size() / 3;
  std::size_t const cell_count = cells.size() / kind.corners;
  file << std::setprecision(15)
       << "# vtk DataFile Version 3.0\nSporos\nASCII\nDATASET UNSTRUCTURED_GRID\n"
       << "POINTS " << node_count << " double\n";
  write_rows(places, 3);
  file << "CELLS " << cell_count << ' ' << cells.size() + cell_count;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i % kind.corners == 0) file << '\n' << kind.corners;
    file << ' ' << cells[i];
  }
  file << "\nCELL_TYPES " << cell_count << '\n';
  for (std::size_t i = 0; i < cell_count; ++i) file << kind.type << '\n';
  write_fields("POINT_DATA", node_count, on_nodes);
  write_fields("CELL_DATA", cell_count, on_cells);
  draft.finish();
}

} // namespace examples
