// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What sample, sample_adjoint and deposit do with extreme points and bad arguments.

#include "stack/stacks.hpp"
#include "support/events.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace stack_tests {
namespace {

using sporos::none;
using sporos::overwrite;
using support::infinity;
using support::not_a_number;
using support::Random;

/// The samples of one row at `points`, then the row's gradient, then the points'. The row is
/// sampled alone and as an image one pixel high, which takes other kernels.
template <class Exec>
void check_row(Sampler const& sampler, Table const& row, Table const& points, Table const& values,
               Table const& d_row, Table const& d_points) {
  Size const n = row.shape[0];
  Size const count = points.shape[0];
  Array<Exec, float> const ones(filled({count}, 1));
  Array<Exec, float> const out(filled({count}, 7));
  {
    Array<Exec, float> const image(row), d_image(filled({n}, 0)), x(points), dx(filled({count}, 0));
    sporos::sample(Exec(), out.view(), image.view(), x.view(), sampler);
    sporos::sample_adjoint(Exec(), d_image.view(), dx.view(), image.view(), x.view(), ones.view(),
                           sampler);
    BOOST_TEST(matches(out.table(), values));
    BOOST_TEST(matches(d_image.table(), d_row));
    BOOST_TEST(matches(dx.table(), d_points));
  }
  Table pairs = filled({count, 2}, 0);
  for (Size k = 0; k < count; ++k) pairs.data[(2 * k) + 1] = points.data[k];
  Array<Exec, float, 2> const image({{1, n}, row.data}), d_image(filled({1, n}, 0)), x(pairs);
  Array<Exec, float, 2> const dx(filled({count, 2}, 0));
  sporos::sample(Exec(), out.view(), image.view(), x.view(), sampler);
  sporos::sample_adjoint(Exec(), d_image.view(), dx.view(), image.view(), x.view(), ones.view(),
                         sampler);
  BOOST_TEST(matches(out.table(), values));
  BOOST_TEST(matches(list(d_image.table().data), d_row));
  Table const slopes = dx.table();
  for (Size k = 0; k < count; ++k)
    BOOST_TEST(matches(list({slopes.data[(2 * k) + 1]}), list({d_points.data[k]})));
}

} // namespace

