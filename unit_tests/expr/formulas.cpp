// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Seeded random expressions and their gradients, against plain loops and finite differences.

#include "expr/reference.hpp"
#include "support/array.hpp"

#include <boost/test/unit_test.hpp>

#include <array>
#include <cstddef>
#include <vector>

namespace expr_tests {

using plain::Dense;
using plain::max; // NOLINT(misc-unused-using-decls): it hides the one that HIP has for any type
using sporos::axis;
using sporos::lazy;
using sporos::bounds::skip;
using support::any_layout;
using support::Device;
using support::filled;
using support::matches;
using support::not_a_number;
using support::Random;
using support::Shape;
using support::Size;

template <int Rank, class T = double>
using Array = support::Array<Device, T, Rank>;

/// A function that `apply` can differentiate.
struct Soft {
  template <class T>
  KOKKOS_FUNCTION T operator()(T x, T y) const {
    T total = 1;
    total += x > y ? sporos::tanh(x) * y : x / y;
    return total;
  }
};

namespace {

/// From 0.5 to 1.5, and never so close together that a comparison could flip.
Dense any_values(Random& random, Shape const& shape, double offset = 0) {
  return (Dense(random.integers(shape, 32, 96)) / 64) + offset;
}

/// Mostly short. Some are 1, a few are 0, and some span several packs.
Size any_extent(Random& random) {
  constexpr Size extents[] = {0, 1, 1, 2, 3, 3, 4, 4, 5, 8, 8, 16, 19, 36};
  return extents[random.between(0, std::size(extents) - 1)];
}

Size or_one(Random& random, Size extent) {
  return random.between(0, 3) == 0 ? 1 : extent;
}

using Shapes = std::array<Shape, 3>;

/// `formula(a, b, c, indices)` has rank `Out`, and its operands the ranks `A`, `B` and `C`. The
/// indices pick rows of `a`.
template <int Out, int A, int B, int C, class Formula, class... Options>
void check_once(Random& random, Shapes const& shapes, Formula const& formula, Options... options) {
  BOOST_TEST_INFO_SCOPE(support::describe(shapes[0]) + support::describe(shapes[1]) +
                        support::describe(shapes[2]));
  std::array<Dense, 3> const x{any_values(random, shapes[0]), any_values(random, shapes[1], 0.003),
                               any_values(random, shapes[2], 0.007)};
  Dense const rows = random.integers({shapes[1][0]}, -1, shapes[0][0]);
  Dense const expected = formula(x[0], x[1], x[2], rows);

  Array<A> const a(x[0], any_layout(random));
  Array<B> const b(x[1], any_layout(random));
  Array<C> const c(x[2], any_layout(random));
  Array<A> const da(filled(shapes[0], 1), any_layout(random));
  Array<B> const db(filled(shapes[1], 1), any_layout(random));
  Array<C> const dc(filled(shapes[2], 1), any_layout(random));
  Array<1, int> const indices(rows, any_layout(random));
  auto const e = formula(lazy(a.view(), da.view()), lazy(b.view(), db.view()),
                         lazy(c.view(), dc.view()), indices.view());
  Array<Out> const out(filled(expected.shape, not_a_number), any_layout(random));
  sporos::assign(Device(), out.view(), e);
  BOOST_TEST(matches(out.table(), expected, 1e-12));

  Dense const incoming = any_values(random, expected.shape, -1);
  Array<Out> const dy(incoming, any_layout(random));
  sporos::backward(Device(), e, dy.view(), options...);
  std::array<Dense, 3> const gradients{da.table(), db.table(), dc.table()};
  for (std::size_t k = 0; k < 3; ++k) {
    auto const loss = [&](Dense const& moved) {
      auto own = x;
      own[k] = moved;
      return support::dot(formula(own[0], own[1], own[2], rows), incoming);
    };
    Dense const direction = any_values(random, shapes[k], -1);
    BOOST_TEST(matches(Dense(support::dot(gradients[k] - 1, direction)),
                       Dense(plain::slope(loss, x[k], direction)), 2e-5));
  }
}

template <int Out, int A, int B, int C, class Formula, class Draw, class... Options>
void check_formula(Formula const& formula, Draw const& draw, Options... options) {
  Random random(Out + (10 * A) + (100 * B) + (1000 * C));
  for (int trial = 0; trial < 40; ++trial) {
    Size const l = any_extent(random);
    Size const m = any_extent(random);
    Size const n = any_extent(random);
    check_once<Out, A, B, C>(random, draw(random, l, m, n), formula, options...);
  }
}

Shapes broadcasting(Random& random, Size l, Size m, Size n) {
  return {{{or_one(random, l), or_one(random, m), or_one(random, n)},
           {or_one(random, m), or_one(random, n)},
           {or_one(random, n)}}};
}

Shapes edges(Random& random, Size nodes, Size count, Size width) {
  return {{{nodes, width}, {count, or_one(random, width)}, {or_one(random, width)}}};
}

Shapes batches(Random& random, Size l, Size m, Size n) {
  Size const batch = random.between(1, 5);
  return {{{or_one(random, batch), l, m}, {or_one(random, batch), m, n}, {or_one(random, l), n}}};
}

auto const arithmetic = [](auto const& a, auto const& b, auto const& c, auto const& /*rows*/) {
  return where(a > b, exp(a) * c, pow(b, c) / a) - max(a, c) + (2 * pow(a + a, 2));
};

auto const gathered = [](auto const& a, auto const& b, auto const& c, auto const& rows) {
  return tanh(take(a * c, rows, skip) * b) + take(take(a, rows, skip) - b, rows, skip);
};

auto const fused = [](auto const& a, auto const& b, auto const& c, auto const& /*rows*/) {
  return tanh(matmul(a * a, b) / 40) + c;
};

template <class T>
void check_product(Random& random, Shape const& of_a, Shape const& of_b) {
  BOOST_TEST_INFO_SCOPE(support::describe(of_a) + support::describe(of_b));
  Dense const x = random.integers(of_a, -4, 4);
  Dense const y = random.integers(of_b, -4, 4);
  Dense const expected = matmul(x, y);
  for (auto const layout : support::layouts) {
    bool const is_mixed = random.between(0, 1) == 0;
    Array<3, T> const a(x, layout);
    Array<3, T> const b(y, is_mixed ? any_layout(random) : layout);
    Array<3, T> const out(filled(expected.shape, not_a_number),
                          is_mixed ? any_layout(random) : layout);
    sporos::assign(Device(), out.view(), sporos::matmul(a.view(), b.view()));
    BOOST_TEST(matches(out.table(), expected));
    sporos::assign(Device(), out.view(), sporos::matmul(a.view(), b.view()) + out.view());
    BOOST_TEST(matches(out.table(), expected * 2));
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(expr_formulas)

BOOST_AUTO_TEST_CASE(arithmetic_broadcasts) {
  check_formula<3, 3, 2, 1>(arithmetic, broadcasting);
}

BOOST_AUTO_TEST_CASE(repeated_reads_add_up) {
  check_formula<2, 2, 2, 1>(gathered, edges);
  check_formula<2, 2, 2, 1>(gathered, edges, sporos::reproducible);
}

BOOST_AUTO_TEST_CASE(loops_that_threads_share) {
  Random random(1);
  for (Size const n : {64, 67}) {
    check_once<3, 3, 2, 1>(random, {{{5, 70, n}, {70, 1}, {n}}}, arithmetic);
    check_once<3, 3, 2, 1>(random, {{{5, 70, n}, {1, n}, {1}}}, arithmetic);
    check_once<3, 3, 2, 1>(random, {{{1, 1, 300 * n}, {1, 300 * n}, {300 * n}}}, arithmetic);
    check_once<2, 2, 2, 1>(random, {{{9, n}, {300, n}, {n}}}, gathered);
  }
}

BOOST_AUTO_TEST_CASE(small_products_fuse) {
  check_formula<3, 3, 3, 2>(fused, batches);
  check_formula<4, 4, 3, 2>(fused, [](Random& random, Size l, Size m, Size n) {
    return Shapes{{{2, or_one(random, 3), l, m}, {or_one(random, 3), m, n}, {l, 1}}};
  });
}

BOOST_AUTO_TEST_CASE(products_and_sums_nest) {
  check_formula<2, 2, 2, 1>(
      [](auto const& a, auto const& b, auto const& c, auto const& /*rows*/) {
        auto const product = matmul(transpose(matmul(a, b)), a) / 400;
        return (product - sum(sqrt(product + 1) * c, axis(0))) * c;
      },
      [](Random& /*random*/, Size l, Size m, Size n) { return Shapes{{{l, m}, {m, n}, {m}}}; });
}

BOOST_AUTO_TEST_CASE(apply_differentiates_its_function) {
  check_formula<2, 2, 2, 1>(
      []<class A>(A const& a, auto const& b, auto const& c, auto const& /*rows*/) {
        if constexpr (sporos::LazyArray<A>) {
          return sporos::apply(Soft{}, a, b) * sporos::cast<double>(c) + transpose(a);
        } else {
          return ((1 + where(a > b, tanh(a) * b, a / b)) * c) + transpose(a);
        }
      },
      [](Random& /*random*/, Size, Size, Size n) { return Shapes{{{n, n}, {n, 1}, {n}}}; });
}

BOOST_AUTO_TEST_CASE(products_of_every_size_and_layout) {
  Random random(2);
  // Batch, rows, inner extent and columns: many tiles, one that is nearly too large, and then gemm,
  // a batch of medium ones, and the shapes of vectors.
  std::vector<std::array<Size, 4>> const sizes{{250, 3, 3, 3},  {35, 8, 8, 8},   {3, 32, 32, 32},
                                               {2, 38, 37, 39}, {1, 70, 50, 61}, {9, 41, 45, 43},
                                               {1, 1, 5000, 1}, {2, 1, 90, 80},  {1, 90, 80, 1},
                                               {1, 99, 1, 99},  {3, 4, 0, 5},    {1, 99, 0, 99}};
  for (auto const& [batch, m, k, n] : sizes)
    check_product<double>(random, {batch, m, k}, {batch, k, n});
  check_product<float>(random, {70, 8, 5}, {1, 5, 8});
  check_product<float>(random, {1, 80, 70}, {2, 70, 60});
}

BOOST_AUTO_TEST_CASE(reductions_along_any_axis) {
  Random random(3);
  auto const larger = [](double x, double y) { return x > y ? x : y; };
  auto const added = [](double x, double y) { return x + y; };
  std::vector<Shape> shapes{{40'000, 1}, {2, 40'000}, {33'000, 4}};
  for (int trial = 0; trial < 30; ++trial)
    shapes.push_back({any_extent(random), 5 * any_extent(random)});
  for (Shape const& shape : shapes) {
    BOOST_TEST_INFO_SCOPE(support::describe(shape));
    Dense const x = random.integers(shape, -9, 9);
    Array<2, float> const a(x, any_layout(random));
    auto const e = lazy(a.view()) + 1;
    Dense const y = x + 1;
    BOOST_TEST(sporos::sum(Device(), e) == support::dot(y, filled(shape, 1)));
    for (int const along : {0, 1}) {
      Array<1, float> const out(filled({shape[1 - along]}, not_a_number), any_layout(random));
      sporos::reduce(Device(), out.view(), e, sporos::op::max, axis(along));
      BOOST_TEST(matches(out.table(), fold(y, along, -support::infinity, larger)));
      sporos::reduce(Device(), out.view(), e, sporos::op::mean, axis(along - 2));
      BOOST_TEST(
          matches(out.table(), sum(y, axis(along)) / static_cast<double>(shape[along]), 1e-6));
      sporos::reduce(Device(), out.view(), e, axis(along), sporos::reproducible);
      BOOST_TEST(matches(out.table(), sum(y, axis(along))));

      std::vector<Size> edges{random.between(0, shape[along] / 4)};
      for (Size left = random.between(0, 5); left > 0; --left)
        edges.push_back(random.between(edges.back(), shape[along]));
      auto const offsets = sporos::segments(support::make_view<Device>("offsets", edges));
      Dense const expected = fold(y, along, edges, 0, added);
      Array<2, float> const runs(filled(expected.shape, not_a_number), any_layout(random));
      sporos::reduce(Device(), runs.view(), e, offsets, axis(along));
      BOOST_TEST(matches(runs.table(), expected));
      sporos::reduce(Device(), runs.view(), e, offsets, axis(along), sporos::op::mean);
      BOOST_TEST(matches(runs.table(), expected / fold((y * 0) + 1, along, edges, 0, added), 1e-6));
      sporos::reduce(Device(), runs.view(), e, offsets, axis(along), sporos::reproducible);
      BOOST_TEST(matches(runs.table(), expected));
    }
  }
}

BOOST_AUTO_TEST_CASE(long_columns_reduce_in_parts_of_any_width) {
  // The rows are aligned, so a GPU moves whole packs, but the results do not fill the last one.
  Dense const x = Random(5).integers({33'000, 5}, -9, 9);
  Array<2, float> const a(x, support::Layout::padded_oddly);
  Array<1, float> const out(filled({5}, not_a_number), support::Layout::right);
  sporos::reduce(Device(), out.view(), lazy(a.view()) + 1, axis(0), sporos::op::mean);
  BOOST_TEST(matches(out.table(), sum(x + 1, axis(0)) / 33'000.0, 1e-6));
}

BOOST_AUTO_TEST_CASE(a_mean_of_integers_truncates_only_into_integers) {
  Array<2, int> const counts({{2, 2}, {1, 2, 4, 7}});
  Array<1> const real(filled({2}, 0));
  Array<1, int> const whole(filled({2}, 0));
  sporos::reduce(Device(), real.view(), counts.view(), sporos::op::mean);
  BOOST_TEST(matches(real.table(), support::list({1.5, 5.5})));
  sporos::reduce(Device(), whole.view(), counts.view(), sporos::op::mean);
  BOOST_TEST(matches(whole.table(), support::list({1, 5})));
}

BOOST_AUTO_TEST_CASE(where_spreads_a_scalar_over_a_small_array) {
  using Point = sporos::Vector<double, 2>;
  auto const points = support::make_view<Device>("points", std::vector<Point>{{1, 2}, {3, 4}});
  auto const keep = support::make_view<Device>("keep", std::vector<int>{0, 1});
  sporos::assign(Device(), points, sporos::where(keep, points, 7));
  BOOST_TEST((support::contents(points) == std::vector<Point>{{7, 7}, {3, 4}}));
}

BOOST_AUTO_TEST_CASE(the_fused_scatter_agrees_with_loops) {
  Random random(4);
  for (int trial = 0; trial < 40; ++trial) {
    Size const nodes = random.between(1, 30);
    Size const count = trial % 4 == 0 ? 600 : any_extent(random);
    Size const width = 2 * any_extent(random);
    Dense const x = random.integers({nodes, width}, -9, 9);
    Dense const w = random.integers({count, 1}, -9, 9);
    Dense const from = random.integers({count}, -1, nodes);
    Dense const to = random.indices(support::patterns[trial % 4], count, nodes);
    Dense const messages = take(x, from, skip) * w;
    Dense expected = filled(x.shape, 1);
    for (Size p = 0; p < count * width; ++p)
      expected.data[(static_cast<Size>(to.data[p / width]) * width) + (p % width)] +=
          messages.data[p];

    auto const layout = trial % 2 == 0 ? support::Layout::right : any_layout(random);
    Array<2, float> const features(x, layout);
    Array<2, float> const weights(w, layout);
    Array<1, int> const src(from);
    Array<1, int> const dst(to);
    Array<2, float> const out(filled(x.shape, 1), layout);
    sporos::scatter_add(Device(), out.view(), dst.view(),
                        sporos::take(features.view(), src.view(), skip) * weights.view());
    BOOST_TEST(matches(out.table(), expected));
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
