// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Runs the examples as a user would, and compares what they print with known values.

#include "common/picture.hpp"
#include "tests/run.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace examples::tests {

BOOST_AUTO_TEST_SUITE(programs)

BOOST_AUTO_TEST_CASE(lumped_mass_meshes_the_unit_cube) {
  // Node 0 is in the 6 tetrahedra of one small cube, and moving it sweeps two triangles a face.
  double const h = 1.0 / 16;
  check_values(run(LUMPED_MASS), {{"nodes", 17 * 17 * 17},
                                  {"cells", 6 * 16 * 16 * 16},
                                  {"total measure", 1},
                                  {"lumped value, node 0", h * h * h / 4},
                                  {"lumped value, node 1", h * h * h / 3},
                                  {"largest lumped value", h * h * h},
                                  {"gradient, node 0, x", -h * h / 3},
                                  {"gradient, node 0, z", -h * h / 3},
                                  {"measure from the gradient", 1}});
}

BOOST_AUTO_TEST_CASE(lumped_mass_takes_either_orientation_and_flat_cells) {
  std::string const rectangle = "NDIME= 2\nNELEM= 3\n5 0 1 2\n5 0 3 2\n5 0 1 1\n"
                                "NPOIN= 4\n0 0\n3 0\n3 2\n0 2\nNMARK= 0\n";
  check_values(run(LUMPED_MASS, file_with("a rectangle.su2", rectangle)),
               {{"total measure", 6},
                {"lumped value, node 0", 2},
                {"lumped value, node 1", 1},
                {"gradient, node 0, x", -1},
                {"gradient, node 0, y", -1.5},
                {"gradient, node 0, z", 0}});
}

BOOST_AUTO_TEST_CASE(sparse_products_makes_its_own_matrix) {
  // Only rows on the grid's edges lack the entries that would cancel their diagonal.
  check_values(run(SPARSE_PRODUCTS), {{"entries after expansion", (5 * 100 * 100) - (4 * 100)},
                                      {"total of the row sums", 450},
                                      {"first row sum", 2.5},
                                      {"last row sum", 2},
                                      {"first entry of A^T x", 4.5 - (1.5 * 2) - 101}});
}

BOOST_AUTO_TEST_CASE(sparse_products_takes_rectangular_and_empty_matrices) {
  std::string const banner = "%%MatrixMarket matrix coordinate integer general\n";
  check_values(
      run(SPARSE_PRODUCTS, file_with("wide.mtx", banner + "2 3 3\n2 3 5\n1 1 7\n1 3 -1\n")),
      {{"first row sum", 6},
       {"last row sum", 5},
       {"median entries per row", 1.5},
       {"first entry of A^T x", 7},
       {"last entry of A^T x", 9}});
  check_values(run(SPARSE_PRODUCTS, file_with("empty.mtx", banner + "3 2 0\n")),
               {{"rows", 3}, {"most entries per row", 0}, {"total of A^T x", 0}});
}

BOOST_AUTO_TEST_CASE(graph_attention_weighs_each_papers_citations) {
  // Each number up to 1000 divides a larger one up to 2000.
  check_values(run(GRAPH_ATTENTION),
               {{"papers", 2000}, {"its citations", 1999}, {"total attention", 1000}});
  double const first = 1 / (1 + std::exp(std::sin(2.0) - std::sin(1.0)));
  for (char const* text : {"7 1\n7 2\n", "# cited citing\r\n\r\n7\t1 % first\r\n\r\n7 2"}) {
    check_values(run(GRAPH_ATTENTION, file_with("two.cites", text)),
                 {{"loss", (first * std::cos(1.0)) + ((1 - first) * std::cos(2.0))},
                  {"largest key gradient", first * (1 - first) * (std::cos(1.0) - std::cos(2.0))},
                  {"its paper", 1}});
  }
  check_failure(run(GRAPH_ATTENTION, file_with("odd.cites", "7 1\n7\n")), "odd.cites:2: ");
}

BOOST_AUTO_TEST_CASE(bad_input_gives_a_message_and_a_failing_status) {
  check_failure(run(LUMPED_MASS, file_with("short.su2", "NDIME= 2\nNELEM= 2\n5 0 1 2\n")),
                "short.su2:3: the file ends before element 2 of 2");
  check_failure(run(SPARSE_PRODUCTS, "absent.mtx"), "absent.mtx: No such file or directory");
  check_failure(run(LUMPED_MASS, "--mesh"), "usage: lumped_mass");
}

