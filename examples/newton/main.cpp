// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Newton's method on a stretched body with clamped ends: once with an assembled stiffness matrix
// and Kokkos Kernels' spmv, and once with no matrix. From an inverted mesh, steps with a projected
// matrix and a line search go first.

#include "newton/materials.hpp"

#include <sporos/sparse.hpp>

#include <KokkosSparse_spmv.hpp>

#include <cmath>
#include <functional>
#include <map>

namespace examples {
namespace {

constexpr char const* usage =
    "usage: newton [--material neo-hookean|corotated|hencky] [--inverted] [MESH]\n"
    "MESH is an ASCII Gmsh or SU2 file of tetrahedra; the default is a cube.\n"
    "--inverted starts with the free nodes mirrored, and untangles them as a corotated body.\n";

/// Assigns the Hessian times its second argument to the first.
using Product = std::function<void(Field const&, Field const&)>;

/// Conjugate gradients for `H step = force`. They use up `force`.
Field find_step(Exec const& exec, ElasticBody const& body, Field const& force,
                Product const& multiply) {
  Field const step("step", force.size()), along("direction", force.size()),
      turned("product", force.size());
  double const first = body.dot(exec, force, force);
  body.combine(exec, along, 1, force, 0, force);
  double left = first;
  for (std::size_t i = 0; i < 10 * force.size() && left > 1e-24 * first; ++i) {
    multiply(turned, along);
    double const length = left / body.dot(exec, along, turned);
    body.combine(exec, step, 1, step, length, along);
    body.combine(exec, force, 1, force, -length, turned);
    double const before = std::exchange(left, body.dot(exec, force, force));
    body.combine(exec, along, 1, force, left / before, along);
  }
  return step;
}

/// Assigns the forces, and returns the energy.
double evaluate(Exec const& exec, ElasticBody const& body, Material material, Field const& force) {
  auto const [energy] =
      sporos::autodiff_sum(exec, body.rest.size(), material,
                           sporos::gathered<4, 3>(by_node(body.x), by_node(force), body.cells()),
                           sporos::each(body.rest), sporos::seed(-1.0), sporos::overwrite);
  return energy;
}

/// `tape<0>` asks for forward mode alone. By default nvcc compiles a tape too, and for three such
/// calls with every law then takes far longer.
void assemble(Exec const& exec, auto const& stiffness, ElasticBody const& body, Material material,
              auto... options) {
  sporos::hessian_sum(exec, stiffness, body.rest.size(), material,
                      sporos::gathered<4, 3>(by_node(body.x), body.cells()),
                      sporos::each(body.rest), sporos::overwrite, sporos::tape<0>, options...);
}

/// `linearise` prepares the products at the body's present shape.
void solve(Exec const& exec, ElasticBody const& body, Material material, double tolerance,
           std::string const& name, std::function<void()> const& linearise,
           Product const& multiply) {
  Field const force("force", body.x.size());
  for (int step = 0; step < 20; ++step) {
    double const energy = evaluate(exec, body, material, force);
    double const residual = std::sqrt(body.dot(exec, force, force));
    print(name + " residual " + std::to_string(step), residual);
    if (residual <= tolerance) return print(name + " energy", energy);
    linearise();
    body.combine(exec, body.x, 1, body.x, 1, find_step(exec, body, force, multiply));
  }
  throw std::runtime_error("Newton's method does not converge");
}

int count_inverted(Exec const& exec, ElasticBody const& body) {
  std::vector<double> const x = to_host(exec, body.x);
  std::vector<RestShape> const rest = to_host(exec, body.rest);
  int count = 0;
  for (std::size_t cell = 0; cell < rest.size(); ++cell) {
    auto const at = [&](int corner) {
      double const* const node = &x[3 * body.mesh.cells[(4 * cell) + corner]];
      return sporos::Vector{node[0], node[1], node[2]};
    };
    auto const edges = from_columns(at(1) - at(0), at(2) - at(0), at(3) - at(0));
    count += det(edges * rest[cell].inverse) > 0 ? 0 : 1;
  }
  return count;
}

/// Mirrors the free nodes in the plane that halves the body along y.
void invert(Exec const& exec, ElasticBody const& body) {
  auto const [low, high] =
      std::ranges::minmax(body.mesh.nodes, {}, [](auto const& x) { return x[1]; });
  std::vector<double> x = to_host(exec, body.x);
  for (std::size_t i = 1; i < x.size(); i += 3) x[i] = low[1] + high[1] - x[i];
  Field const mirrored = to_device(exec, "mirrored", x);
  body.combine(exec, body.x, 0, body.x, 1, mirrored);
}

/// A projected matrix has no negative eigenvalue, so a short enough step lowers the energy.
void untangle(Exec const& exec, ElasticBody const& body, std::function<void()> const& linearise,
              Product const& multiply) {
  Material const material{Law::corotated};
  Field const force("force", body.x.size());
  double energy = evaluate(exec, body, material, force);
  for (int step = 0; step < 200; ++step) {
    int const inverted = count_inverted(exec, body);
    print("inverted cells " + std::to_string(step), inverted);
    linearise();
    Field const change = find_step(exec, body, force, multiply);
    body.combine(exec, body.x, 1, body.x, 1, change);
    double const before = energy;
    for (int halvings = 1;
         (energy = evaluate(exec, body, material, force)) > before && halvings < 30; ++halvings)
      body.combine(exec, body.x, 1, body.x, -std::ldexp(1.0, -halvings), change);
    if (inverted == 0 && energy > 0.99 * before) return print("projected steps", step + 1);
  }
  throw std::runtime_error("the mesh stays inverted");
}

void compare(Exec const& exec, Mesh const& mesh, Material material, bool starts_inverted) {
  ElasticBody const body(exec, mesh, 1.2, true);
  ElasticBody const twin(exec, mesh, 1.2, true);
  Field const first("first force", body.x.size());
  evaluate(exec, body, material, first);
  double const tolerance = 1e-12 * std::sqrt(body.dot(exec, first, first));
  auto const stiffness = sporos::make_matrix<3>(exec, by_node(body.x), body.cells());
  auto const multiply = [&](Field const& product, Field const& v) {
    KokkosSparse::spmv(exec, "N", 1.0, stiffness, v, 0.0, product);
  };
  if (starts_inverted) {
    invert(exec, body);
    untangle(
        exec, body,
        [&] { assemble(exec, stiffness, body, {Law::corotated}, sporos::project_positive); },
        multiply);
  }
  solve(
      exec, body, material, tolerance, "matrix", [&] { assemble(exec, stiffness, body, material); },
      multiply);

  solve(
      exec, twin, material, tolerance, "matrix-free", [] {},
      [&](Field const& product, Field const& v) {
        sporos::hvp_sum(exec, twin.rest.size(), material,
                        sporos::gathered<4, 3>(by_node(twin.x), by_node(product), twin.cells(),
                                               sporos::direction(by_node(v))),
                        sporos::each(twin.rest), sporos::overwrite, sporos::tape<0>);
      });

  twin.combine(exec, twin.x, 1, twin.x, -1, body.x);
  print("matrix entries", stiffness.nnz());
  print("distance between them", std::sqrt(twin.dot(exec, twin.x, twin.x)));
}

bool run(Exec const& exec, std::vector<std::string> const& arguments) {
  std::map<std::string, Law> const laws{
      {"neo-hookean", Law::neo_hookean}, {"corotated", Law::corotated}, {"hencky", Law::hencky}};
  Material material{Law::neo_hookean};
  bool starts_inverted = false;
  std::optional<std::string> path;
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    if (*at == "--inverted") {
      starts_inverted = true;
    } else if (*at == "--material" && at + 1 != arguments.end() && laws.contains(at[1])) {
      material.law = laws.at(*++at);
    } else if (path || at->starts_with('-')) {
      return false;
    } else {
      path = *at;
    }
  }
  compare(exec, path ? read_mesh(*path) : make_cube_mesh(4), material, starts_inverted);
  return true;
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main_with(argc, argv, examples::usage, examples::run);
}
