// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/ranks.hpp"
#include "support/messages.hpp"

using namespace mpi_test;

namespace {

/// k (x0 - y0)^2 + x1 y1, for the two ends x and y of an edge.
struct Edge {
  template <class Ends, class K>
  KOKKOS_FUNCTION auto operator()(Ends const& ends, K const& k) const {
    auto const stretch = ends[0][0] - ends[1][0];
    return (k * stretch * stretch) + (ends[0][1] * ends[1][1]);
  }
};

/// The gradient of `Edge`, by hand.
struct EdgeForces {
  template <class Ends>
  KOKKOS_FUNCTION Ends operator()(Ends const& ends, double k) const {
    auto const pull = 2 * k * (ends[0][0] - ends[1][0]);
    return {{{pull, ends[1][1]}, {-pull, ends[0][1]}}};
  }
};

template <class T>
struct Node {
  T mass;
  T charge;
};

struct Coupling {
  template <class T, class Weight>
  KOKKOS_FUNCTION T operator()(sporos::Vector<Node<T>, 1> const& node,
                               sporos::Vector<Weight, 1> const& weight) const {
    return weight[0] * node[0].mass * node[0].charge;
  }
};

struct Product {
  template <class X, class Y>
  KOKKOS_FUNCTION auto operator()(X const& x, Y const& y) const {
    return x[0] * y[0];
  }
};

/// Each rank owns one entry of `x`, and has `terms` terms that read the first of all.
template <class View>
Plan to_first(View const& x, int terms) {
  return sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, x,
                                make_view<Device>("I", std::vector<int>(terms, 0)));
}

/// Linear in two matrices and in one struct.
struct Weighted {
  template <class Ends, class V, class W, class Nodes>
  KOKKOS_FUNCTION auto operator()(Ends const& ends, V const& v, W const& w,
                                  Nodes const& nodes) const {
    auto const opposite = [](int i, auto const& of) { return of(i, 1 - i); };
    return (v(0, 1) * ends[0][0]) + (sporos::sum_over(2, opposite, w) * ends[1][1]) +
           (nodes(0).charge * ends[1][0]);
  }
};

using Positions = Array<Device, double, 2>;

/// Random edges, of which some have an end outside the nodes, at the origin.
struct Graph {
  static constexpr double stiffness = 3;
  Random random;
  Size nodes = random.between(1, 60);
  Size count = random.between(0, 700);
  Table ends{{count, 2},
             random.with_strays(random.indices(Pattern::uniform, 2 * count, nodes), nodes).data};
  reference::Places places = reference::index({nodes, 2}, ends);
  Cut cut =
      any_cut(random, nodes, count).with_plan<2>(ends, any_layout(random), sporos::bounds::skip);

  /// Worked out by hand. The gradient is linear, so that of a direction is the Hessian times it.
  struct Expected {
    double value = 0;
    double by_stiffness = 0;
    Table gradient;
  };

  [[nodiscard]] Expected at(Table const& x, Table const& old) const {
    Expected sums;
    Table corners = reference::gather(x, places);
    for (Size k = 0; k < count; ++k) {
      double* const c = &corners.data[4 * k];
      double const stretch = c[0] - c[2];
      sums.value += (stiffness * stretch * stretch) + (c[1] * c[3]);
      sums.by_stiffness += stretch * stretch;
      c[0] = 2 * stiffness * stretch;
      c[2] = -c[0];
      std::swap(c[1], c[3]);
    }
    sums.gradient = reference::scatter(old, places, corners);
    return sums;
  }

