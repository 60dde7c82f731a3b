// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/cases.hpp"
#include "ad/mesh.hpp"

#include <string>
#include <utility>

// A case on the mesh of tetrahedra.

namespace perf::ad {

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

} // namespace perf::ad
