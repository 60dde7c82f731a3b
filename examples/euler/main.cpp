// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Steady flow around an airfoil by implicit steps, and then the gradient of its lift by every node
// of the mesh from one more solve. gas.hpp has the physics, and no derivative.

#include "common/vtk_file.hpp"
#include "euler/airfoil.hpp"
#include "euler/gas.hpp"
#include "euler/linear_solver.hpp"

#include <sporos/sparse.hpp>

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_nrm2.hpp>

#include <cmath>
#include <numbers>
#include <utility>

namespace examples {
namespace {

using sporos::each;
using sporos::gathered;
using sporos::scattered;

constexpr char const* usage =
    "usage: euler [MESH]\n"
    "MESH is an ASCII SU2 or Gmsh file of triangles around a body; the default is a small one.\n"
    "Air comes at Mach 0.5, 2 degrees from below the x axis. The result goes to flow.vtk.\n";

constexpr double mach = 0.5;
constexpr double angle = 2 * std::numbers::pi / 180;

/// A flat View as rows of `Width` entries.
template <int Width, class T>
Kokkos::View<T**, Kokkos::LayoutRight> rows(Kokkos::View<T*> const& flat) {
  return Kokkos::View<T**, Kokkos::LayoutRight>(flat.data(), flat.size() / Width, Width);
}

/// The equations on one mesh, whose nodes `x` may move. `u` has the gas in each cell.
class Flow {
public:
  Flow(Exec exec, Airfoil const& airfoil)
      : exec_(std::move(exec)), cells_(to_device(exec_, "cells", airfoil.inner.cells)),
        nodes_(to_device(exec_, "nodes", airfoil.inner.nodes)),
        edge_cells_(to_device(exec_, "boundary cells", airfoil.boundary.cells)),
        edge_nodes_(to_device(exec_, "boundary nodes", airfoil.boundary.nodes)),
        is_wall_(to_device(exec_, "is_wall", airfoil.is_wall)),
        perimeters_(to_device(exec_, "perimeters", airfoil.perimeters)),
        lift_{Vector{-std::sin(angle), std::cos(angle)} / (mach * mach / 2 * airfoil.chord)},
        tolerance_(1e-14 * KokkosBlas::nrm2(perimeters_)) {
    Numbers const u = free_stream();
    plan_ = sporos::make_plan(exec_, rows<4>(u), rows<2>(cells_));
    jacobian_ = sporos::make_matrix(exec_, scattered<2, 4>(rows<4>(u), plan_),
                                    gathered<2, 4>(rows<4>(u), plan_));
  }

  [[nodiscard]] Numbers free_stream() const {
    std::vector<double> u(4 * perimeters_.size());
    for (std::size_t i = 0; i < u.size(); ++i)
      u[i] = boundary_.free_stream[static_cast<int>(i % 4)];
    return to_device(exec_, "u", u);
  }

  /// Takes steps in time, which grow as the residual falls and so become those of Newton's method.
  void settle(Numbers const& u, Numbers const& x, double courant, bool prints) const {
    Numbers const before("before", u.size());
    double residual = KokkosBlas::nrm2(residual_of(u, x));
    for (int step = 0; step < 200 && std::isfinite(residual); ++step) {
      if (prints) print("residual " + std::to_string(step), residual);
      if (residual < tolerance_) return;
      Numbers const r = linearise(u, x);
      Kokkos::deep_copy(exec_, before, u);
      sporos::assemble_jacobian(exec_, jacobian_, each<4>(rows<4>(r)), perimeters_.size(),
                                Inertia{}, each<4>(rows<4>(u)), each<4>(rows<4>(before)),
                                each(perimeters_), sporos::seed(1 / courant));
      KokkosBlas::axpy(-1, solve(jacobian_, r, 1e-3), u);
      double const next = KokkosBlas::nrm2(residual_of(u, x));
      if (next < 10 * residual) { // not if a pressure has become negative
        courant *= 2 * std::exchange(residual, next) / next;
      } else {
        Kokkos::deep_copy(exec_, u, before);
        courant /= 10;
      }
    }
    throw std::runtime_error("the flow does not become steady");
  }

  /// Adds its gradients at a fixed `x` and a fixed `u` to `du` and `dx`.
  double lift(Numbers const& u, Numbers const& du, Numbers const& x, Numbers const& dx) const {
    auto const [lift] = sporos::autodiff_sum(
        exec_, is_wall_.size(), lift_, gathered<1, 4>(rows<4>(u), rows<4>(du), edge_cells_),
        gathered<2, 2>(rows<2>(x), rows<2>(dx), rows<2>(edge_nodes_)), each(is_wall_));
    return lift;
  }

  /// Adds to `dx` what the lift gains because the steady flow follows the nodes.
  void add_change_of_flow(Numbers const& u, Numbers const& du, Numbers const& x,
                          Numbers const& dx) const {
    static_cast<void>(linearise(u, x));
    Numbers const adjoint = solve(transposed(exec_, jacobian_), du, 1e-10);
    sporos::assemble_adjoint(exec_, scattered<2, 4>(rows<4>(adjoint), plan_), inner_count(),
                             BetweenCells{}, gathered<2, 4>(rows<4>(u), plan_),
                             gathered<2, 2>(rows<2>(x), rows<2>(dx), rows<2>(nodes_)),
                             sporos::seed(-1.0));
    sporos::assemble_adjoint(exec_, scattered<1, 4>(rows<4>(adjoint), edge_cells_), is_wall_.size(),
                             boundary_, gathered<1, 4>(rows<4>(u), edge_cells_),
                             gathered<2, 2>(rows<2>(x), rows<2>(dx), rows<2>(edge_nodes_)),
                             each(is_wall_), sporos::seed(-1.0));
  }

private:
  [[nodiscard]] std::size_t inner_count() const { return cells_.size() / 2; }

