// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Small changes to the arrays of the sums, none of which should change the time a byte much.
// The bytes are counted as for the plain call, so wider indices earn no extra time.

#include "ad/atoms.hpp"
#include "ad/cases.hpp"
#include "ad/mesh.hpp"
#include "ad/network.hpp"

#include <sporos/sparse.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace perf::ad {
namespace {

struct Change {
  char const* name;
  int offset = 0; ///< in elements, from an aligned address
  bool is_odd = false;
};

template <class To, class From>
void convert(Flat<To> const& to, Flat<From> const& from) {
  Kokkos::parallel_for(
      "perf::convert", Range(0, to.size), KOKKOS_LAMBDA(int p) { to[p] = from[p]; });
}

/// One case, with its changed copies of a problem's arrays.
template <class Layout, class Integer>
class Changed {
  template <class T>
  using Element = std::conditional_t<std::is_same_v<T, int>, Integer, T>;

public:
  Changed(Case& run, Change const& change) : run_(run), storage_(change.offset) {}

  /// The first `rows` rows of `from`.
  template <class View>
  auto copy(View const& from, std::size_t rows) {
    using T = Element<typename View::value_type>;
    auto to = [&] {
      if constexpr (View::rank == 1) {
        return storage_.make<Array<T*, Layout>>(rows);
      } else {
        constexpr std::size_t width = View::static_extent(1);
        return storage_.make<Array<T* [width], Layout>>(rows, width);
      }
    }();
    convert(flatten(to), flatten(from));
    return to;
  }

  template <class View>
  auto copy(View const& from) {
    return copy(from, from.extent(0));
  }

  /// `call` takes the options, and `finish` brings its result to `got`.
  template <class Call, class View>
  void measure(double bytes, Call const& call, Case::Call const& finish, View const& got,
               View const& expected) {
    sporos::Workspace<Memory> const workspace;
    sporos::SumReport launch;
    auto const with_options = [&] {
      call(workspace, sporos::bounds::skip, sporos::report(launch));
    };
    with_options();
    finish();
    run_.check(count_apart(flat(got), flat(expected)));
    time_sum(run_, workspace, launch, bytes, with_options);
  }

