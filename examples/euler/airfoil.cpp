// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "euler/airfoil.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace examples {
namespace {

using Edge = std::pair<int, int>;

[[noreturn]] void refuse(std::string const& cause) {
  throw std::runtime_error("this example needs triangles in the x-y plane around a body, but " +
                           cause);
}

/// In the order in which the stream reaches them, an incomplete factorisation is nearly exact.
void sort_cells(Mesh& mesh) {
  std::vector<std::array<int, 3>> cells;
  for (std::size_t i = 0; i < mesh.cells.size(); i += 3)
    cells.push_back({mesh.cells[i], mesh.cells[i + 1], mesh.cells[i + 2]});
  std::ranges::sort(cells, {}, [&](auto const& c) {
    return std::pair(mesh.nodes[c[0]][0] + mesh.nodes[c[1]][0] + mesh.nodes[c[2]][0], c);
  });
  for (std::size_t i = 0; i < mesh.cells.size(); ++i) mesh.cells[i] = cells[i / 3].at(i % 3);
}

/// The cell to the left of each directed edge.
std::map<Edge, int> cells_by_edge(Mesh const& mesh) {
  std::map<Edge, int> left_of;
  for (std::size_t cell = 0; cell < mesh.cell_count(); ++cell) {
    std::array corners{mesh.cells[3 * cell], mesh.cells[(3 * cell) + 1],
                       mesh.cells[(3 * cell) + 2]};
    auto const along = [&](int to, int axis) {
      return mesh.nodes[corners.at(to)][axis] - mesh.nodes[corners[0]][axis];
    };
    double const area = (along(1, 0) * along(2, 1)) - (along(1, 1) * along(2, 0));
    if (area == 0 || along(1, 2) != 0 || along(2, 2) != 0)
      refuse("a cell at node " + std::to_string(corners[0]) + " has no area, or leaves that plane");
    if (area < 0) std::swap(corners[1], corners[2]);
    for (int i = 0; i < 3; ++i) {
      if (!left_of.emplace(Edge(corners.at(i), corners.at((i + 1) % 3)), cell).second)
        refuse("two cells overlap at node " + std::to_string(corners.at(i)));
    }
  }
  return left_of;
}

/// For each node, one node that stands for all to which `edges` connect it.
std::vector<int> pieces_of(std::size_t nodes, std::vector<int> const& edges) {
  std::vector<int> piece(nodes);
  std::iota(piece.begin(), piece.end(), 0);
  auto const root = [&](int node) {
    while (piece[node] != node) node = piece[node] = piece[piece[node]];
    return node;
  };
  for (std::size_t i = 0; i < edges.size(); i += 2) piece[root(edges[i])] = root(edges[i + 1]);
  for (int& node : piece) node = root(node);
  return piece;
}

} // namespace

Airfoil::Airfoil(Mesh triangles) : mesh(std::move(triangles)), perimeters(mesh.cell_count()) {
  if (mesh.dimension != 2) refuse("the mesh has tetrahedra");
  sort_cells(mesh);
  auto const left_of = cells_by_edge(mesh);
  for (auto const& [edge, cell] : left_of) {
    auto const [from, to] = edge;
    perimeters[cell] += std::hypot(mesh.nodes[to][0] - mesh.nodes[from][0],
                                   mesh.nodes[to][1] - mesh.nodes[from][1]);
    auto const right = left_of.find({to, from});
    if (right != left_of.end() && to < from) continue;
    Faces& faces = right == left_of.end() ? boundary : inner;
    faces.nodes.insert(faces.nodes.end(), {from, to});
    faces.cells.push_back(cell);
    if (right != left_of.end()) faces.cells.push_back(right->second);
  }

  std::vector<int> const parts = pieces_of(mesh.cell_count(), inner.cells);
  if (std::ranges::count(parts, parts[0]) != std::ssize(parts))
    refuse("the mesh is in several pieces");
  auto const x_of = [&](int node) { return mesh.nodes[node][0]; };
  std::vector<int> const loops = pieces_of(mesh.nodes.size(), boundary.nodes);
  int const outer = loops[std::ranges::min(boundary.nodes, {}, x_of)];
  std::vector<double> wall;
  for (std::size_t i = 0; i < boundary.nodes.size(); i += 2) {
    is_wall.push_back(loops[boundary.nodes[i]] == outer ? 0 : 1);
    if (is_wall.back() != 0) wall.push_back(x_of(boundary.nodes[i]));
  }
  if (wall.empty()) refuse("the mesh has no hole");
  chord = std::ranges::max(wall) - std::ranges::min(wall);
}

Mesh make_airfoil_mesh(int around, int rings) {
  Mesh mesh;
  mesh.dimension = 2;
  for (int ring = 0; ring <= rings; ++ring) {
    double const radius = 1.12 * std::pow(60, std::pow(static_cast<double>(ring) / rings, 1.5));
    for (int i = 0; i < around; ++i) {
      auto const on_circle = std::polar(radius, 2 * std::numbers::pi * i / around) - 0.1;
      auto const z = (on_circle + 1.0 / on_circle) / 4.0;
      mesh.nodes.push_back({z.real(), z.imag(), 0});
      if (ring == rings) continue;
      int const a = (ring * around) + i;
      int const b = (ring * around) + ((i + 1) % around);
      if (2 * i < around) { // the halves mirror each other
        mesh.cells.insert(mesh.cells.end(), {a, a + around, b + around, a, b + around, b});
      } else {
        mesh.cells.insert(mesh.cells.end(), {a, a + around, b, b, a + around, b + around});
      }
    }
  }
  return mesh;
}

} // namespace examples
