// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Gmsh's text formats 2.2 and 4.1. The first lists nodes and elements one by one. The second lists
// them in blocks, one for each entity (point, curve, surface or volume) of the model.

#include "common/mesh_formats.hpp"

#include <set>
#include <unordered_map>
#include <utility>

namespace examples {
namespace {

constexpr std::int64_t largest_tag = std::int64_t{1} << 62;

/// The points, lines, triangles or tetrahedra of a file.
struct Simplices {
  std::vector<std::int64_t> corner_tags;
  std::vector<std::int64_t> lines; ///< of each in the file, since its nodes may come later

  // Only format 4.1 tells these.
  std::int64_t entities = 0;
  std::set<std::int64_t> meshed_entities;
};

class GmshReader {
public:
  explicit GmshReader(TextReader& text) : text_(text) {}

  Mesh read() {
    do {
      std::string const section = text_.word(0);
      if (!section.starts_with('$')) text_.fail_expecting("a section such as $Nodes");
      if (section == "$NOD") reject("Gmsh format 1 is");
      std::string const end = "$End" + section.substr(1);
      bool const is_read_whole = read_section(section);
      text_.next();
      while (!is_read_whole && text_.size() > 0 && text_.word(0) != end) text_.next();
      if (text_.size() == 0 || text_.word(0) != end) text_.fail_expecting(end);
    } while (text_.next());

    mesh_.dimension = simplices_[3].lines.empty() ? 2 : 3;
    mesh_.cells = corners_of(mesh_.dimension);
    mesh_.boundary_elements = corners_of(mesh_.dimension - 1).size() / (mesh_.corners() - 1);
    if (mesh_.cells.empty())
      text_.fail("the mesh has no triangles or tetrahedra in $Elements" + std::string(gmsh_saves));
    note_missing_entities();
    return std::move(mesh_);
  }

private:
  /// False if the section has more lines, which say nothing about the cells.
  bool read_section(std::string const& section) {
    if (section == "$MeshFormat") {
      read_format();
    } else if (section == "$Nodes" && has_blocks_) {
      read_node_blocks();
    } else if (section == "$Nodes" || section == "$ParametricNodes") {
      read_node_list(section == "$ParametricNodes");
    } else if (section == "$Elements") {
      has_blocks_ ? read_element_blocks() : read_element_list();
    } else {
      if (has_blocks_ && section == "$PartitionedEntities") read_partitions();
      if (has_blocks_ && section == "$Entities" && !is_partitioned_) count_entities();
      return false;
    }
    return true;
  }

  [[noreturn]] void reject(std::string const& subject) const {
    text_.fail(subject + " not supported; save the mesh as ASCII in format 4.1 or 2.2, as by: " +
               "gmsh FILE -save -format msh41 -o NEW_FILE");
  }

  void next_line(std::size_t fields, std::string_view what) {
    text_.next();
    text_.expect_size(fields, fields, what);
  }

  std::int64_t read_count(std::string_view what) {
    next_line(1, what);
    return text_.integer(0, what);
  }

  [[nodiscard]] std::int64_t node_tag(std::size_t field) const {
    return text_.integer(field, "a node's tag", 0, largest_tag);
  }

  void read_format() {
    next_line(3, "the format's version, file type and data size");
    double const version = text_.real(0, "the version");
    has_blocks_ = version == 4.1;
    if (!has_blocks_ && (version < 2 || version >= 3))
      reject("Gmsh format " + text_.word(0) + " is");
    if (text_.integer(1, "the file type", 0, 1) == 1) reject("binary Gmsh files are");
  }

  void count_entities() {
    next_line(4, "the numbers of points, curves, surfaces and volumes");
    for (std::size_t d = 0; d < 4; ++d)
      simplices_[d].entities = text_.integer(d, "a number of entities");
  }

  [[nodiscard]] std::size_t model_dimension() const { return simplices_[3].entities > 0 ? 3 : 2; }

  /// The elements of a partitioned mesh belong to the pieces of the model's entities.
  void read_partitions() {
    is_partitioned_ = true;
    read_count("the number of partitions");
    std::int64_t const count = read_count("the number of ghost entities");
    for (std::int64_t i = 0; i < count; ++i) {
      next_line(2, "a ghost entity (tag partition)");
      ghost_entities_.insert(text_.integer(0, "an entity's tag"));
    }
    count_entities();
  }

  /// Takes the coordinates from the current line, from `field` on.
  void add_node(std::int64_t tag, std::size_t field) {
    std::array const at{text_.real(field, "x"), text_.real(field + 1, "y"),
                        text_.real(field + 2, "z")};
    auto const [known, is_new] = positions_.emplace(tag, static_cast<int>(mesh_.nodes.size()));
    if (is_new) mesh_.nodes.push_back(at);
    if (mesh_.nodes[known->second] != at)
      text_.fail("node " + std::to_string(tag) + " is defined twice, at different places");
  }

