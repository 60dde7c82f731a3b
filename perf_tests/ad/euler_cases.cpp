// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/cases.hpp"
#include "ad/euler.hpp"
#include "ad/sacado.hpp"

#include <sporos/sparse.hpp>

#include <cmath>
#include <string>

namespace perf::ad {
namespace {

using sporos::each;
using sporos::gathered;
using sporos::scattered;

enum class Wanted : std::uint8_t { residual, product, transposed_product };

struct FlowCase {
  Case& run;
  std::string name;
  Flow const& flow;
  sporos::Workspace<Memory> workspace{};
  sporos::SumReport launch{};

  /// `call` adds to `flow.result`, and `finish` brings its result there if it is elsewhere.
  void measure(Wanted wanted, Case::Call const& call, Case::Call const& finish = {}) {
    Kokkos::deep_copy(flow.result, 0);
    Kokkos::deep_copy(flow.expected, 0);
    if (wanted == Wanted::residual) {
      Kokkos::parallel_for("perf::expect", Range(0, flow.count),
                           ResidualByHand{flow, flow.expected});
    } else {
      expect_product(flow, wanted == Wanted::transposed_product);
    }
    call();
    if (finish) finish();
    run.check(count_apart(flat(flow.result), flat(flow.expected)));
    run.label = description(name, flow.side, flat(flow.result));
    time_sum(run, workspace, launch, flow.bytes(), call);
  }

  void measure_matrix(auto const& matrix, Case::Call const& call) {
    measure(Wanted::product, call,
            [&] { multiply(matrix, flat(flow.direction), flat(flow.result)); });
  }

  [[nodiscard]] auto plan() const { return sporos::make_plan(Exec{}, flow.u, flow.faces); }
};

void add(Suite& suite, std::string const& variant, void (*body)(FlowCase&)) {
  int const side = std::max(static_cast<int>(2048 / std::sqrt(suite.scale())), 3);
  std::string const name = "ad/euler/" + variant;
  suite.add(name, [=](Case& run) {
    FlowCase c{run, name, run.cache().get("ad/flow", [&] { return Flow(side); })};
    body(c);
  });
}

void measure_residual(FlowCase& c) {
  Flow const& f = c.flow;
  c.measure(Wanted::residual, [&] {
    sporos::assemble(Exec{}, scattered<2, 4>(f.result, f.faces), f.count, Rusanov{},
                     gathered<2, 4>(f.u, f.faces), each<2>(f.normals), c.workspace,
                     sporos::bounds::skip, sporos::report(c.launch));
  });
}

void measure_tangent(FlowCase& c) {
  Flow const& f = c.flow;
  c.measure(Wanted::product, [&] {
    sporos::assemble_tangent(Exec{}, scattered<2, 4>(f.result, f.faces), f.count, Rusanov{},
                             gathered<2, 4>(f.u, f.faces, sporos::direction(f.direction)),
                             each<2>(f.normals), c.workspace, sporos::bounds::skip,
                             sporos::report(c.launch));
  });
}

void measure_adjoint(FlowCase& c) {
  Flow const& f = c.flow;
  c.measure(Wanted::transposed_product, [&] {
    sporos::assemble_adjoint(Exec{}, scattered<2, 4>(f.direction, f.faces), f.count, Rusanov{},
                             gathered<2, 4>(f.u, f.result, f.faces), each<2>(f.normals),
                             c.workspace, sporos::bounds::skip, sporos::report(c.launch));
  });
}

#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
auto matrix_for(Flow const& f) {
  return sporos::make_matrix(Exec{}, scattered<2, 4>(f.result, f.faces),
                             gathered<2, 4>(f.u, f.faces));
}

void measure_jacobian(FlowCase& c, auto const& faces) {
  Flow const& f = c.flow;
  auto const matrix = matrix_for(f);
  c.measure_matrix(matrix, [&] {
    sporos::assemble_jacobian(Exec{}, matrix, scattered<2, 4>(f.result, faces), f.count, Rusanov{},
                              gathered<2, 4>(f.u, faces), each<2>(f.normals), c.workspace,
                              sporos::bounds::skip, sporos::report(c.launch));
  });
}

template <class Columns>
void measure_own_jacobian(FlowCase& c) {
  auto matrix = matrix_for(c.flow);
  JacobianByHand<decltype(matrix), Columns> const kernel(c.flow, matrix);
  c.measure_matrix(matrix, [&] { kernel.run(); });
}

#ifdef SPOROS_HAS_SACADO
struct ColumnsBySacado {
  static Gas<double> of(FaceSides<double> const& u, Normal const& n, int /*first*/,
                        sporos::Vector<Gas<double>, 8>& columns) {
    Gas<double> flux;
    rusanov_by_sacado(u[0].entries, n.entries, flux.entries, columns[0].entries);
    return flux;
  }
};
#endif

void add_jacobians(Suite& suite) {
  add(suite, "jacobian", [](FlowCase& c) { measure_jacobian(c, c.flow.faces); });
  add(suite, "jacobian_plan", [](FlowCase& c) { measure_jacobian(c, c.plan()); });
  add(suite, "jacobian_by_hand", measure_own_jacobian<ColumnsByHand>);
#ifdef SPOROS_HAS_SACADO
  add(suite, "jacobian_sacado", measure_own_jacobian<ColumnsBySacado>);
#endif
}
#else
void add_jacobians(Suite& /*suite*/) {}
#endif

} // namespace

void add_euler_cases(Suite& suite) {
  add(suite, "residual", measure_residual);
  add(suite, "by_hand", [](FlowCase& c) {
    ResidualByHand const kernel{c.flow, c.flow.result};
    c.measure(Wanted::residual, [&] { kernel.run(); });
  });
  add(suite, "tangent", measure_tangent);
  add(suite, "adjoint", measure_adjoint);
  add_jacobians(suite);
}

} // namespace perf::ad