  template <class Indices, class... Options>
  static auto sum(Size terms, Positions const& x, Positions const& dx, Indices const& indices,
                  Options const&... options) {
    return sporos::autodiff_sum(Device{}, terms, Edge{},
                                sporos::gathered<2, 2>(x.view(), dx.view(), indices),
                                sporos::active(+stiffness), options...);
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(mpi_sums)

BOOST_AUTO_TEST_CASE(each_rank_may_list_its_terms) {
  for (int seed = 0; seed < 4; ++seed) {
    Graph graph{Random(seed)};
    auto const& [rows, updates, plan] = graph.cut;
    Table const x = graph.random.integers({graph.nodes, 2}, -9, 9);
    Positions const X(rows.of(x)), dX(rows.of(filled(x.shape, 0)));
    std::vector<int> backwards;
    for (auto k = static_cast<int>(updates.count()); k-- > 0;) backwards.push_back(k);
    auto const [value, by_stiffness] = Graph::sum(
        updates.count(), X, dX, plan, sporos::over(make_view<Device>("ilist", backwards)));
    auto const expected = graph.at(x, filled(x.shape, 0));
    BOOST_TEST(value == expected.value);
    BOOST_TEST(matches(whole(dX.table()), expected.gradient));
  }
}

BOOST_AUTO_TEST_CASE(the_value_and_the_gradients_are_global) {
  for (int seed = 0; seed < 12; ++seed) {
    Graph graph{Random(seed)};
    auto const& [rows, updates, plan] = graph.cut;
    Table const x = graph.random.integers({graph.nodes, 2}, -9, 9);
    Table const old = graph.random.integers(x.shape, -9, 9);
    Positions const X(rows.of(x), any_layout(graph.random));
    Positions const dX(rows.of(old), any_layout(graph.random));
    auto const [value, by_stiffness] = Graph::sum(updates.count(), X, dX, plan);
    auto const expected = graph.at(x, old);
    BOOST_TEST(value == expected.value);
    BOOST_TEST(by_stiffness == expected.by_stiffness);
    BOOST_TEST(matches(whole(dX.table()), expected.gradient));

    Positions const V(rows.of(old), any_layout(graph.random));
    Array<Device, double, 0> const total(number(-1));
    sporos::hvp_sum(Device{}, updates.count(), Edge{},
                    sporos::gathered<2, 2>(X.view(), dX.view(), plan, sporos::direction(V.view())),
                    +Graph::stiffness, sporos::overwrite,
                    sporos::into(total.view_as<Kokkos::LayoutRight>()));
    BOOST_TEST(total.table().data[0] == expected.value);
    BOOST_TEST(matches(whole(dX.table()), graph.at(old, filled(x.shape, 0)).gradient));
  }
}

BOOST_AUTO_TEST_CASE(a_residual_and_its_products_are_global) {
  for (int seed = 0; seed < 6; ++seed) {
    Graph graph{Random(seed)};
    auto const& [rows, updates, plan] = graph.cut;
    Table const x = graph.random.integers({graph.nodes, 2}, -9, 9);
    Table const v = graph.random.integers(x.shape, -9, 9);
    Positions const X(rows.of(x)), V(rows.of(v), any_layout(graph.random));
    Positions const R(rows.of(v)), JV(rows.of(x)), dX(rows.of(x));
    using sporos::gathered, sporos::scattered;
    sporos::assemble(Device{}, scattered<2, 2>(R.view(), plan), updates.count(), EdgeForces{},
                     gathered<2, 2>(X.view(), plan), +Graph::stiffness);
    sporos::assemble_tangent(Device{}, scattered<2, 2>(JV.view(), plan), updates.count(),
                             EdgeForces{},
                             gathered<2, 2>(X.view(), plan, sporos::direction(V.view())),
                             +Graph::stiffness, sporos::reproducible);
    sporos::assemble_adjoint(Device{}, scattered<2, 2>(V.view(), plan), updates.count(),
                             EdgeForces{}, gathered<2, 2>(X.view(), dX.view(), plan),
                             +Graph::stiffness);
    BOOST_TEST(matches(whole(R.table()), graph.at(x, v).gradient));
    BOOST_TEST(matches(whole(JV.table()), graph.at(v, x).gradient));
    BOOST_TEST(matches(whole(dX.table()), graph.at(v, x).gradient)); // it is symmetric
  }
}

BOOST_AUTO_TEST_CASE(reproducible_gradients_have_the_bits_of_one_rank) {
  for (int seed = 0; seed < 8; ++seed) {
    Graph graph{Random(seed)};
    auto const& [rows, updates, plan] = graph.cut;
    Table const x = graph.random.rough({graph.nodes, 2}, 53, -20, 20);
    Positions const dX(rows.of(x), any_layout(graph.random));
    auto const [value, by_stiffness] =
        Graph::sum(updates.count(), Positions(rows.of(x)), dX, plan, sporos::reproducible);

    Positions const alone(x);
    auto const local = sporos::make_plan(
        Device{}, alone.view(), Array<Device, int, 2>(graph.ends).view(), sporos::bounds::skip);
    auto const [local_value, local_by_stiffness] =
        Graph::sum(graph.count, Positions(x), alone, local, sporos::reproducible);
    BOOST_TEST(identical(list({value, by_stiffness}), list({local_value, local_by_stiffness})));
    BOOST_TEST(identical(whole(dX.table()), alone.table()));
  }
}

BOOST_AUTO_TEST_CASE(structs_and_constants_come_through_two_plans) {
  // Every rank has a term for the last node, with the weight of rank 0.
  float const own = 1.0F + static_cast<float>(own_rank());
  auto const nodes = make_view<Device, Node<float>>("nodes", {{own, 10}});
  auto const d_nodes = make_view<Device, Node<float>>("d_nodes", {{1, 1}});
  auto const weights = make_view<Device, float>("weights", {2 * own});
  auto const plan_for = [&](int row) {
    return sporos::mpi::make_plan(MPI_COMM_WORLD, Device{}, weights,
                                  make_view<Device, int>("I", {row}));
  };
  auto const [value] = sporos::autodiff_sum(
      Device{}, 1, Coupling{}, sporos::gathered<1>(nodes, d_nodes, plan_for(rank_count() - 1)),
      sporos::gathered<1>(weights, plan_for(0)));
  int const ranks = rank_count();
  int const terms = own_rank() + 1 == ranks ? ranks : 0;
  BOOST_TEST(value == 20 * ranks * ranks);
  BOOST_TEST(contents(d_nodes)[0].mass == 1 + (20 * terms));
  BOOST_TEST(contents(d_nodes)[0].charge == 1 + (2 * ranks * terms));
}

BOOST_AUTO_TEST_CASE(a_bad_shape_on_one_rank_throws_on_all) {
  Graph const graph{Random(1)};
  auto const& [rows, updates, plan] = graph.cut;
  Size const extra = own_rank() + 1 == rank_count() ? 1 : 0;
  Table const ones = filled({rows.count(), 2}, 1);
  Positions const X(ones);
  Positions const dX(ones);
  BOOST_CHECK_THROW(Graph::sum(updates.count() + extra, X, dX, plan), sporos::ShapeError);
  BOOST_CHECK_THROW(Graph::sum(extra > 0 ? -1 : updates.count(), X, dX, plan), sporos::ShapeError);
  BOOST_CHECK_THROW(
      Graph::sum(updates.count(), Positions(filled({rows.count() + extra, 2}, 1)), dX, plan),
      sporos::ShapeError);
  BOOST_TEST(matches(dX.table(), ones));
}

BOOST_AUTO_TEST_CASE(a_bad_local_index_or_tape_on_one_rank_throws_on_all) {
  bool const errs = own_rank() + 1 == rank_count();
  auto const x = make_view<Device, double>("x", {2});
  auto const dx = make_view<Device, double>("dx", {7});
  Plan const plan = to_first(x, 1);
  auto const sum = [&](int index, int nodes) {
    return sporos::autodiff_sum(Device{}, 1, Product{}, sporos::gathered<1>(x, dx, plan),
                                sporos::gathered<1>(x, make_view<Device, int>("J", {index})),
                                sporos::tape_space(sporos::Workspace<>{}, nodes),
                                sporos::overwrite);
  };
  BOOST_CHECK_THROW(sum(errs ? 1 : 0, 8), sporos::IndexError);
  BOOST_CHECK_THROW(sum(0, errs ? 1 << 30 : 8), sporos::LimitError);
  BOOST_TEST(contents(dx)[0] == 7);
  auto const [value] = sum(0, 8);
  BOOST_TEST(value == 4 * rank_count());
}

BOOST_AUTO_TEST_CASE(narrow_gradients_are_rounded_once) {
  // In a float, 2^24 + 1 is 2^24. Rank 0 brings that, and the last takes 2^24 away.
  double const large = 1 << 24;
  auto const x = make_view<Device, double>("x", {1});
  auto const y = make_view<Device, sporos::Vector<double, 1>>(
      "y", {{own_rank() == 0 ? large + 1 : 0}, {own_rank() + 1 == rank_count() ? -large : 0}});
  auto const dx = make_view<Device, float>("dx", {0});
  sporos::autodiff_sum(Device{}, 2, Product{}, sporos::gathered<1>(x, dx, to_first(x, 2)),
                       sporos::each(y));
  BOOST_TEST(contents(dx)[0] == (own_rank() == 0 ? 1 : 0));
}

BOOST_AUTO_TEST_CASE(the_gradients_of_shared_weights_are_global) {
  // Returns the gradients of the weights, after a sum over some of the edges.
  auto const sum = [](Size terms, Table const& x, auto const& plan, Layout layout, Size rows,
                      auto const&... options) {
    Positions const W(filled({rows, 2}, 2));
    Positions const dW(filled({rows, 2}, 0.25), layout);
    auto const node = make_view<Device, Node<double>>("node", {{3, 4}});
    auto const d_node = make_view<Device, Node<double>>("d_node", {{5, 6}});
    sporos::autodiff_sum(Device{}, terms, Weighted{},
                         sporos::gathered<2, 2>(Positions(x).view(), plan),
                         sporos::shared(W.view(), dW.view()), sporos::shared(W.view(), dW.view()),
                         sporos::shared(node, d_node), options...);
    std::vector<double> all = dW.table().data;
    all.insert(all.end(), {contents(d_node)[0].mass, contents(d_node)[0].charge});
    return Table{{std::ssize(all)}, all};
  };
  for (int seed = 0; seed < 6; ++seed) {
    Graph graph{Random(seed)};
    Cut const& cut = graph.cut;
    Layout const layout = any_layout(graph.random);
    auto const across = [&](Table const& x, Size rows, auto const&... options) {
      return sum(cut.updates.count(), cut.rows.of(x), cut.plan, layout, rows, options...);
    };
    Table const x = graph.random.integers({graph.nodes, 2}, -9, 9);
    Table const rough = graph.random.rough(x.shape, 53, -20, 20);
    auto const local =
        sporos::make_plan(Device{}, Positions(x).view(), Array<Device, int, 2>(graph.ends).view(),
                          sporos::bounds::skip);
    auto const alone = [&](Table const& all) {
      return sum(graph.count, all, local, layout, 2, sporos::reproducible);
    };
    BOOST_TEST(matches(across(x, 2), alone(x)));
    BOOST_TEST(identical(across(rough, 2, sporos::reproducible), alone(rough)));
    if (rank_count() > 1) BOOST_CHECK_THROW(across(x, own_rank() == 0 ? 3 : 2), sporos::ShapeError);
  }
}

BOOST_AUTO_TEST_SUITE_END()
