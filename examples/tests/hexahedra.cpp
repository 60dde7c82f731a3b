// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The cantilever: what it prints, and the file that it writes.

#include "tests/run.hpp"

#include <cstddef>
#include <filesystem>
#include <iterator>
#include <vector>

namespace examples::tests {
namespace {

/// 0.2 * 8^3 / (3 * 1000 / 12) by bending, and 0.2 * 8 * 2.6 * 15.3 / (13 * 1000) by shear.
constexpr double in_theory = 0.4096 + 0.004896;

/// The `count` numbers that follow the line `heading`, which comes next in the file.
std::vector<double> section(std::istream& file, std::string const& heading, std::size_t count) {
  std::string line;
  std::getline(file >> std::ws, line);
  BOOST_TEST_REQUIRE(line == heading);
  std::vector<double> numbers(count);
  for (double& x : numbers) file >> x;
  BOOST_TEST_REQUIRE(!file.fail());
  return numbers;
}

/// Checks the file of a beam of 2 x 2 x 16 cells, and returns the mean deflection of its tip.
double deflection_in(std::string const& path) {
  std::ifstream file(path);
  for (char const* line :
       {"# vtk DataFile Version 3.0", "Sporos", "ASCII", "DATASET UNSTRUCTURED_GRID"})
    section(file, line, 0);
  auto const x = section(file, "POINTS 153 double", 3 * 153);
  auto const cells = section(file, "CELLS 64 576", 576);
  BOOST_TEST(section(file, "CELL_TYPES 64", 64) == std::vector<double>(64, 12));
  section(file, "POINT_DATA 153", 0);
  auto const u = section(file, "VECTORS displacement double", 3 * 153);
  BOOST_TEST((file >> std::ws).eof());

  constexpr int order_of_vtk[8][3] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0},
                                      {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}};
  for (std::size_t first = 0; first < cells.size(); first += 9) {
    BOOST_TEST(cells[first] == 8);
    auto const at = [&](int a, int d) {
      return x.at(3 * static_cast<std::size_t>(cells[first + 1 + a]) + d);
    };
    for (int a = 0; a < 8; ++a) {
      for (int d = 0; d < 3; ++d) BOOST_TEST(at(a, d) - at(0, d) == 0.5 * order_of_vtk[a][d]);
    }
  }

  auto const width = [](double place) { return place == 0.5 ? 0.5 : 0.25; };
  double deflection = 0;
  for (std::size_t i = 0; i < x.size(); i += 3) {
    if (x[i] == 0) BOOST_TEST(std::hypot(u[i], u[i + 1], u[i + 2]) == 0);
    if (x[i] == 8) deflection -= width(x[i + 1]) * width(x[i + 2]) * u[i + 2];
  }
  return deflection;
}

std::filesystem::path empty_folder(std::string const& name) {
  std::filesystem::remove_all(name);
  std::filesystem::create_directory(name);
  return name;
}

std::ptrdiff_t files_in(std::filesystem::path const& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

} // namespace

BOOST_AUTO_TEST_SUITE(hexahedra)

BOOST_AUTO_TEST_CASE(the_beam_tends_to_theory_and_its_file_has_the_same_tip) {
  auto const folder = empty_folder("bent_beam");
  std::string const path = file_with(folder / "beam.vtk", "an older file");
  Outcome const outcome = run(HEXAHEDRA, {"--across=2", path});
  check_values(
      outcome,
      {{"cells", 64}, {"by beam theory", in_theory}, {"tip deflection", deflection_in(path)}});
  BOOST_TEST(files_in(folder) == 1);
  BOOST_TEST(value_of(outcome, "residual 3") < 1e-5);
  double const coarse = value_of(outcome, "tip deflection");
  BOOST_TEST(std::abs(value_of(outcome, "elastic energy") / (0.2 * coarse / 2) - 1) < 0.01);

  // The error of a mesh goes with the square of its cells' size.
  double const fine = value_of(run(HEXAHEDRA, "--across=3"), "tip deflection");
  BOOST_TEST(std::abs((9 * fine - 4 * coarse) / 5 / in_theory - 1) < 0.025);
}

BOOST_AUTO_TEST_CASE(a_bad_path_fails_before_the_work_and_leaves_nothing) {
  auto const folder = empty_folder("unwritten_beam");
  std::filesystem::create_directory(folder / "taken");
  for (std::string const path : {folder / "missing" / "beam.vtk", folder / "taken"}) {
    Outcome const outcome = run(HEXAHEDRA, path);
    check_failure(outcome, path + ": the file cannot be written");
    BOOST_TEST(outcome.output.find("residual") == std::string::npos);
  }
  BOOST_TEST(files_in(folder) == 1);
}

BOOST_AUTO_TEST_CASE(bad_arguments_get_the_usage) {
  for (char const* argument : {"--across=1", "--across=33", "--across=2x", "--across=", "--other"})
    check_failure(run(HEXAHEDRA, argument), "usage: hexahedra");
  check_failure(run(HEXAHEDRA, {"one.vtk", "two.vtk"}), "usage: hexahedra");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace examples::tests
