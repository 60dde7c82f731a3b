// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/mesh_formats.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace examples {
namespace {

constexpr std::int64_t largest_tag = std::int64_t{1} << 62;

/// From a node's tag to its position in the file. Tags may have gaps and come in any order.
using NodePositions = std::unordered_map<std::int64_t, int>;
/// The corners of the points, lines, triangles and tetrahedra.
using Simplices = std::array<std::vector<int>, 4>;

void expect_line(TextReader& text, std::string const& word) {
  if (!text.next() || text.word(0) != word) text.fail_expecting(word);
}

void skip_section(TextReader& text) {
  std::string const end = "$End" + text.word(0).substr(1);
  while (text.next())
    if (text.word(0) == end) return;
  text.fail_expecting(end);
}

std::int64_t read_count(TextReader& text, std::string_view what) {
  text.next();
  text.expect_size(1, 1, what);
  return text.integer(0, what);
}

void read_format(TextReader& text) {
  std::string const remedy = "; convert it with: gmsh FILE -save -format msh22 -o NEW_FILE";
  text.next();
  text.expect_size(3, 3, "the format's version, file type and data size");
  double const version = text.real(0, "the version");
  if (version < 2 || version >= 3)
    text.fail("Gmsh format " + text.word(0) + " is not supported" + remedy);
  if (text.integer(1, "the file type", 0, 1) == 1)
    text.fail("binary Gmsh files are not supported" + remedy);
  expect_line(text, "$EndMeshFormat");
}

void read_nodes(TextReader& text, Mesh& mesh, NodePositions& positions) {
  std::int64_t const count = read_count(text, "the number of nodes");
  for (std::int64_t i = 0; i < count; ++i) {
    text.next_item("node", i, count);
    text.expect_size(4, 4, "a node (tag x y z)");
    std::int64_t const tag = text.integer(0, "a node's tag", 0, largest_tag);
    if (!positions.emplace(tag, static_cast<int>(mesh.nodes.size())).second)
      text.fail("node " + std::to_string(tag) + " is defined twice");
    mesh.nodes.push_back({text.real(1, "x"), text.real(2, "y"), text.real(3, "z")});
  }
  expect_line(text, "$EndNodes");
}

std::size_t element_dimension(TextReader const& text) {
  switch (text.integer(1, "an element's type")) {
  case 15: return 0;
  case 1: return 1;
  case 2: return 2;
  case 4: return 3;
  default:
    text.fail("element type " + text.word(1) +
              " is not supported: cells must be linear triangles (2) or tetrahedra (4)");
  }
}

void read_elements(TextReader& text, NodePositions const& positions, Simplices& simplices) {
  // Gmsh writes an element once for each physical group that holds it.
  std::set<std::vector<int>> seen;
  std::int64_t const count = read_count(text, "the number of elements");
  for (std::int64_t i = 0; i < count; ++i) {
    text.next_item("element", i, count);
    text.expect_size(4, text.size(), "an element (number type tag-count tags nodes)");
    std::size_t const dimension = element_dimension(text);
    auto const first = static_cast<std::size_t>(3 + text.integer(2, "an element's tag count"));
    std::size_t const end = first + dimension + 1;
    text.expect_size(end, end, std::to_string(dimension + 1) + " nodes after the element's tags");

    std::vector<int> corners;
    for (std::size_t field = first; field < end; ++field) {
      auto const node = positions.find(text.integer(field, "a node's tag", 0, largest_tag));
      if (node == positions.end()) text.fail("node " + text.word(field) + " is not in $Nodes");
      corners.push_back(node->second);
    }
    if (seen.insert(corners).second)
      std::copy(corners.begin(), corners.end(), std::back_inserter(simplices[dimension]));
  }
  expect_line(text, "$EndElements");
}

} // namespace

Mesh read_gmsh(TextReader& text) {
  Mesh mesh;
  NodePositions positions;
  Simplices simplices;
  do {
    std::string const section = text.word(0);
    if (section == "$MeshFormat")
      read_format(text);
    else if (section == "$Nodes")
      read_nodes(text, mesh, positions);
    else if (section == "$Elements")
      read_elements(text, positions, simplices);
    else if (section.starts_with('$'))
      skip_section(text);
    else
      text.fail_expecting("a section such as $Nodes");
  } while (text.next());

  mesh.dimension = simplices[3].empty() ? 2 : 3;
  mesh.cells = std::move(simplices[mesh.dimension]);
  mesh.boundary_elements = simplices[mesh.dimension - 1].size() / (mesh.corners() - 1);
  if (mesh.cells.empty()) text.fail_expecting("$Elements with triangles or tetrahedra");
  return mesh;
}

} // namespace examples