BOOST_AUTO_TEST_CASE(rotate_images_recovers_the_angles) {
  std::filesystem::remove_all("rotated");
  check_values(run(ROTATE_IMAGES), {{"image 0 rows", 61},
                                    {"image 0 recovered degrees", 20},
                                    {"image 1 recovered degrees", -17},
                                    {"image 2 recovered degrees", 14}});
  BOOST_TEST(read_picture("rotated/2-waves-rotated.ppm").columns == 150);
  check_failure(run(ROTATE_IMAGES, file_with("short.pgm", "P5 2 2 255 abc")),
                "short.pgm: 2 x 2 pixels take 4 bytes, but the file has 3");
}

BOOST_AUTO_TEST_SUITE_END()

// The expected values come from exact rational arithmetic on the files' numbers. The suite runs
// only when it is named, from the data folder.
BOOST_AUTO_TEST_SUITE(real_data, *boost::unit_test::disabled())

// The loss and its gradient here come from Python's floats instead.
BOOST_AUTO_TEST_CASE(cora) {
  check_values(run(GRAPH_ATTENTION, "graphs/cora.cites"),
               {{"papers", 2708},
                {"citations", 5429},
                {"most cited paper", 35},
                {"its citations", 166},
                {"total attention", 1565},
                {"loss", 23.3578962350475},
                {"largest key gradient", 1.45325298777573},
                {"its paper", 116553}});
}

BOOST_AUTO_TEST_CASE(naca0012) {
  check_values(run(LUMPED_MASS, "meshes/naca0012.su2"),
               {{"nodes", 5233},
                {"cells", 10216},
                {"boundary elements", 250},
                {"total measure", 1253.25049998682},
                {"lumped value, node 0", 1.32977546994658e-07},
                {"lumped value, node 1", 4.41029087840862e-07},
                {"lumped value, last node", 2.62279571138424},
                {"largest lumped value", 6.10580421925231},
                {"its node", 5151}});
}

BOOST_AUTO_TEST_CASE(nested_cubes) {
  check_values(run(LUMPED_MASS, "meshes/nested_cubes.msh"),
               {{"nodes", 138},
                {"cells", 520},
                {"boundary elements", 240},
                {"total measure", 1},
                {"lumped value, node 0", 0.00504832822606607},
                {"lumped value, node 1", 0.00504832822607195},
                {"lumped value, last node", 0.00350303742685363},
                {"largest lumped value", 0.0192094358311351},
                {"its node", 12}});
}

BOOST_AUTO_TEST_CASE(adder_dcop_05) {
  check_values(run(SPARSE_PRODUCTS, "graphs/adder_dcop_05.mtx"),
               {{"rows", 1813},
                {"entries after expansion", 11097},
                {"median entries per row", 5},
                {"most entries per row", 1310},
                {"total of the row sums", 25.5029238743366},
                {"first row sum", -5.8125008321855e-09},
                {"last row sum", 1.00000099992519},
                {"largest row sum", 5.06163487413757},
                {"its row", 135}});
}

BOOST_AUTO_TEST_CASE(hang_glider_2) {
  check_values(run(SPARSE_PRODUCTS, "graphs/hangGlider_2.mtx"),
               {{"rows", 1647},
                {"entries after expansion", 14754},
                {"median entries per row", 8},
                {"most entries per row", 1463},
                {"total of the row sums", 5997.7755496544},
                {"first row sum", 337.71528103389},
                {"last row sum", 99},
                {"largest row sum", 5058.76311537273},
                {"its row", 36}});
}

BOOST_AUTO_TEST_CASE(photographs) {
  std::string const output =
      "--output=" + (std::filesystem::path(ROTATE_IMAGES) += "_output").string();
  check_values(
      run(ROTATE_IMAGES, {output, "images/microaneurysms.pgm", "images/text.pgm",
                          "images/clock_motion.pgm", "images/cell.pgm", "images/chelsea.ppm"}),
      {{"image 0 mean", 99.3398692810458},
       {"image 0 at (10.25, 20.75)", 79.1875},
       {"image 1 mean", 129.262004256645},
       {"image 1 at (10.25, 20.75)", 129.8125},
       {"image 2 mean", 146.331533333333},
       {"image 2 at (10.25, 20.75)", 166.0625},
       {"image 3 mean", 67.9607327823691},
       {"image 3 at (10.25, 20.75)", 72.25},
       {"image 4 mean", 115.305141660508},
       {"image 4 at (10.25, 20.75)", 152.375},
       {"image 4 recovered degrees", 8}});
}

BOOST_AUTO_TEST_CASE(rajat01) {
  check_values(run(SPARSE_PRODUCTS, "graphs/rajat01.mtx"), {{"rows", 6833},
                                                            {"entries after expansion", 43250},
                                                            {"median entries per row", 5},
                                                            {"most entries per row", 1442},
                                                            {"total of the row sums", 43250},
                                                            {"first row sum", 2},
                                                            {"last row sum", 1},
                                                            {"largest row sum", 1442},
                                                            {"its row", 1282}});
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace examples::tests
