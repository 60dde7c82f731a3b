// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/element_mesh.hpp"
#include "ad/materials.hpp"
#include "ad/mesh_case.hpp"

#include <sporos/sparse.hpp>

#include <string>

namespace perf::ad {
namespace {

template <class Reference, class F>
void add_gradient(Suite& suite, std::string const& name, F const& f) {
  add(suite, "ad/" + name + "/gradient", [f](MeshCase& c) {
    expect_gradient<Reference>(c.mesh);
    c.measure_gradient(f, c.mesh.cells);
  });
}

template <class Energy>
struct Scaled {
  Energy energy;
  double factor;

  template <class Nodes, class Rest>
  KOKKOS_FUNCTION auto operator()(Nodes const& x, Rest const& rest) const {
    return factor * energy(x, rest);
  }
};

void negate(Array<double*> const& values) {
  Kokkos::parallel_for(
      "perf::negate", Range(0, values.extent_int(0)),
      KOKKOS_LAMBDA(int p) { values(p) = -values(p); });
}

/// The positive part of a Hessian, less that of its negative, is the Hessian. `matrix` holds the
/// first, and `assemble(factor)` adds that of the energy times `factor`.
void multiply_unprojected(auto const& mesh, auto const& matrix, auto const& assemble) {
  negate(flat(matrix.values));
  assemble(-1);
  negate(flat(matrix.values));
  multiply(matrix, flat(mesh.direction), flat(mesh.dx));
}

void measure_hexahedra(Case& run, int side) {
  using Cube = ElementMesh<Hexahedron>;
  Cube const& mesh =
      run.cache().get("ad/elements/" + std::to_string(side), [&] { return Cube(side); });
  Kokkos::deep_copy(mesh.expected, 0);
  ElementsByHand<Hexahedron, false, true, true>{mesh, mesh.expected}.run();
  GridMatrix const matrix(mesh.line);
  sporos::Workspace<Memory> const workspace;
  sporos::SumReport launch;
  auto const assemble = [&](double factor) {
    sporos::hessian_sum(
        Exec{}, matrix, mesh.count, Scaled<ElementEnergy<Hexahedron, false>>{{}, factor},
        sporos::gathered<8, 3>(mesh.x, mesh.cells), sporos::each(mesh.frames), workspace,
        sporos::bounds::skip, sporos::report(launch), sporos::project_positive);
  };
  assemble(1);
  multiply_unprojected(mesh, matrix, assemble);
  run.check(count_apart(flat(mesh.dx), flat(mesh.expected)));
  time_sum(run, workspace, launch, mesh.bytes(true), [&] { assemble(1); });
}

#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
/// A spring holds the first corner along x, so translations change the term.
struct Anchored {
  double stiffness;

  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    return NeoHookean{}(x, rest_inverse) + (stiffness / 2 * x[0][0] * x[0][0]);
  }
};

void measure_projection(MeshCase& c, double stiffness) {
  Mesh const mesh = c.mesh;
  product_by_hand(mesh);
  Kokkos::parallel_for(
      "perf::springs", Range(0, mesh.count), KOKKOS_LAMBDA(int cell) {
        int const node = mesh.cells(cell, 0);
        Kokkos::atomic_add(&mesh.expected(node, 0), stiffness * mesh.direction(node, 0));
      });
  auto const matrix = sporos::make_matrix<3>(Exec{}, mesh.x, mesh.cells);
  auto const assemble = [&](double factor) {
    sporos::hessian_sum(Exec{}, matrix, mesh.count, Scaled<Anchored>{{stiffness}, factor},
                        sporos::gathered<4, 3>(mesh.x, mesh.cells), sporos::each(mesh.rest_inverse),
                        c.workspace, sporos::bounds::skip, sporos::report(c.launch),
                        sporos::project_positive);
  };
  c.measure([&] { assemble(1); }, [&] { multiply_unprojected(mesh, matrix, assemble); });
}

void measure_hencky(MeshCase& c) {
  Mesh const mesh = c.mesh;
  Kokkos::parallel_for(
      "perf::product_by_hand", Range(0, mesh.count), KOKKOS_LAMBDA(int cell) {
        Tensor const rest = mesh.rest_inverse(cell);
        Tensor stress, rate;
        Hencky::by_hand(deformation(mesh.corners(mesh.x, cell), rest), stress,
                        deformation(mesh.corners(mesh.direction, cell), rest), rate);
        for (int k = 0; k < 12; ++k)
          Kokkos::atomic_add(&mesh.expected(mesh.cells(cell, k / 3), k % 3),
                             dot(rate.row(k % 3), shape_gradients(rest)[k / 3]));
      });
  auto const matrix = sporos::make_matrix<3>(Exec{}, mesh.x, mesh.cells);
  c.measure(
      [&] {
        sporos::hessian_sum(Exec{}, matrix, mesh.count, OfSingularValues<Hencky>{},
                            sporos::gathered<4, 3>(mesh.x, mesh.cells),
                            sporos::each(mesh.rest_inverse), c.workspace, sporos::bounds::skip,
                            sporos::report(c.launch));
      },
      [&] { multiply(matrix, flat(mesh.direction), flat(mesh.dx)); });
}

void add_hessians(Suite& suite) {
  add(suite, "ad/hencky/hessian", measure_hencky);
  add(suite, "ad/neo-hookean/hessian_projected", [](MeshCase& c) { measure_projection(c, 0); });
  add(suite, "ad/anchored/hessian_projected", [](MeshCase& c) { measure_projection(c, 1); });
}
#else
void add_hessians(Suite& /*suite*/) {}
#endif

} // namespace

void add_material_cases(Suite& suite) {
  add_gradient<Stretch>(suite, "stretch", OfSingularValues<Stretch>{});
  add_gradient<Stretch>(suite, "corotated", Corotated{});
  add_gradient<Hencky>(suite, "hencky", OfSingularValues<Hencky>{});
  add_gradient<Hencky>(suite, "matrix-log", LogarithmicStrain{});
  add_hessians(suite);
  suite.add("ad/hexahedra-64/hessian_projected",
            [side = lattice_side(suite, 64)](Case& run) { measure_hexahedra(run, side); });
}

} // namespace perf::ad
