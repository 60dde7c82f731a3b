// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/cases.hpp"
#include "ad/mesh.hpp"
#include "ad/sacado.hpp"

#include <sporos/expr.hpp>
#include <sporos/sparse.hpp>

#include <string>

namespace perf::ad {
namespace {

class MeshCase {
public:
  MeshCase(Case& run, std::string name, int side)
      : run_(run), name_(std::move(name)),
        mesh(run.cache().get("ad/mesh", [&] { return Mesh(side); })) {
    Kokkos::deep_copy(mesh.dx, 0);
    Kokkos::deep_copy(mesh.expected, 0);
  }

  /// `call` adds to `mesh.dx`, and `finish` brings its result there if it is elsewhere.
  void measure(Case::Call const& call, Case::Call const& finish = {}) {
    call();
    if (finish) finish();
    run_.check(count_apart(flat(mesh.dx), flat(mesh.expected)));
    run_.label = description(name_, mesh.side, flat(mesh.dx));
    time_sum(run_, workspace, launch, mesh.bytes(), call);
  }

  template <class F, class Cells, class... Options>
  void measure_gradient(F const& f, Cells const& cells, Options const&... options) {
    measure([&] {
      sporos::autodiff_sum(Exec{}, mesh.count, f, sporos::gathered<4, 3>(mesh.x, mesh.dx, cells),
                           sporos::each(mesh.rest_inverse), sporos::into(mesh.energy), workspace,
                           sporos::bounds::skip, sporos::report(launch), options...);
    });
  }

  template <class Cells>
  void measure_product(Cells const& cells) {
    product_by_hand(mesh);
    measure([&] {
      sporos::hvp_sum(
          Exec{}, mesh.count, NeoHookean{},
          sporos::gathered<4, 3>(mesh.x, mesh.dx, cells, sporos::direction(mesh.direction)),
          sporos::each(mesh.rest_inverse), sporos::into(mesh.energy), workspace,
          sporos::bounds::skip, sporos::report(launch));
    });
  }

  [[nodiscard]] auto plan() const { return sporos::make_plan(Exec{}, mesh.x, mesh.cells); }

private:
  Case& run_;
  std::string name_;

public:
  Mesh const& mesh;
  sporos::Workspace<Memory> workspace;
  sporos::SumReport launch;
};

template <class Body>
void add(Suite& suite, std::string const& name, Body const& body) {
  int const side = lattice_side(suite);
  suite.add(name, [=](Case& run) {
    MeshCase c(run, name, side);
    body(c);
  });
}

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

struct ScaledNeoHookean {
  double factor;

  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    return factor * NeoHookean{}(x, rest_inverse);
  }
};

/// The positive part of a Hessian, less that of its negative, is the Hessian.
void measure_projection(MeshCase& c) {
  product_by_hand(c.mesh);
  auto const matrix = sporos::make_matrix<3>(Exec{}, c.mesh.x, c.mesh.cells);
  auto const assemble = [&](double factor) {
    sporos::hessian_sum(Exec{}, matrix, c.mesh.count, ScaledNeoHookean{factor},
                        sporos::gathered<4, 3>(c.mesh.x, c.mesh.cells),
                        sporos::each(c.mesh.rest_inverse), c.workspace, sporos::bounds::skip,
                        sporos::project_positive);
  };
  auto const negate = [&](auto const& x) { sporos::assign(Exec{}, x, -sporos::lazy(x)); };
  c.measure([&] { assemble(1); },
            [&] {
              negate(matrix.values);
              assemble(-1);
              negate(matrix.values);
              multiply(matrix, flat(c.mesh.direction), flat(c.mesh.dx));
            });
}

void add_assemblies(Suite& suite) {
  add_assembly(suite, "ad/neo-hookean/hessian", [](MeshCase& c, auto const& matrix) {
    sporos::hessian_sum(Exec{}, matrix, c.mesh.count, NeoHookean{},
                        sporos::gathered<4, 3>(c.mesh.x, c.mesh.cells),
                        sporos::each(c.mesh.rest_inverse), c.workspace, sporos::bounds::skip,
                        sporos::report(c.launch));
  });
  add_assembly(suite, "ad/neo-hookean/hessian_by_hand",
               [](MeshCase& c, auto const& matrix) { assemble_by_hand(c.mesh, matrix); });
  add(suite, "ad/neo-hookean/hessian_projected", measure_projection);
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
  add(suite, "ad/neo-hookean/hvp", [](MeshCase& c) { c.measure_product(c.mesh.cells); });
  add_assemblies(suite);
  add_gradients<TwoSided<false>>(suite, "ad/where", TwoSided<false>{});
  add_by_hand<TwoSided<false>>(suite, "ad/where");
  add_gradients<TwoSided<false>>(suite, "ad/if", TwoSided<true>{});
}

} // namespace perf::ad