BOOST_AUTO_TEST_SUITE(stack_edges)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_coordinate_that_is_not_finite_touches_nothing, Exec, Devices) {
  Table const nans = filled({3}, not_a_number);
  for (Sampler const& sampler : some_samplers()) {
    check_row<Exec>(sampler, list({2, 6, 10}), list({not_a_number, infinity, -infinity}), nans,
                    list({0, 0, 0}), nans);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_pixel_of_minus_zero_that_nothing_hits_stays_so, Exec, Devices) {
  // Whole points, on every other pixel of many rows, give their neighbours a weight of 0.
  Size const side = 200;
  Table points = filled({side * side / 4, 2}, 0);
  Table expected = filled({side, side}, -0.0);
  auto next = points.data.begin();
  for (Size row = 0; row < side; row += 2) {
    for (Size column = 0; column < side; column += 2) {
      *next++ = static_cast<double>(row);
      *next++ = static_cast<double>(column);
      expected.data[(row * side) + column] = 2;
    }
  }
  auto const check = [&]<class Pixel>(Pixel, Sampler const& sampler, auto const&... options) {
    Array<Exec, Pixel, 2> const image(filled({side, side}, 1)), target(filled({side, side}, -0.0));
    Array<Exec, float, 2> const x(points), dx(points);
    Array<Exec, float> const ones(filled({points.shape[0]}, 1));
    sporos::deposit(Exec(), target.view(), x.view(), ones.view(), sampler, options...);
    sporos::sample_adjoint(Exec(), target.view(), dx.view(), image.view(), x.view(), ones.view(),
                           sampler, options...);
    BOOST_TEST(support::identical(target.table(), expected), describe(sampler));
  };
  for (Filter const filter : {Filter::linear, Filter::nearest, Filter::cubic}) {
    check(float{}, {.filter = filter});
    check(support::Half{}, {.filter = filter});
    check(float{}, {.filter = filter}, sporos::reproducible);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_huge_coordinate_obeys_the_border, Exec, Devices) {
  Table const row = list({2, 6, 10});
  Table const far = list({0x1p100, -0x1p100});
  check_row<Exec>({.border = Border::zero}, row, far, list({0, 0}), list({0, 0, 0}), list({0, 0}));
  check_row<Exec>({.border = Border::clamp}, row, far, list({10, 2}), list({1, 0, 1}),
                  list({0, 0}));
  check_row<Exec>({.border = Border::reflect}, row, far, list({2, 2}), list({2, 0, 0}),
                  list({4, 4}));
  // 2^100 is 1 modulo 3, and 4 modulo 6.
  check_row<Exec>({.border = Border::wrap}, row, far, list({6, 10}), list({0, 1, 1}),
                  list({4, -8}));
  check_row<Exec>({.border = Border::symmetric}, row, far, list({6, 10}), list({0, 1, 1}),
                  list({-4, 0}));
  // These are finite, though their positions in pixels are not.
  check_row<Exec>({.coordinates = Coordinates::unit}, row, list({3e38, -3e38}), list({10, 2}),
                  list({1, 0, 1}), list({0, 0}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_pixel_of_weight_zero_is_left_out, Exec, Devices) {
  for (Filter const filter : {Filter::linear, Filter::nearest, Filter::cubic}) {
    check_row<Exec>({.filter = filter, .border = Border::zero}, list({infinity, 3, not_a_number}),
                    list({1}), list({3}), list({0, 1, 0}),
                    list({filter == Filter::nearest ? 0 : not_a_number}));
  }
  check_row<Exec>({}, list({infinity, 3, 5}), list({1}), list({3}), list({0, 1, 0}), list({2}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(ties_go_to_the_even_pixel, Exec, Devices) {
  check_row<Exec>({.filter = Filter::nearest}, list({2, 6, 10}), list({0.5, 1.5}), list({2, 10}),
                  list({1, 0, 1}), list({0, 0}));
}

// Weights take the call from a CPU's vector loops to the general code.
BOOST_AUTO_TEST_CASE(weights_of_one_keep_the_slopes_at_the_pixel_centres) {
  using support::Host;
  constexpr int n = 53;
  Table bowl = filled({n, n}, 0);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) bowl.data[(i * n) + j] = (i * i) + (j * j);
  }
  Array<Host, double, 2> const image(bowl), w(filled({n, 1}, 1));
  Array<Host, double> const ones(filled({n}, 1));
  for (Coordinates const kind : {Coordinates::unit, Coordinates::edges, Coordinates::centers}) {
    Table diagonal = filled({n, 2}, 0);
    for (int i = 0; i < n; ++i) {
      double const unit = kind == Coordinates::centers ? i / (n - 1.0) : (i + 0.5) / n;
      std::fill_n(&diagonal.data[2 * i], 2, kind == Coordinates::unit ? unit : (2 * unit) - 1);
    }
    Array<Host, double, 2> const x(diagonal), dx(filled({n, 2}, 0));
    Array<Host, double, 3> const y({{n, 1, 2}, diagonal.data}), dy(filled({n, 1, 2}, 0));
    Sampler const sampler{.coordinates = kind};
    sporos::sample_adjoint(Host(), none, dx.view(), image.view(), x.view(), ones.view(), sampler);
    sporos::sample_adjoint(Host(), none, dy.view(), image.view(), y.view(), ones.view(), sampler,
                           sporos::weights(w.view()));
    Table const plain = dx.table(), weighted = dy.table();
    for (int k = 0; k < 2 * n; ++k) BOOST_TEST(std::abs(plain.data[k] - weighted.data[k]) < 1e-6);
  }
}

BOOST_AUTO_TEST_CASE(an_image_one_pixel_high_obeys_its_border) {
  Array<Device, float, 2> const image({{1, 2}, {4, 8}}), x({{2, 2}, {-0.25, 0.5, 7, 1}});
  Array<Device, float> const out(list({0, 0}));
  for (Sampler const& sampler : every_sampler()) {
    if (sampler.filter != Filter::linear || sampler.coordinates != Coordinates::pixel) continue;
    sporos::sample(Device(), out.view(), image.view(), x.view(), sampler);
    BOOST_TEST(
        matches(out.table(), sampler.border == Border::zero ? list({4.5, 0}) : list({6, 8})));
  }
}

BOOST_AUTO_TEST_CASE(a_point_of_weight_zero_is_left_out_but_has_a_gradient) {
  Array<Device, double> const row(list({infinity, 3, 5})), d_row(list({0, 0, 0}));
  Array<Device, double> const out(list({9})), one(list({1}));
  Array<Device, double, 3> const x({{1, 3, 1}, {0.5, 1.5, 2}}), dx(filled({1, 3, 1}, 0));
  Array<Device, double, 2> const w({{1, 3}, {0, 0, 2}}), dw(filled({1, 3}, 0));
  sporos::sample(Device(), out.view(), row.view(), x.view(), {}, sporos::weights(w.view()));
  sporos::sample_adjoint(Device(), d_row.view(), dx.view(), row.view(), x.view(), one.view(), {},
                         sporos::weights(w.view(), dw.view()));
  BOOST_TEST(matches(out.table(), list({10})));
  BOOST_TEST(matches(d_row.table(), list({0, 0, 2})));
  BOOST_TEST(matches(dx.table(), filled({1, 3, 1}, 0)));
  BOOST_TEST(matches(dw.table(), {{1, 3}, {infinity, 4, 5}}));
}

BOOST_AUTO_TEST_CASE(points_and_charges_may_be_expressions) {
  Array<Device, double> const row(list({2, 6, 10})), x(list({0.25, 1})), out(list({0, 0}));
  auto const twice = 2.0 * sporos::lazy(x.view());
  sporos::sample(Device(), out.view(), row.view(), twice, {});
  BOOST_TEST(matches(out.table(), list({4, 10})));
  sporos::deposit(Device(), row.view(), x.view(), twice, {});
  BOOST_TEST(matches(row.table(), list({2.375, 8.125, 10})));

  Array<Device, double, 3> const ends({{1, 2, 1}, {0, 2}});
  Array<Device, double, 2> const w(filled({1, 2}, 1)), dw(filled({1, 2}, 0));
  Array<Device, double> const one(list({1}));
  sporos::sample_adjoint(Device(), none, none, row.view(), ends.view(), one.view(), {},
                         sporos::weights(2.0 * sporos::lazy(w.view()), dw.view()));
  BOOST_TEST(matches(dw.table(), {{1, 2}, {2.375, 10}}));
}

BOOST_AUTO_TEST_CASE(a_member_without_channels_is_empty) {
  Held<Device, float, 3> const images({filled({4, 4, 0}, 0)});
  Array<Device, float, 3> const x({{1, 1, 2}, {1.5, 1.5}}), out(filled({1, 1, 1}, 9));
  sporos::sample(Device(), out.view(), images.stack, x.view(), {});
  BOOST_TEST(matches(out.table(), filled({1, 1, 1}, 0)));
}

BOOST_AUTO_TEST_CASE(no_points_and_no_slots_are_fine) {
  Held<Device, float, 1> const images({list({1, 2})}), gradient({list({1, 2})});
  Array<Device, float, 3> const no_terms(filled({1, 0, 1}, 0));
  Array<Device, float, 2> const no_weights(filled({1, 0}, 0));
  Array<Device, float> const out(list({9}));
  auto const weights = sporos::weights(no_weights.view());
  sporos::sample(Device(), out.view(), images.stack, no_terms.view(), {}, weights);
  BOOST_TEST(matches(out.table(), list({0})));
  sporos::sample_adjoint(Device(), gradient.stack, none, images.stack, no_terms.view(), out.view(),
                         {}, weights, overwrite);
  BOOST_TEST(matches(gradient.tables()[0], list({0, 0})));

  StackOf<Device, float, 1> const nothing;
  Array<Device, int> const which(list({0}));
  Array<Device, float> const x(list({1}));
  sporos::sample(Device(), x.view(), nothing, which.view(), x.view(), {}, sporos::bounds::skip);
  BOOST_TEST(matches(x.table(), list({0})));
  BOOST_TEST(throws<sporos::IndexError>(
      [&] {
        sporos::deposit(Device(), nothing, which.view(), x.view(), 1, {}, sporos::bounds::wrap);
      },
      "no slot to clamp or wrap"));
}

BOOST_AUTO_TEST_CASE(bad_arguments_throw_with_nothing_written) {
  using namespace sporos;
  Device const exec;
  Held<Device, float, 3> const rgb({filled({2, 2, 3}, 1), filled({4, 2, 3}, 1)}, "rgb");
  Held<Device, float, 3> const mixed({filled({2, 2, 3}, 1), filled({4, 2, 4}, 1)}, "mixed");
  Held<Device, float, 3> const d_rgb(rgb.tables(), "d_rgb");
  Array<Device, float, 2> const x(filled({2, 2}, 0)), dx(filled({2, 2}, 1)), out(filled({2, 3}, 1));
  auto const good = support::make_view<Device, int>("good", {1, 0});
  auto const bad = support::make_view<Device, int>("bad", {1, 2});
  auto const short_list = support::make_view<Device, int>("three", {1, 0, 0});
  auto const forward = [&](auto const& to, auto const& stack, auto const& which,
                           auto const& coords) {
    return [=] { sample(exec, to, stack, which, coords, {}); };
  };
  auto const back = [&](auto const& to, auto const& to_coords, auto const& which) {
    return [=, &rgb, &x, &out] {
      sample_adjoint(exec, to, to_coords, rgb.stack, which, x.view(), out.view(), {}, overwrite);
    };
  };
  std::string const outside = R"(index 2 at position 1 of "bad" is outside "rgb" (axis 0 has 2 )";
  BOOST_TEST(throws<IndexError>(forward(out.view(), rgb.stack, bad, x.view()), outside));
  BOOST_TEST(throws<IndexError>(back(d_rgb.stack, dx.view(), bad), "sample_adjoint: " + outside));
  BOOST_TEST(throws<ShapeError>(forward(out.view(), mixed.stack, good, x.view()),
                                R"(3 channels, but member (1) of "mixed" has shape (4, 2, 4))"));
  BOOST_TEST(throws<ShapeError>(forward(out.view(), rgb.stack, short_list, x.view()),
                                R"("three" has shape (3))"));
  BOOST_TEST(throws<ShapeError>(forward(dx.view(), rgb.stack, good, out.view()), "have shape (2)"));
  BOOST_TEST(throws<ShapeError>(back(mixed.stack, dx.view(), good), R"(member (1) of "mixed")"));
  BOOST_TEST(throws<ShapeError>(back(d_rgb.stack, out.view(), good), "has shape (2, 3), but"));
  BOOST_TEST(throws<ShapeError>(
      [&] { sample(exec, out.view(), rgb.stack, x.view(), {}, frames(x.view(), out.view())); },
      R"(the frames of "rgb" need (2, 2))"));
  BOOST_TEST(throws<AliasError>(back(rgb.stack, dx.view(), good), "shares elements with member"));
  BOOST_TEST(throws<AliasError>(back(d_rgb.stack, x.view(), good), "shares elements"));
  support::ViewOf<Device, float, 2> const inside(rgb.arrays[1].data(),
                                                 Kokkos::LayoutStride(2, 3, 3, 1));
  BOOST_TEST(
      throws<AliasError>(forward(inside, rgb.stack, good, x.view()), R"(member (1) of "rgb")"));

  // What was found about a pair of stacks must not outlive a change to either.
  sample_adjoint(exec, d_rgb.stack, none, rgb.stack, good, x.view(),
                 Array<Device, float, 2>(filled({2, 3}, 0)).view(), {});
  rgb.stack.clear(exec, 0);
  BOOST_TEST(throws<ShapeError>(back(d_rgb.stack, dx.view(), good), R"(member (0) of "d_rgb")"));
  for (Table const& table : d_rgb.tables()) BOOST_TEST(matches(table, filled(table.shape, 1)));
  BOOST_TEST(matches(out.table(), filled({2, 3}, 1)));
  BOOST_TEST(matches(dx.table(), filled({2, 2}, 1)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_warm_call_neither_allocates_nor_fences, Exec, Devices) {
  Random random(8);
  Problem const problem = make_problem(random, {}, {});
  Held<Exec, float, 2> const images(problem.members), gradient(problem.members);
  Array<Exec, int, 2> const which(problem.which);
  Array<Exec, double, 3> const x(problem.coords), dx(problem.coords);
  Array<Exec, float, 2> const out(problem.d_out);
  sporos::Workspace<typename Exec::memory_space> const workspace;
  auto const calls = [&] {
    auto const skip = sporos::bounds::skip;
    sporos::sample(Exec(), out.view(), images.stack, which.view(), x.view(), {}, workspace, skip);
    sporos::sample_adjoint(Exec(), gradient.stack, dx.view(), images.stack, which.view(), x.view(),
                           out.view(), {}, workspace, skip, overwrite, sporos::reproducible);
  };
  BOOST_TEST(support::warm_costs(calls) == "");
  for (std::string const& label : support::events_of(calls).kernels)
    BOOST_TEST(label.starts_with("sporos::sample"), label);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
