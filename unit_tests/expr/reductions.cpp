// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The axes of a reduction, and `reduce_adjoint`.

#include "expr/views.hpp"
#include "support/failing_allocations.hpp"
#include "support/messages.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace expr_tests {

using plain::Dense;
using sporos::axis;
using sporos::keepdims;
using sporos::lazy;
using support::filled;
using support::matches;
using support::message_of;
using support::not_a_number;
using support::Size;
namespace op = sporos::op;

namespace {

template <int Rank>
using Reals = support::Array<Device, double, Rank>;

struct Folding {
  double start;
  double (*join)(double, double);
};

constexpr Folding by_sum{0, [](double x, double y) { return x + y; }};
constexpr Folding by_product{1, [](double x, double y) { return x * y; }};
constexpr Folding by_max{-support::infinity, [](double x, double y) { return std::max(x, y); }};

/// Reduces two axes of three, which stay.
Dense folded(Dense const& a, int first, int second, Folding const& by) {
  Dense const once = fold(a, first, {0, a.shape[first]}, by.start, by.join);
  return fold(once, second, {0, a.shape[second]}, by.start, by.join);
}

/// Numbers from 0.5 to 1.5, no two of which are close.
Dense distinct(support::Random& random, support::Shape const& shape) {
  Size const size = support::size_of(shape);
  return (Dense({shape, random.permutation(size).data}) / static_cast<double>(size)) + 0.5;
}

/// Whether `gradient` is that of `dot(f(x), weights)`, along a random direction.
template <class F>
support::Verdict is_gradient(support::Random& random, Dense const& gradient, F const& f,
                             Dense const& x, Dense const& weights) {
  Dense const direction = random.integers(x.shape, -3, 3);
  double const slope =
      plain::slope([&](Dense const& at) { return dot(f(at), weights); }, x, direction);
  return matches(support::number(dot(gradient, direction)), support::number(slope), 1e-6);
}

} // namespace

BOOST_AUTO_TEST_SUITE(expr_reductions)

BOOST_AUTO_TEST_CASE(an_inserted_axis_broadcasts_and_passes_the_gradient_back) {
  Line const dw("dw", 2);
  auto const w = lazy(line("w", {1, 10}), dw);
  Grid const A = counting("A", 2, 3);
  Grid const out("out", 2, 3);
  sporos::assign(Device(), out, unsqueeze(w, -1) * A);
  BOOST_TEST(contents(out) == (Values{1, 2, 3, 40, 50, 60}));
  sporos::backward(Device(), unsqueeze(w * w, 1), A);
  BOOST_TEST(contents(dw) == (Values{12, 300}));
  BOOST_TEST(sporos::unsqueeze(A, 0).extent(1) == 2);
  BOOST_TEST(message_of<sporos::ShapeError>([&] { sporos::unsqueeze(A, 3); }) ==
             "sporos::unsqueeze: there is no place for an axis 3 in \"A\" of shape (2, 3)");
}

BOOST_AUTO_TEST_CASE(a_kept_axis_broadcasts_against_the_terms) {
  Grid const dA("dA", 2, 2);
  auto const a = lazy(with_values<Grid>("A", {1, 3, 4, 4}, 2, 2), dA);
  Grid const out("out", 2, 2);
  sporos::assign(Device(), out, a / sum(a, axis(1), keepdims));
  BOOST_TEST(contents(out) == (Values{0.25, 0.75, 0.5, 0.5}));
  sporos::backward(Device(), sum(a, axis(1, 0), keepdims), counting("dy", 2, 2));
  BOOST_TEST(contents(dA) == (Values{10, 10, 10, 10}));
  BOOST_TEST(message_of<sporos::ShapeError>([&] { sum(a, axis(1, -1)); }) ==
             "sporos::sum: axis 1 is named twice for \"A\" of shape (2, 2)");
}

