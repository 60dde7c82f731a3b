// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Newton's method on a stretched body with clamped ends: once with an assembled stiffness matrix
// and Kokkos Kernels' spmv, and once with no matrix.

#include "common/elastic_body.hpp"

#include <sporos/sparse.hpp>

#include <KokkosSparse_spmv.hpp>

#include <cmath>
#include <functional>

namespace examples {
namespace {

constexpr char const* usage =
    "usage: newton [MESH]\n"
    "MESH is an ASCII Gmsh or SU2 file of tetrahedra; the default is a cube.\n";

/// Assigns the Hessian times its second argument to the first.
using Product = std::function<void(Field const&, Field const&)>;

/// Conjugate gradients, which move the body by the solution of `H step = force`. They use up
/// `force`.
void take_step(Exec const& exec, ElasticBody const& body, Field const& force,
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
  body.combine(exec, body.x, 1, body.x, 1, step);
}

/// `linearise` prepares the products at the body's present shape.
void solve(Exec const& exec, ElasticBody const& body, std::string const& name,
           std::function<void()> const& linearise, Product const& multiply) {
  Field const force("force", body.x.size());
  double first = 0;
  for (int step = 0; step < 20; ++step) {
    auto const [energy] =
        sporos::autodiff_sum(exec, body.rest.size(), NeoHookean{},
                             sporos::gathered<4, 3>(by_node(body.x), by_node(force), body.cells()),
                             sporos::each(body.rest), sporos::seed(-1.0), sporos::overwrite);
    double const residual = std::sqrt(body.dot(exec, force, force));
    first = step == 0 ? residual : first;
    print(name + " residual " + std::to_string(step), residual);
    if (residual <= 1e-12 * first) return print(name + " energy", energy);
    linearise();
    take_step(exec, body, force, multiply);
  }
  throw std::runtime_error("Newton's method does not converge");
}

void compare(Exec const& exec, std::optional<std::string> const& path) {
  Mesh const mesh = path ? read_mesh(*path) : make_cube_mesh(4);
  ElasticBody const body(exec, mesh, 1.2, true);
  auto const stiffness = sporos::make_matrix<3>(exec, by_node(body.x), body.cells());
  auto const assemble = [&] {
    sporos::hessian_sum(exec, stiffness, body.rest.size(), NeoHookean{},
                        sporos::gathered<4, 3>(by_node(body.x), body.cells()),
                        sporos::each(body.rest), sporos::overwrite);
  };
  solve(exec, body, "matrix", assemble, [&](Field const& product, Field const& v) {
    KokkosSparse::spmv(exec, "N", 1.0, stiffness, v, 0.0, product);
  });

  ElasticBody const twin(exec, mesh, 1.2, true);
  solve(
      exec, twin, "matrix-free", [] {},
      [&](Field const& product, Field const& v) {
        sporos::hvp_sum(exec, twin.rest.size(), NeoHookean{},
                        sporos::gathered<4, 3>(by_node(twin.x), by_node(product), twin.cells(),
                                               sporos::direction(by_node(v))),
                        sporos::each(twin.rest), sporos::overwrite);
      });

  twin.combine(exec, twin.x, 1, twin.x, -1, body.x);
  print("matrix entries", stiffness.nnz());
  print("distance between them", std::sqrt(twin.dot(exec, twin.x, twin.x)));
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::compare);
}
