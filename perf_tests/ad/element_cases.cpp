// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/cases.hpp"
#include "ad/element_mesh.hpp"

#include <sporos/sparse.hpp>

#include <string>

namespace perf::ad {
namespace {

using sporos::each;
using sporos::gathered;

/// `compute(mesh, options...)` adds to `mesh.dx` what the kernel `Reference` does.
template <class Reference, class Compute>
void add(Suite& suite, std::string const& name, int full_side, Compute const& compute) {
  using Mesh = decltype(Reference::mesh);
  int const side = lattice_side(suite, full_side);
  suite.add(name, [=](Case& run) {
    auto const key = "ad/elements/" + std::to_string(Mesh::has_hexahedra ? side : -side);
    Mesh const& mesh = run.cache().get(key, [&] { return Mesh(side); });
    Kokkos::deep_copy(mesh.dx, 0);
    Kokkos::deep_copy(mesh.expected, 0);
    Reference{mesh, mesh.expected}.run();
    sporos::Workspace<Memory> const workspace;
    sporos::SumReport launch;
    auto const calls = compute(mesh, workspace, sporos::bounds::skip, sporos::report(launch));
    calls.timed();
    if (calls.finish) calls.finish();
    run.check(count_apart(flat(mesh.dx), flat(mesh.expected)));
    run.label = description(name, side, flat(mesh.dx));
    time_sum(run, workspace, launch, mesh.bytes(Reference::reads_frames), calls.timed);
  });
}

struct Calls {
  Case::Call timed;
  Case::Call finish{}; ///< brings the result into `mesh.dx`, if it is elsewhere
};

template <class Reference>
void add_by_hand(Suite& suite, std::string const& name, int full_side) {
  add<Reference>(suite, name, full_side, [](auto const& mesh, auto const&...) {
    return Calls{[&] { Reference{mesh, mesh.dx}.run(); }};
  });
}

/// It gathers the rest positions, and inverts a Jacobian at each point.
template <bool WithIf, class Energy>
void add_hexahedra(Suite& suite, std::string const& name) {
  using Reference = ElementsByHand<Hexahedron, WithIf, false, false>;
  add<Reference>(suite, name, 100, [](auto const& m, auto const&... options) {
    return Calls{[=] {
      sporos::autodiff_sum(Exec{}, m.count, Energy{}, gathered<8, 3>(m.x, m.dx, m.cells),
                           gathered<8, 3>(m.rest, m.cells), sporos::into(m.energy), options...);
    }};
  });
}

template <bool WithIf>
void add_assembly(Suite& suite, std::string const& name, int side, auto const& assemble) {
  using Reference = ElementsByHand<Hexahedron, WithIf, true, true>;
  add<Reference>(suite, name, side, [=](auto const& m, auto const&... options) {
    GridMatrix const matrix(m.line);
    return Calls{[=] { assemble(m, matrix, options...); },
                 [=] { multiply(matrix, flat(m.direction), flat(m.dx)); }};
  });
}

template <bool WithIf>
void add_material(Suite& suite, std::string const& suffix) {
  using Energy = ElementEnergy<Hexahedron, WithIf>;
  add_hexahedra<WithIf, Energy>(suite, "ad/hexahedra" + suffix + "/gradient");
  add<ElementsByHand<QuadraticTetrahedron, WithIf, true, false>>(
      suite, "ad/ten-nodes" + suffix + "/gradient", 32, [](auto const& m, auto const&... options) {
        return Calls{[=] {
          sporos::autodiff_sum(Exec{}, m.count, ElementEnergy<QuadraticTetrahedron, WithIf>{},
                               gathered<10, 3>(m.x, m.dx, m.cells), each(m.frames),
                               sporos::into(m.energy), options...);
        }};
      });
  add<ElementsByHand<Hexahedron, WithIf, true, true>>(
      suite, "ad/hexahedra" + suffix + "/hvp", 64, [](auto const& m, auto const&... options) {
        return Calls{[=] {
          sporos::hvp_sum(Exec{}, m.count, Energy{},
                          gathered<8, 3>(m.x, m.dx, m.cells, sporos::direction(m.direction)),
                          each(m.frames), sporos::into(m.energy), options...);
        }};
      });
  for (int const side : {24, 64}) {
    add_assembly<WithIf>(suite, "ad/hexahedra-" + std::to_string(side) + suffix + "/hessian", side,
                         [](auto const& m, auto const& matrix, auto const&... options) {
                           sporos::hessian_sum(Exec{}, matrix, m.count, Energy{},
                                               gathered<8, 3>(m.x, m.cells), each(m.frames),
                                               options...);
                         });
  }
}

} // namespace

void add_element_cases(Suite& suite) {
  add_material<false>(suite, "");
  add_material<true>(suite, "-if");
  add_hexahedra<false, PlainLoopEnergy<Hexahedron>>(suite, "ad/hexahedra/plain_loop");
  add_by_hand<ElementsByHand<Hexahedron, false, false, false>>(suite, "ad/hexahedra/by_hand", 100);
  add_by_hand<ElementsByHand<QuadraticTetrahedron, false, true, false>>(suite,
                                                                        "ad/ten-nodes/by_hand", 32);
  add_by_hand<ElementsByHand<Hexahedron, false, true, true>>(suite, "ad/hexahedra/hvp_by_hand", 64);
  for (int const side : {24, 64}) {
    add_assembly<false>(suite, "ad/hexahedra-" + std::to_string(side) + "/hessian_by_hand", side,
                        [](auto const& mesh, auto const& matrix, auto const&...) {
                          StiffnessByHand<false>{mesh, matrix}.run();
                        });
  }
}

} // namespace perf::ad