  void read_node_list(bool is_parametric) {
    std::int64_t const count = read_count("the number of nodes");
    for (std::int64_t i = 0; i < count; ++i) {
      text_.next_item("node", i, count);
      if (is_parametric)
        text_.expect_size(6, 9, "a node (tag x y z dimension entity parameters)");
      else
        text_.expect_size(4, 4, "a node (tag x y z)");
      add_node(node_tag(0), 1);
    }
  }

  void read_node_blocks() {
    next_line(4, "the numbers of blocks and nodes, and the least and greatest tag");
    for (auto blocks = text_.integer(0, "the number of blocks"); blocks > 0; --blocks) {
      next_line(4, "a block of nodes (dimension entity parametric count)");
      std::size_t const parameters =
          text_.integer(0, "a block's dimension", 0, 3) * text_.integer(2, "parametric", 0, 1);
      std::vector<std::int64_t> tags;
      for (auto count = text_.integer(3, "the number of nodes"); count > 0; --count) {
        next_line(1, "a node's tag");
        tags.push_back(node_tag(0));
      }
      for (std::int64_t const tag : tags) {
        text_.next();
        text_.expect_size(3, 3 + parameters, "the coordinates of node " + std::to_string(tag));
        add_node(tag, 0);
      }
    }
  }

  [[nodiscard]] std::size_t dimension_of_type(std::size_t field) const {
    switch (text_.integer(field, "an element's type")) {
    case 15: return 0;
    case 1: return 1;
    case 2: return 2;
    case 4: return 3;
    default:
      text_.fail("element type " + text_.word(field) +
                 " is not supported: cells must be linear triangles (2) or tetrahedra (4), so mesh "
                 "with Mesh.ElementOrder = 1 and without recombining");
    }
  }

  /// Takes the corners from the current line, from `first` on.
  void add_element(std::size_t dimension, std::size_t first) {
    std::size_t const end = first + dimension + 1;
    text_.expect_size(end, end, std::to_string(dimension + 1) + " nodes after the element's tags");
    Simplices& simplices = simplices_[dimension];
    for (std::size_t field = first; field < end; ++field)
      simplices.corner_tags.push_back(node_tag(field));
    simplices.lines.push_back(text_.line());
  }

  void read_element_list() {
    std::int64_t const count = read_count("the number of elements");
    for (std::int64_t i = 0; i < count; ++i) {
      text_.next_item("element", i, count);
      text_.expect_size(4, text_.size(), "an element (number type tag-count tags nodes)");
      std::size_t const dimension = dimension_of_type(1);
      add_element(dimension, 3 + text_.integer(2, "an element's tag count"));
    }
  }

  void read_element_blocks() {
    next_line(4, "the numbers of blocks and elements, and the least and greatest tag");
    for (auto blocks = text_.integer(0, "the number of blocks"); blocks > 0; --blocks) {
      next_line(4, "a block of elements (dimension entity type count)");
      std::int64_t const count = text_.integer(3, "the number of elements");
      if (count == 0) continue;
      std::size_t const dimension = dimension_of_type(2);
      std::int64_t const entity = text_.integer(1, "an entity's tag", -TextReader::int_max);
      bool const is_ghost = dimension == model_dimension() && ghost_entities_.contains(entity);
      if (!is_ghost) simplices_[dimension].meshed_entities.insert(entity);
      for (std::int64_t i = 0; i < count; ++i) {
        text_.next_item("element", i, count);
        if (!is_ghost) add_element(dimension, 1);
      }
    }
  }

  [[nodiscard]] std::vector<int> corners_of(std::size_t dimension) const {
    Simplices const& simplices = simplices_[dimension];
    std::vector<int> corners;
    for (std::int64_t const tag : simplices.corner_tags) {
      auto const node = positions_.find(tag);
      if (node == positions_.end())
        text_.fail_at(simplices.lines[corners.size() / (dimension + 1)],
                      "node " + std::to_string(tag) + " is not in $Nodes");
      corners.push_back(node->second);
    }
    return without_repeats(corners, dimension + 1);
  }

  /// A part of a model is a mesh too, but its measure must not pass for that of the whole.
  void note_missing_entities() {
    Simplices const& cells = simplices_[model_dimension()];
    auto const meshed = std::ssize(cells.meshed_entities);
    if (meshed >= cells.entities) return;
    mesh_.note = "the file has cells for " + std::to_string(meshed) + " of the model's " +
                 std::to_string(cells.entities) + (is_partitioned_ ? " partitioned" : "") +
                 (model_dimension() == 3 ? " volumes" : " surfaces") +
                 (is_partitioned_ ? "" : gmsh_saves);
  }

  TextReader& text_;
  Mesh mesh_;
  bool has_blocks_ = false;
  bool is_partitioned_ = false;
  std::unordered_map<std::int64_t, int> positions_; ///< by tag, which may have gaps
  std::array<Simplices, 4> simplices_;              ///< by dimension
  std::set<std::int64_t> ghost_entities_;           ///< copies of other partitions' cells
};

} // namespace

Mesh read_gmsh(TextReader& text) {
  return GmshReader(text).read();
}

} // namespace examples
