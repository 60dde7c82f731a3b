// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/mesh_case.hpp"
#include "ad/sacado.hpp"

#include <sporos/sparse.hpp>

#include <string>

namespace perf::ad {
namespace {

/// Adds the cases without and with a plan.
template <class Energy, class F>
void add_gradients(Suite& suite, std::string const& name, F const& f) {
  add(suite, name + "/gradient", [f](MeshCase& c) {
    expect_gradient<Energy>(c.mesh);
    c.measure_gradient(f, c.mesh.cells);
  });
  add(suite, name + "/plan", [f](MeshCase& c) {
    expect_gradient<Energy>(c.mesh);
    c.measure_gradient(f, c.plan());
  });
}

template <class Energy>
void add_by_hand(Suite& suite, std::string const& name) {
  add(suite, name + "/by_hand", [](MeshCase& c) {
    expect_gradient<Energy>(c.mesh);
    GradientByHand<Energy> const kernel{c.mesh, c.mesh.dx};
    c.measure([&] { kernel.run(); });
  });
  add(suite, name + "/plan_by_hand", [](MeshCase& c) {
    expect_gradient<Energy>(c.mesh);
    c.measure_gradient(ByRule<Energy>{}, c.plan());
  });
}

void measure_product(MeshCase& c) {
  Mesh const& mesh = c.mesh;
  product_by_hand(mesh);
  c.measure([&] {
    sporos::hvp_sum(
        Exec{}, mesh.count, NeoHookean{},
        sporos::gathered<4, 3>(mesh.x, mesh.dx, mesh.cells, sporos::direction(mesh.direction)),
        sporos::each(mesh.rest_inverse), sporos::into(mesh.energy), c.workspace,
        sporos::bounds::skip, sporos::report(c.launch));
  });
}

#ifdef SPOROS_HAS_SACADO
/// Sacado gets only the 9 entries of the deformation as inputs.
struct BySacado {
  static double by_hand(Tensor const& f, Tensor& stress) {
    return neo_hookean_by_sacado(f.entries, stress.entries);
  }
};
#endif

#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
template <class Assemble>
void add_assembly(Suite& suite, std::string const& name, Assemble const& assemble) {
  add(suite, name, [assemble](MeshCase& c) {
    product_by_hand(c.mesh);
    auto const matrix = sporos::make_matrix<3>(Exec{}, c.mesh.x, c.mesh.cells);
    c.measure([&] { assemble(c, matrix); },
              [&] { multiply(matrix, flat(c.mesh.direction), flat(c.mesh.dx)); });
  });
}

void add_hessian(MeshCase& c, auto const& matrix, auto const& cells) {
  sporos::hessian_sum(Exec{}, matrix, c.mesh.count, NeoHookean{},
                      sporos::gathered<4, 3>(c.mesh.x, cells), sporos::each(c.mesh.rest_inverse),
                      c.workspace, sporos::bounds::skip, sporos::report(c.launch));
}

void add_assemblies(Suite& suite) {
  add_assembly(suite, "ad/neo-hookean/hessian",
               [](MeshCase& c, auto const& matrix) { add_hessian(c, matrix, c.mesh.cells); });
  add(suite, "ad/neo-hookean/hessian_plan", [](MeshCase& c) {
    product_by_hand(c.mesh);
    auto const plan = c.plan();
    auto const matrix = sporos::make_matrix<3>(Exec{}, c.mesh.x, plan);
    c.measure([&] { add_hessian(c, matrix, plan); },
              [&] { multiply(matrix, flat(c.mesh.direction), flat(c.mesh.dx)); });
  });
  add_assembly(suite, "ad/neo-hookean/hessian_by_hand",
               [](MeshCase& c, auto const& matrix) { assemble_by_hand(c.mesh, matrix); });
}
#else
void add_assemblies(Suite& /*suite*/) {}
#endif

} // namespace

void add_mesh_cases(Suite& suite) {
  add_gradients<NeoHookean>(suite, "ad/neo-hookean", NeoHookean{});
  add_by_hand<NeoHookean>(suite, "ad/neo-hookean");
  add(suite, "ad/neo-hookean/reproducible", [](MeshCase& c) {
    expect_gradient<NeoHookean>(c.mesh);
    c.measure_gradient(NeoHookean{}, c.mesh.cells, sporos::reproducible);
  });
  add(suite, "ad/neo-hookean/long_tape", [](MeshCase& c) {
    expect_gradient<NeoHookean>(c.mesh);
    c.measure_gradient(NeoHookean{}, c.mesh.cells, sporos::tape_space(c.workspace, 64));
  });
#ifdef SPOROS_HAS_SACADO
  add(suite, "ad/neo-hookean/sacado", [](MeshCase& c) {
    expect_gradient<NeoHookean>(c.mesh);
    GradientByHand<BySacado> const kernel{c.mesh, c.mesh.dx};
    c.measure([&] { kernel.run(); });
  });
#endif
  add(suite, "ad/neo-hookean/hvp", measure_product);
  add_assemblies(suite);
  add_gradients<TwoSided<false>>(suite, "ad/where", TwoSided<false>{});
  add_by_hand<TwoSided<false>>(suite, "ad/where");
  add_gradients<TwoSided<false>>(suite, "ad/if", TwoSided<true>{});
}

} // namespace perf::ad
