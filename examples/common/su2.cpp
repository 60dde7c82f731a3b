// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/mesh_formats.hpp"

#include <set>

namespace examples {
namespace {

/// Elements may come before the nodes, so their largest node number is checked at the end.
struct LargestNode {
  std::int64_t number = -1;
  std::int64_t line = 0;
};

void expect_keyword(TextReader& text, std::string const& keyword) {
  if (!text.next() || text.word(0) != keyword) text.fail_expecting(keyword + "=");
}

/// Reads the simplices that the current line counts. A line may end with the element's number.
std::vector<int> read_elements(TextReader& text, int dimension, LargestNode& largest) {
  struct Kind {
    int vtk_type;
    char const* name;
  };
  constexpr std::array<Kind, 3> kinds{{{3, "line"}, {5, "triangle"}, {10, "tetrahedron"}}};
  Kind const kind = kinds.at(dimension - 1);
  std::size_t const corners = dimension + 1;
  std::string const form = "a type and the " + std::to_string(corners) + " nodes of a " + kind.name;

  std::vector<int> nodes;
  std::int64_t const count = text.integer(1, "the number of elements");
  std::int64_t numbered = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    text.next_item("element", i, count);
    if (text.integer(0, "an element's type") != kind.vtk_type)
      text.fail("element type " + text.word(0) + " is not supported: it must be a linear " +
                kind.name + " (" + std::to_string(kind.vtk_type) + ") here");
    text.expect_size(corners + 1, corners + 2, form);
    if (text.size() == corners + 2) ++numbered;
    if (!text.line_is_complete() && i > 1 && numbered == i && text.size() == corners + 1)
      text.fail("the file is cut short: all other elements end with their number");
    for (std::size_t field = 1; field <= corners; ++field) {
      std::int64_t const node = text.integer(field, "a node's number");
      if (node > largest.number) largest = {.number = node, .line = text.line()};
      nodes.push_back(static_cast<int>(node));
    }
  }
  return nodes;
}

/// A line may end with the node's local and global numbers. Only its position counts.
void read_nodes(TextReader& text, Mesh& mesh) {
  std::size_t const dimension = mesh.dimension;
  std::int64_t const count = text.integer(1, "the number of nodes");
  std::size_t fields = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    text.next_item("node", i, count);
    text.expect_size(dimension, dimension + 2, dimension == 2 ? "a node (x y)" : "a node (x y z)");
    // Otherwise a node that lacks a coordinate would take its own number for one.
    if (i == 0) fields = text.size();
    text.expect_size(fields, fields, "as many fields as the first node has");
    auto& node = mesh.nodes.emplace_back();
    for (std::size_t d = 0; d < dimension; ++d) node[d] = text.real(d, "a coordinate");
    for (std::size_t d = dimension; d < fields; ++d) text.integer(d, "a node's number");
  }
}

void read_markers(TextReader& text, Mesh& mesh, LargestNode& largest) {
  std::int64_t const count = text.integer(1, "the number of markers");
  std::vector<int> all;
  for (std::int64_t i = 0; i < count; ++i) {
    expect_keyword(text, "MARKER_TAG");
    expect_keyword(text, "MARKER_ELEMS");
    std::vector<int> const marked = read_elements(text, mesh.dimension - 1, largest);
    all.insert(all.end(), marked.begin(), marked.end());
  }
  mesh.boundary_elements = without_repeats(all, mesh.corners() - 1).size() / (mesh.corners() - 1);
}

void read_cells(TextReader& text, Mesh& mesh, LargestNode& largest) {
  mesh.cells = without_repeats(read_elements(text, mesh.dimension, largest), mesh.corners());
  if (mesh.cells.empty()) text.fail(std::string("the mesh has no cells") + gmsh_saves);
}

int read_dimension(TextReader& text) {
  if (text.word(0) == "NZONE") {
    if (text.integer(1, "NZONE") != 1) text.fail("a mesh of several zones is not supported");
    text.next();
    if (text.word(0, "NDIME=") == "IZONE") text.next();
  }
  if (text.word(0, "NDIME=") != "NDIME") text.fail_expecting("NDIME=");
  return static_cast<int>(text.integer(1, "NDIME", 2, 3));
}

} // namespace

Mesh read_su2(TextReader& text) {
  Mesh mesh;
  mesh.dimension = read_dimension(text);
  LargestNode largest;
  std::set<std::string> unread{"NELEM", "NPOIN", "NMARK"};
  // What follows these sections (deformation boxes, periodic transformations) is not the mesh.
  while (!unread.empty() && text.next()) {
    std::string const keyword = text.word(0);
    if (keyword == "AOA_OFFSET" || keyword == "AOS_OFFSET") continue;
    if (unread.erase(keyword) == 0)
      text.fail_expecting("the end of the list, and then one of NELEM=, NPOIN= and NMARK= that "
                          "has not come yet");
    if (keyword == "NELEM")
      read_cells(text, mesh, largest);
    else if (keyword == "NPOIN")
      read_nodes(text, mesh);
    else
      read_markers(text, mesh, largest);
  }

  unread.erase("NMARK"); // The markers may be left out.
  if (!unread.empty()) text.fail_expecting(*unread.rbegin() + "=");
  if (largest.number >= std::ssize(mesh.nodes))
    text.fail_at(largest.line, "node " + std::to_string(largest.number) + " does not exist (" +
                                   std::to_string(mesh.nodes.size()) + " nodes, numbered from 0)");
  return mesh;
}

} // namespace examples
