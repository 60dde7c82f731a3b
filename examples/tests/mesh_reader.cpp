// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/mesh.hpp"
#include "tests/bad_input.hpp"

#include <algorithm>
#include <sstream>

namespace examples::tests {
namespace {

// Two tetrahedra on one face, with a point, a line and a boundary triangle.
constexpr char const* gmsh = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
1
3 1 "the solid"
$EndPhysicalNames
$Nodes
5
10 0 0 0
7 1.0 0 0
30 0 +1e0 0
5000000000 0 0 1
2 0 0 -.5
$EndNodes
$Elements
5
1 15 0 10
2 1 2 9 9 10 7
3 2 2 2 2 10 7 5000000000
4 4 2 1 1 10 7 30 5000000000
5 4 4 1 1 1 -2 10 30 7 2
$EndElements
)";

// The same in format 4.1, whose second block of nodes has a parameter along its curve.
constexpr char const* format_41 = "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n";
constexpr char const* entities = R"($Entities
1 0 0 2
1 0 0 0 0
1 0 0 0 1 1 1 0 0
2 0 0 -0.5 1 1 0 0 0
$EndEntities
)";
constexpr char const* node_blocks = R"($Nodes
4 5 2 5000000000
0 1 0 1
10
0 0 0
1 1 1 2
7
30
1 0 0 0.25
0 1 0 0.75
2 1 0 0
3 1 0 2
5000000000
2
0 0 1
0 0 -0.5
$EndNodes
)";
constexpr char const* element_blocks = R"($Elements
4 4 1 9
0 1 15 1
1 10
2 1 2 1
3 10 7 5000000000
3 1 4 1
9 10 7 30 5000000000
3 2 4 1
5 10 30 7 2
$EndElements
)";

std::string gmsh_41() {
  return std::string(format_41) + entities + node_blocks + element_blocks;
}

constexpr char const* su2_cells = "NELEM= 2\n5 0 1 2 0\n5\t0\t2\t3\n";
constexpr char const* su2_nodes = "NPOIN= 4\n0 0 0\n2 0 1\n2 1 2\n0 1.25 3\n";
constexpr char const* su2_markers = "NMARK= 1\nMARKER_TAG= wall\nMARKER_ELEMS= 2\n3 0 1\n3 1 2\n";

std::string su2() {
  return std::string("NDIME= 2\n") + su2_cells + su2_nodes + su2_markers;
}

Mesh read(std::string const& text) {
  std::istringstream input(text);
  return read_mesh(input, "mesh");
}

bool same(Mesh const& a, Mesh const& b) {
  return a.dimension == b.dimension && a.nodes == b.nodes && a.cells == b.cells &&
         a.boundary_elements == b.boundary_elements && a.note == b.note;
}

} // namespace

BOOST_AUTO_TEST_SUITE(mesh_reader)

BOOST_AUTO_TEST_CASE(gmsh_nodes_keep_file_order_whatever_their_tags) {
  BOOST_TEST(same(read(gmsh), {3,
                               {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, -0.5}},
                               {0, 1, 2, 3, 0, 2, 1, 4},
                               1}));
}

BOOST_AUTO_TEST_CASE(gmsh_triangles_are_the_cells_when_there_are_no_tetrahedra) {
  Mesh const mesh = read(edited(edited(gmsh, "4 4 2 1 1 10", "4 2 2 1 1"), "5 4 4 1", "5 15 7 1"));
  BOOST_TEST(mesh.dimension == 2);
  BOOST_TEST(mesh.cells == (std::vector{0, 1, 3, 1, 2, 3}));
  BOOST_TEST(mesh.boundary_elements == 1U);
}

BOOST_AUTO_TEST_CASE(gmsh_sections_come_in_any_order_and_may_repeat) {
  std::string const others = "$Comments\n$Nodes\n$EndComments\n$Periodic\n0\n$EndPeriodic\n";
  BOOST_TEST(same(read(gmsh_41()), read(gmsh)));
  BOOST_TEST(same(read(others + format_41 + element_blocks + node_blocks + others), read(gmsh)));
  BOOST_TEST(same(read(gmsh_41() + gmsh_41()), read(gmsh)));
}

BOOST_AUTO_TEST_CASE(gmsh_nodes_may_have_parameters) {
  std::string text = gmsh;
  auto const first = text.find("$Nodes");
  text.replace(first, text.find("$Elements") - first,
               "$ParametricNodes\n5\n10 0 0 0 0 1\n7 1 0 0 1 4 0.5\n30 0 1 0 2 1 0.5 0.5\n"
               "5000000000 0 0 1 3 1\n2 0 0 -0.5 3 1\n$EndParametricNodes\n");
  BOOST_TEST(same(read(text), read(gmsh)));
}