  /// Calls `add(outputs, count, f, arguments...)` for the faces of both kinds, and returns the
  /// residual.
  Numbers over_faces(Numbers const& u, Numbers const& x, auto const& add) const {
    Numbers const r("residual", u.size());
    add(scattered<2, 4>(rows<4>(r), plan_), inner_count(), BetweenCells{},
        gathered<2, 4>(rows<4>(u), plan_), gathered<2, 2>(rows<2>(x), rows<2>(nodes_)));
    add(scattered<1, 4>(rows<4>(r), edge_cells_), is_wall_.size(), boundary_,
        gathered<1, 4>(rows<4>(u), edge_cells_), gathered<2, 2>(rows<2>(x), rows<2>(edge_nodes_)),
        each(is_wall_));
    return r;
  }

  [[nodiscard]] Numbers residual_of(Numbers const& u, Numbers const& x) const {
    return over_faces(u, x, [&](auto const&... terms) { sporos::assemble(exec_, terms...); });
  }

  /// Also assigns the Jacobian.
  [[nodiscard]] Numbers linearise(Numbers const& u, Numbers const& x) const {
    Kokkos::deep_copy(exec_, jacobian_.values, 0);
    return over_faces(
        u, x, [&](auto const&... terms) { sporos::assemble_jacobian(exec_, jacobian_, terms...); });
  }

  Exec exec_;
  Kokkos::View<int*> cells_, nodes_, edge_cells_, edge_nodes_, is_wall_;
  Numbers perimeters_;
  AtBoundary boundary_{{1, mach* std::cos(angle), mach* std::sin(angle),
                        (1 / (heat_ratio * (heat_ratio - 1))) + (mach * mach / 2)}};
  Lift lift_;
  double tolerance_; ///< a little above the rounding of the fluxes
  sporos::Plan<Memory> plan_;
  Matrix jacobian_;
};

/// A smooth change of the mesh, which bends the airfoil.
std::vector<double> bending(Airfoil const& airfoil) {
  std::vector<double> change;
  for (auto const& [x, y, z] : airfoil.mesh.nodes)
    change.insert(change.end(), {0, airfoil.chord * std::cos(2 * (x + y) / airfoil.chord)});
  return change;
}

void write_flow(Mesh const& mesh, std::vector<double> const& u, std::vector<double> const& dx) {
  std::vector<double> places;
  VtkField gradient{"lift_gradient", {}};
  for (std::size_t i = 0; i < mesh.nodes.size(); ++i) {
    places.insert(places.end(), mesh.nodes[i].begin(), mesh.nodes[i].end());
    gradient.values.insert(gradient.values.end(), {dx[2 * i], dx[(2 * i) + 1], 0});
  }
  VtkField pressure{"pressure", {}};
  VtkField velocity{"velocity", {}};
  for (std::size_t i = 0; i < u.size(); i += 4) {
    pressure.values.push_back(pressure_of(Gas<double>{u[i], u[i + 1], u[i + 2], u[i + 3]}));
    velocity.values.insert(velocity.values.end(), {u[i + 1] / u[i], u[i + 2] / u[i], 0});
  }
  write_vtk("flow.vtk", places, vtk_triangle, mesh.cells, {gradient}, {pressure, velocity});
}

void run(Exec const& exec, std::optional<std::string> const& path) {
  Airfoil const airfoil(path ? read_mesh(*path) : make_airfoil_mesh(48, 16));
  std::vector<double> places;
  for (auto const& node : airfoil.mesh.nodes) places.insert(places.end(), {node[0], node[1]});
  Flow const flow(exec, airfoil);
  Numbers const x = to_device(exec, "x", places), dx("dx", x.size());
  Numbers const u = flow.free_stream(), du("du", u.size());
  print("cells", airfoil.mesh.cell_count());
  flow.settle(u, x, 10, true);
  print("lift", flow.lift(u, du, x, dx));
  flow.add_change_of_flow(u, du, x, dx);
  std::vector<double> const gradient = to_host(exec, dx);
  write_flow(airfoil.mesh, to_host(exec, u), gradient);

  std::vector<double> const change = bending(airfoil);
  auto const lift_after = [&](double step) {
    std::vector<double> moved = places;
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += step * change[i];
    Numbers const there = to_device(exec, "moved", moved);
    flow.settle(u, there, 1e9, false);
    return flow.lift(u, du, there, dx);
  };
  constexpr double step = 1e-6;
  print("bending by the adjoint",
        std::inner_product(change.begin(), change.end(), gradient.begin(), 0.0));
  double const ahead = lift_after(step);
  print("bending by differences", (ahead - lift_after(-step)) / (2 * step));
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::run);
}