BOOST_AUTO_TEST_CASE(two_axes_reduce_and_give_gradients_in_any_order_and_layout) {
  support::Random random(23);
  for (int round = 0; round < 24; ++round) {
    auto const first = static_cast<int>(random.between(0, 2));
    int const second = (first + 1 + (round % 2)) % 3;
    Dense const x =
        distinct(random, {random.between(1, 4), random.between(1, 5), random.between(1, 20)});
    Dense const sums = folded(x, first, second, by_sum);
    Dense const weights = random.integers(sums.shape, -3, 3);
    auto const count = static_cast<double>(x.shape[first] * x.shape[second]);
    Reals<3> const a(x, support::any_layout(random));
    Reals<3> const d_out(weights, support::any_layout(random));
    auto const axes = axis(first, second - 3);

    auto const check = [&](auto operation, auto const& reference) {
      Reals<3> const out(filled(sums.shape, not_a_number), support::any_layout(random));
      Reals<3> const da(filled(x.shape, 1), support::any_layout(random));
      sporos::reduce(Device(), out.view(), a.view(), operation, axes, keepdims);
      BOOST_TEST(matches(out.table(), reference(x), 1e-12));
      sporos::reduce_adjoint(Device(), da.view(), a.view(), d_out.view(), operation, axes,
                             keepdims);
      BOOST_TEST(is_gradient(random, Dense(da.table()) - 1, reference, x, weights));
    };
    check(op::mean, [&](Dense const& at) { return folded(at, first, second, by_sum) / count; });
    check(op::max, [&](Dense const& at) { return folded(at, first, second, by_max); });

    Reals<1> const exact(filled({std::ssize(sums.data)}, not_a_number));
    sporos::reduce(Device(), exact.view(), a.view(), axes, sporos::reproducible);
    BOOST_TEST(matches(exact.table(), support::list(sums.data), 1e-12));
  }
}

BOOST_AUTO_TEST_CASE(segments_give_gradients_on_any_axis_and_leave_out_what_is_in_none) {
  support::Random random(24);
  for (int round = 0; round < 24; ++round) {
    int const along = round % 2;
    Dense const x = distinct(random, {random.between(1, 21), random.between(1, 21)});
    std::vector<Size> offsets(random.between(1, 6));
    for (Size& offset : offsets) offset = random.between(0, x.shape[along]);
    std::ranges::sort(offsets);
    auto const runs = sporos::segments(make_view<Device>("offsets", offsets));
    Dense const counts = plain::fold(filled(x.shape, 1), along, offsets, 0, by_sum.join);
    Dense const weights = random.integers(counts.shape, -3, 3);
    Reals<2> const a(plain::tabulate(x.shape,
                                     [&](support::Shape const& at) {
                                       bool const is_in = at[along] >= offsets.front() &&
                                                          at[along] < offsets.back();
                                       return is_in ? entry(x, at) : not_a_number;
                                     }),
                     support::any_layout(random));
    Reals<2> const d_out(weights, support::any_layout(random));

    auto const check = [&](auto operation, Folding const& by, Dense const& divisor) {
      Reals<2> const da(filled(x.shape, not_a_number), support::any_layout(random));
      sporos::reduce_adjoint(Device(), sqrt(lazy(a.view(), da.view())), d_out.view(), operation,
                             runs, axis(along), sporos::overwrite);
      auto const reference = [&](Dense const& at) {
        return where(counts, fold(sqrt(at), along, offsets, by.start, by.join) / divisor, 0);
      };
      BOOST_TEST(is_gradient(random, da.table(), reference, x, weights));
    };
    check(op::sum, by_sum, 1);
    check(op::mean, by_sum, counts);
    check(op::prod, by_product, 1);
    check(op::max, by_max, 1);
  }
}

