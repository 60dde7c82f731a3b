// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Finds a stiff lump inside a body from how the body moves. The body is stretched and let go, and
// filmed through 1000 steps. The gradient of the misfit between that film and a simulated one, by
// the stiffness of every cell, comes from a tape with 20 checkpoints.

#include "common/elastic_body.hpp"
#include "common/vtk_file.hpp"
#include "inverse_elasticity/descent.hpp"

#include <sporos/tape.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace examples {
namespace {

constexpr char const* usage = "usage: inverse_elasticity [--iterations N] [MESH]\n"
                              "MESH is an ASCII Gmsh or SU2 file of tetrahedra; the default is a "
                              "cube.\nN is 30 by default. The result goes to stiffness.vtk.\n";

using sporos::lazy;
using Point = sporos::Vector<double, 3>;
using Film = Kokkos::View<double**, Kokkos::LayoutRight>; ///< a frame in each row

constexpr int steps = 1000;
constexpr int steps_per_frame = 50;

struct Cell {
  KOKKOS_FUNCTION auto operator()(auto const& x, RestShape const& rest,
                                  auto const& stiffness) const {
    return stiffness * NeoHookean{}(x, rest);
  }
};

class Experiment {
public:
  Experiment(Exec const& exec, Mesh const& mesh)
      : body_(exec, mesh, 1.2, false), plan_(sporos::make_plan(exec, by_node(x_), body_.cells())) {
    std::vector<RestShape> const shapes = to_host(exec, body_.rest);
    Numbers masses(x_.size());
    double volume = 0;
    double thinnest = std::numeric_limits<double>::max();
    for (std::size_t i = 0; i < mesh.cells.size(); ++i) {
      RestShape const& shape = shapes[i / 4];
      for (int c = 0; c < 3; ++c) masses[(3 * mesh.cells[i]) + c] += shape.volume / 4;
      volume += shape.volume / 4;
      thinnest = std::min(thinnest, 1 / std::sqrt(dot(shape.inverse, shape.inverse)));
    }
    for (double& mass : masses) mass = mass > 0 ? 1 / mass : 0;
    inverse_masses_ = to_device(exec, "inverse masses", masses);
    dt_ = std::min(0.5 * std::cbrt(volume) / steps, 0.05 * thinnest);
  }

  /// Runs the steps on a tape, which follows what comes of `log_stiffness` if it watches that.
  void shoot(sporos::Tape const& tape, Film const& film, Field const& log_stiffness) const {
    tape.constant(body_.rest, inverse_masses_);
    sporos::assign(tape, stiffness_, exp(lazy(log_stiffness)));
    sporos::assign(tape, x_, body_.x);
    sporos::assign(tape, v_, 0);
    auto const step = [this, film](sporos::Tape& on, int k) {
      sporos::autodiff_sum(on, stiffness_.size(), Cell{},
                           sporos::gathered<4, 3>(by_node(x_), by_node(forces_), plan_),
                           sporos::each(body_.rest), sporos::each(stiffness_), sporos::seed(-1.0),
                           sporos::overwrite);
      sporos::assign(on, v_, lazy(v_) + dt_ * lazy(forces_) * lazy(inverse_masses_));
      sporos::assign(on, x_, lazy(x_) + dt_ * lazy(v_));
      if ((k + 1) % steps_per_frame == 0)
        sporos::assign(on, Field(Kokkos::subview(film, k / steps_per_frame, Kokkos::ALL)), x_);
    };
    tape.repeat(steps, sporos::state(x_, v_), step, sporos::checkpoints(20));
  }