BOOST_AUTO_TEST_CASE(a_part_of_a_gmsh_model_gets_a_note) {
  auto const note_of = [](std::string const& text) { return read(text).note; };
  BOOST_TEST(note_of(edited(gmsh_41(), "3 2 4 1\n5 10 30 7 2", "3 2 4 0"))
                 .starts_with("the file has cells for 1 of the model's 2 volumes"));
  BOOST_TEST(note_of(format_41 + std::string(entities) + node_blocks +
                     "$Elements\n1 1 1 1\n2 1 2 1\n1 10 7 30\n$EndElements\n")
                 .starts_with("the file has cells for 0 of the model's 2 volumes"));
}

BOOST_AUTO_TEST_CASE(gmsh_partitions_make_one_mesh_and_their_ghosts_are_no_cells) {
  std::string const partitions = "$PartitionedEntities\n2\n1\n8 1\n0 0 0 2\n"
                                 "1 3 1 1 1 0 0 0 1 1 1 0 0\n2 3 2 1 2 0 0 -0.5 1 1 0 0 0\n"
                                 "$EndPartitionedEntities\n$Nodes\n";
  std::string const both = edited(gmsh_41(), "$Nodes\n", partitions);
  BOOST_TEST(same(read(both), read(gmsh)));
  Mesh const first = read(edited(both, "3 2 4 1", "3 8 4 1"));
  BOOST_TEST(first.cells == (std::vector{0, 1, 2, 3}));
  BOOST_TEST(first.note.starts_with("the file has cells for 1 of the model's 2 partitioned"));
}

BOOST_AUTO_TEST_CASE(a_cell_in_two_groups_counts_once_whatever_the_order_of_its_corners) {
  std::array<std::string, 4> corners{"10", "2", "30", "7"};
  do {
    std::string const cell = corners[0] + " " + corners[1] + " " + corners[2] + " " + corners[3];
    std::string const again = "8 2 0 7 10 5000000000\n9 4 2 8 1 " + cell + "\n$EndElements";
    BOOST_TEST(
        same(read(edited(edited(gmsh, "$EndElements", again), "$Elements\n5", "$Elements\n7")),
             read(gmsh)));
  } while (std::next_permutation(corners.begin(), corners.end()));
  BOOST_TEST(
      same(read(edited(su2(), "NELEM= 2\n5 0 1 2 0", "NELEM= 3\n5 0 1 2\n5 0 2 1")), read(su2())));
  BOOST_TEST(
      same(read(edited(su2(), "NMARK= 1", "NMARK= 2\nMARKER_TAG= a\nMARKER_ELEMS= 1\n3 1 0")),
           read(su2())));
}

BOOST_AUTO_TEST_CASE(su2_gives_triangles_and_tetrahedra) {
  BOOST_TEST(same(read(su2()),
                  {2, {{0, 0, 0}, {2, 0, 0}, {2, 1, 0}, {0, 1.25, 0}}, {0, 1, 2, 0, 2, 3}, 2}));
  BOOST_TEST(same(read("NDIME=3\nNELEM=1\n10 3 2 1 0\nNPOIN=4 4\n0 0 0\n1 0 0\n0 2 0\n0 0 3\n"),
                  {3, {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}}, {3, 2, 1, 0}, 0}));
}

BOOST_AUTO_TEST_CASE(su2_sections_come_in_any_order_and_what_follows_is_ignored) {
  std::string const header = "NZONE= 1\nIZONE= 1\nNDIME = 2\nAOA_OFFSET= 0\n";
  BOOST_TEST(same(read(header + su2_markers + su2_nodes + su2_cells + "FFD_NBOX= 1\n0.5 1\n"),
                  read(su2())));
}

BOOST_AUTO_TEST_CASE(line_ends_blank_lines_comments_and_a_byte_order_mark_change_nothing) {
  std::string const header = "NDIME= 2\n";
  for (std::string const& text : {std::string(gmsh), gmsh_41(), su2(),
                                  header + su2_cells + su2_nodes, header + su2_nodes + su2_cells}) {
    for (char const* line_end : {"\r\n", " \t\n\n  ", " % note\n", "\n# note\n"})
      BOOST_TEST(same(read(line_end + edited(text, "\n", line_end)), read(text)));
    BOOST_TEST(same(read(text.substr(0, text.size() - 1)), read(text)));
    BOOST_TEST(same(read(byte_order_mark + text), read(text)));
  }
}