BOOST_AUTO_TEST_CASE(weighted_rows_of_any_width_are_summed_by_segment_and_give_gradients) {
  support::Random random(28);
  for (Size const width : {1, 7, 8, 64, 132}) {
    Size const rows = 600;
    Dense const x = random.integers({rows, width}, -3, 3);
    Dense const w = random.integers({1500, 1}, -2, 2);
    Dense const picks = random.with_strays(random.integers({1500}, 0, rows - 1), rows);
    std::vector<Size> offsets(100);
    for (Size& offset : offsets) offset = random.between(0, 1500);
    std::ranges::sort(offsets);
    Dense const dy = random.integers({99, width}, -1, 6);
    Dense dx = filled(x.shape, 0);
    Dense dw = filled(w.shape, 0);
    for (Size at = 0; at < 99 * width; ++at) {
      for (Size k = offsets[at / width]; k < offsets[(at / width) + 1]; ++k) {
        if (picks.data[k] < 0 || picks.data[k] >= rows) continue;
        Size const cell = (static_cast<Size>(picks.data[k]) * width) + (at % width);
        dx.data[cell] += dy.data[at] * w.data[k];
        dw.data[k] += dy.data[at] * x.data[cell];
      }
    }

    Reals<2> const X(x);
    Reals<2> const dX(x);
    Reals<2> const W(w);
    Reals<2> const dW(w);
    Reals<2> const out(dy);
    Reals<2> const d_out(dy);
    support::Array<Device, int, 1> const I(picks);
    auto const runs = sporos::segments(make_view<Device>("offsets", offsets));
    auto const terms =
        lazy(W.view(), dW.view()) * take(lazy(X.view(), dX.view()), I.view(), sporos::bounds::skip);
    sporos::reduce(Device(), out.view(), terms, runs);
    sporos::reduce_adjoint(Device(), terms, d_out.view(), runs, sporos::overwrite);
    BOOST_TEST(matches(out.table(),
                       fold(w * take(x, picks, sporos::bounds::skip), 0, offsets, 0, by_sum.join)));
    BOOST_TEST(matches(dX.table(), dx));
    BOOST_TEST(matches(dW.table(), dw));
  }
}

BOOST_AUTO_TEST_CASE(ties_share_and_a_zero_factor_alone_gets_the_product) {
  Grid const dA("dA", 2, 3);
  auto const gradient = [&](Values const& values, auto operation) {
    sporos::reduce_adjoint(Device(), dA, with_values<Grid>("A", values, 2, 3), line("dy", {6, 1}),
                           operation, sporos::overwrite);
    return contents(dA);
  };
  BOOST_TEST(gradient({2, 2, 5, 7, not_a_number, 1}, op::min) == (Values{3, 3, 0, 0, 1, 0}));
  BOOST_TEST(gradient({2, 0, 5, 0, 3, 0}, op::prod) == (Values{0, 60, 0, 0, 0, 0}));
  sporos::reduce_adjoint(Device(), dA, counting("A", 2, 3), 12, op::mean, sporos::overwrite);
  BOOST_TEST(contents(dA) == Values(6, 2));
  sporos::reduce_adjoint(Device(), dA, counting("A", 2, 3), 12, op::max);
  BOOST_TEST(contents(dA) == (Values{2, 2, 2, 2, 2, 14}));
}

BOOST_AUTO_TEST_CASE(an_adjoint_that_throws_has_written_nothing) {
  Grid const A = counting("A", 3, 2);
  Grid const dA = counting("dA", 3, 2);
  Grid const dy = counting("dy", 2, 2);
  auto const through = [&](Grid const& incoming, std::vector<int> const& offsets) {
    sporos::reduce_adjoint(Device(), dA, A, incoming, op::max,
                           sporos::segments(whole("o", offsets)), sporos::overwrite);
  };
  BOOST_CHECK_THROW(through(dy, {0, 3}), sporos::ShapeError);
  BOOST_CHECK_THROW(through(dy, {0, 2, 4}), sporos::IndexError);
  BOOST_CHECK_THROW(through(dA, {0, 1, 2, 3}), sporos::AliasError);
  BOOST_TEST(contents(dA) == contents(A));
  auto const runs = sporos::segments(whole("offsets", {0, 2, 3}));
  auto const call = [&] {
    sporos::reduce_adjoint(Device(), dA, A, dy, op::max, runs, sporos::overwrite);
  };
  BOOST_TEST(support::survived_failures(call, [&] { return contents(dA); }) > 1);
  BOOST_TEST(contents(dA) == (Values{0, 0, 1, 2, 3, 4}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