  [[nodiscard]] Film make_film() const {
    Film film("film", steps / steps_per_frame, x_.size());
    return film;
  }

private:
  ElasticBody body_;
  Field x_{"x", body_.x.size()};
  Field v_{"v", x_.size()};
  Field forces_{"forces", x_.size()};
  Field stiffness_{"stiffness", body_.rest.size()};
  Field inverse_masses_;
  sporos::Plan<> plan_;
  double dt_;
};

/// The logarithm of a stiffness that rises from 1 to 3 in a lump beside the middle.
Numbers make_lump(Mesh const& mesh) {
  auto const place = [&](int node) {
    return Point{mesh.nodes[node][0], mesh.nodes[node][1], mesh.nodes[node][2]};
  };
  Point low = place(0);
  Point high = low;
  for (int const node : mesh.cells) {
    low = min(low, place(node));
    high = max(high, place(node));
  }
  Point const centre = (0.4 * low) + (0.6 * high);
  Numbers lump;
  for (std::size_t i = 0; i < mesh.cells.size(); i += 4) {
    Point middle{};
    for (int corner = 0; corner < 4; ++corner) middle += place(mesh.cells[i + corner]) / 4;
    lump.push_back(std::log(
        1 + (2 * std::exp(-30 * squared_norm(middle - centre) / squared_norm(high - low)))));
  }
  return lump;
}

Numbers exponentials(Numbers numbers) {
  for (double& number : numbers) number = std::exp(number);
  return numbers;
}

/// The root mean square of the differences.
double distance(Numbers const& a, Numbers const& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(sum / static_cast<double>(a.size()));
}

void recover(Exec const& exec, Mesh const& mesh, int iterations) {
  Experiment const experiment(exec, mesh);
  sporos::Tape const tape(exec);
  Numbers const truth = make_lump(mesh);
  Film const observed = experiment.make_film();
  experiment.shoot(tape, observed, to_device(exec, "true stiffness", truth));

  Film const film = experiment.make_film();
  Film const misfit = experiment.make_film();
  auto const loss = [&](Numbers const& guess) {
    Field const unknowns = to_device(exec, "unknowns", guess);
    Field const gradient("gradient", guess.size());
    tape.watch(unknowns, gradient);
    experiment.shoot(tape, film, unknowns);
    sporos::assign(exec, misfit, lazy(film) - lazy(observed));
    tape.backward(film, misfit);
    return Slope{sporos::sum(exec, lazy(misfit) * lazy(misfit)) / 2, to_host(exec, gradient)};
  };

  print("cells", truth.size());
  Descent descent(loss, Numbers(truth.size()));
  auto const error = [&] { return distance(exponentials(descent.point()), exponentials(truth)); };
  double const first_misfit = descent.value();
  double const first_error = error();
  std::cout << "iteration   misfit      error of the stiffness\n";
  for (int i = 0; i <= iterations && (i == 0 || descent.step(0.5)); ++i) {
    std::cout << std::setprecision(3) << std::setw(12) << i << std::setw(12) << descent.value()
              << error() << '\n'
              << std::flush;
  }
  print("share of the misfit left", descent.value() / first_misfit);
  print("share of the error left", error() / first_error);
  print("bytes of the tape", tape.bytes());

  Numbers places;
  for (auto const& node : mesh.nodes) places.insert(places.end(), node.begin(), node.end());
  write_vtk("stiffness.vtk", places, vtk_tetrahedron, mesh.cells, {},
            {{"found", exponentials(descent.point())}, {"true", exponentials(truth)}});
}

bool run(Exec const& exec, std::vector<std::string> arguments) {
  int iterations = 30;
  if (arguments.size() >= 2 && arguments[0] == "--iterations") {
    char const* const end = arguments[1].data() + arguments[1].size();
    auto const [rest, error] = std::from_chars(arguments[1].data(), end, iterations);
    if (error != std::errc() || rest != end || iterations < 0) return false;
    arguments.erase(arguments.begin(), arguments.begin() + 2);
  }
  if (arguments.size() > 1 || (!arguments.empty() && arguments[0].starts_with('-'))) return false;
  recover(exec, arguments.empty() ? make_cube_mesh(3) : read_mesh(arguments[0]), iterations);
  return true;
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main_with(argc, argv, examples::usage, examples::run);
}