  /// `call` takes a changed copy of `gradient`, to add to, and then the options.
  template <class Call, class View>
  void measure(double bytes, Call const& call, View const& gradient, View const& expected) {
    auto const own = copy(gradient);
    measure(
        bytes, [&](auto const&... options) { call(own, options...); },
        [&] { convert(flatten(gradient), flatten(own)); }, gradient, expected);
  }

private:
  Case& run_;
  Storage storage_;
};

template <class Changed, class Make, class Body>
void add(Suite& suite, std::string const& name, Change const& change, Make const& make,
         Body const& body) {
  suite.add("ad_near/" + name + "/" + change.name, [=](Case& run) {
    Changed changed(run, change);
    body(changed, make());
  });
}

template <class Changed>
void add_mesh(Suite& suite, Change const& change) {
  auto const make = [=, side = lattice_side(suite)] {
    Mesh mesh(side + (change.is_odd ? 2 : 0));
    mesh.count -= change.is_odd ? 1 : 0;
    return mesh;
  };
  auto const gradient = [](Changed& c, Mesh const& mesh, auto const& cells) {
    expect_gradient<NeoHookean>(mesh);
    auto const x = c.copy(mesh.x);
    auto const rest = c.copy(mesh.rest_inverse);
    auto const call = [&](auto const& dx, auto const&... options) {
      sporos::autodiff_sum(Exec{}, mesh.count, NeoHookean{}, sporos::gathered<4, 3>(x, dx, cells),
                           sporos::each(rest), sporos::into(mesh.energy), options...);
    };
    c.measure(mesh.bytes(), call, mesh.dx, mesh.expected);
  };
  add<Changed>(suite, "neo-hookean/gradient", change, make, [=](Changed& c, Mesh const& mesh) {
    gradient(c, mesh, c.copy(mesh.cells, mesh.count));
  });
  add<Changed>(suite, "neo-hookean/plan", change, make, [=](Changed& c, Mesh const& mesh) {
    gradient(c, mesh, sporos::make_plan(Exec{}, mesh.x, c.copy(mesh.cells, mesh.count)));
  });
  add<Changed>(suite, "neo-hookean/hvp", change, make, [](Changed& c, Mesh const& mesh) {
    product_by_hand(mesh);
    auto const x = c.copy(mesh.x);
    auto const v = c.copy(mesh.direction);
    auto const cells = c.copy(mesh.cells, mesh.count);
    auto const rest = c.copy(mesh.rest_inverse);
    auto const call = [&](auto const& product, auto const&... options) {
      sporos::hvp_sum(Exec{}, mesh.count, NeoHookean{},
                      sporos::gathered<4, 3>(x, product, cells, sporos::direction(v)),
                      sporos::each(rest), sporos::into(mesh.energy), options...);
    };
    c.measure(mesh.bytes(), call, mesh.dx, mesh.expected);
  });
#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
  add<Changed>(suite, "neo-hookean/hessian", change, make, [](Changed& c, Mesh const& mesh) {
    product_by_hand(mesh);
    auto const x = c.copy(mesh.x);
    auto const cells = c.copy(mesh.cells, mesh.count);
    auto const rest = c.copy(mesh.rest_inverse);
    auto const matrix = sporos::make_matrix<3>(Exec{}, x, cells);
    auto const call = [&](auto const&... options) {
      sporos::hessian_sum(Exec{}, matrix, mesh.count, NeoHookean{},
                          sporos::gathered<4, 3>(x, cells), sporos::each(rest), options...);
    };
    c.measure(
        mesh.bytes(), call, [&] { multiply(matrix, flat(mesh.direction), flat(mesh.dx)); }, mesh.dx,
        mesh.expected);
  });
#endif
}

template <class Changed>
void add_atoms(Suite& suite, Change const& change) {
  auto const make = [side = lattice_side(suite) | (change.is_odd ? 1 : 0)] { return Atoms(side); };
  add<Changed>(suite, "lennard-jones/gradient", change, make, [](Changed& c, Atoms const& atoms) {
    ForcesByHand<true>{atoms, atoms.expected}.run();
    auto const x = c.copy(atoms.x);
    auto const neighbors = c.copy(atoms.neighbors);
    auto const offsets = c.copy(atoms.offsets);
    auto const call = [&](auto const& dx, auto const&... options) {
      sporos::autodiff_sum(Exec{}, atoms.count, LennardJones{}, sporos::each<3>(x, dx),
                           sporos::ragged<3>(x, dx, neighbors, offsets), sporos::into(atoms.energy),
                           options...);
    };
    c.measure(atoms.bytes(), call, atoms.dx, atoms.expected);
  });
}

template <class Changed>
void add_weights(Suite& suite, Change const& change) {
  auto const make = [count = sample_count(suite) | (change.is_odd ? 1 : 0)] {
    return Samples(count);
  };
  add<Changed>(suite, "weights/gradient", change, make, [](Changed& c, Samples const& s) {
    s.expect_gradient();
    auto const x = c.copy(s.x);
    auto const w = c.copy(s.w);
    auto const call = [&](auto const& dw, auto const&... options) {
      sporos::autodiff_sum(Exec{}, s.count, Network{}, sporos::each<features>(x),
                           sporos::shared(w, dw), sporos::shared(s.v, s.dv), sporos::into(s.loss),
                           sporos::overwrite, options...);
    };
    c.measure(s.bytes(), call, s.dw, s.expected);
  });
}

template <class Layout, class Integer>
void add_all(Suite& suite, Change const& change) {
  add_mesh<Changed<Layout, Integer>>(suite, change);
  add_atoms<Changed<Layout, Integer>>(suite, change);
  if constexpr (std::is_same_v<Integer, int>) add_weights<Changed<Layout, Integer>>(suite, change);
}

} // namespace

void add_neighbourhood_cases(Suite& suite) {
  // The limit is for GPUs, and each type of array takes g++ over half a minute.
  if constexpr (!on_host) {
    add_all<Kokkos::LayoutRight, int>(suite, {.name = "odd", .is_odd = true});
    add_all<Kokkos::LayoutRight, int>(suite, {.name = "unaligned", .offset = 1});
    add_all<Kokkos::LayoutRight, std::int64_t>(suite, {.name = "int64"});
  }
  add_all<Kokkos::LayoutLeft, int>(suite, {.name = "left"});
}

} // namespace perf::ad