BOOST_AUTO_TEST_CASE(a_file_cut_anywhere_is_rejected) {
  std::string const cells_last =
      "NDIME= 2\n" + std::string(su2_nodes) + "NELEM= 3\n5 0 1 2 0\n5 0 2 3 1\n5 0 1 3 2\n";
  for (std::string const& text : {std::string(gmsh), gmsh_41(), su2(), cells_last}) {
    std::size_t const markers = text.find("NMARK"); // which may be left out
    for (std::size_t size = 0; size + 1 < text.size(); ++size) {
      if (size != markers && size + 1 != markers)
        BOOST_TEST(!error_of(read, text.substr(0, size)).empty(), "cut at byte " << size);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_bad_gmsh_file_gets_its_line_and_cause) {
  check_faults(
      read, gmsh,
      {{"$MeshFormat", "\x89PNG", "mesh:1: expected $MeshFormat (a Gmsh mesh) or NDIME="},
       {"\n", "\r", "mesh:1: a carriage return is inside the line"},
       {"2.2 0", "4 0", "mesh:2: Gmsh format 4 is not supported; save the mesh as ASCII"},
       {"$MeshFormat", "$NOD", "mesh:1: Gmsh format 1 is not supported; save the mesh as ASCII"},
       {"2.2 0", "2.2 1", "mesh:2: binary Gmsh files are not supported"},
       {"$Nodes\n5", "$Nodes\n-5", "mesh:9: the number of nodes must be a whole number"},
       {"$Nodes\n5", "$Nodes\n4", "mesh:14: expected $EndNodes, but found \"2 0 0 -.5\""},
       {"$Nodes\n5", "$Nodes\n2000000000", "mesh:15: expected a node (tag x y z)"},
       {"1.0", "1,0", "mesh:11: x must be a finite number such as -1.5e3, not \"1,0\""},
       {"+1e0", "nan", "mesh:12: y must be a finite number"},
       {"-.5", "1e999", "mesh:14: z must be a finite number"},
       {"\n30 ", "\n7 ", "mesh:12: node 7 is defined twice"},
       {"30 7 2", "30 7 3", "mesh:22: node 3 is not in $Nodes"},
       {"30 7 2", "30 7", "mesh:22: expected 4 nodes after the element's tags"},
       {"\n4 4 2", "\n4 5 2", "mesh:21: element type 5 is not supported"},
       {"Elements", "Other", "mesh:23: the mesh has no triangles or tetrahedra"}});
  check_faults(read, gmsh_41(),
               {{"4.1 0", "4.1 1", "mesh:2: binary Gmsh files are not supported; save the mesh"},
                {"4 5 2", "3 5 2", "mesh:21: expected $EndNodes"},
                {"1 1 1 2", "1 1 0 2", "mesh:18: expected the coordinates of node 7"},
                {"3 2 4 1", "3 2 11 1", "mesh:35: element type 11 is not supported"},
                {"3 2 4 1", "3 2 4 2", "mesh:37: expected 4 nodes"},
                {"30 7 2", "30 7 3", "mesh:36: node 3 is not in $Nodes"}});
}

BOOST_AUTO_TEST_CASE(a_bad_su2_file_gets_its_line_and_cause) {
  check_faults(read, su2(),
               {{"NDIME= 2", "NDIME= 4", "mesh:1: NDIME must be a whole number from 2 to 3"},
                {"NDIME", "NZONE", "mesh:1: a mesh of several zones is not supported"},
                {"NELEM= 2", "NELEM= 1", "mesh:4: expected the end of the list"},
                {"NELEM= 2", "NELEM= 3", "mesh:5: an element's type must be a whole number"},
                {su2_cells, "NELEM= 0\n", "mesh:2: the mesh has no cells"},
                {"5 0 1 2", "9 0 1 2 3", "mesh:3: element type 9 is not supported"},
                {"5 0 1 2", "5 0 4 2", "mesh:3: node 4 does not exist (4 nodes, numbered from 0)"},
                {"5 0 1 2", "5 0 -1 2", "mesh:3: a node's number must be a whole number"},
                {"2 1 2", "2 2", "mesh:8: expected as many fields as the first node has"},
                {"1.25 3", "1.25 0.5", "mesh:9: a node's number must be a whole number"},
                {"3 1 2", "3 1 9", "mesh:14: node 9 does not exist"},
                {"ELEMS= 2", "ELEMS= 3", "mesh:14: the file ends before element 3 of 3"}});
}

BOOST_AUTO_TEST_CASE(an_unreadable_path_is_named_with_the_reason) {
  auto const read_path = [](std::string const& path) { return read_mesh(path); };
  BOOST_TEST(error_of(read_path, "absent.msh") == "absent.msh: No such file or directory");
  BOOST_TEST(error_of(read_path, ".") == ".: Is a directory");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace examples::tests
