// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// sample, sample_adjoint and deposit.

#include "stack/stacks.hpp"
#include "support/events.hpp"

#include <cmath>
#include <cstdint>
#include <numeric>

namespace stack_tests {
namespace {

using sporos::none;
using sporos::overwrite;
using support::infinity;
using support::not_a_number;
using support::Random;

struct Way {
  bool batched = false;
  bool reproducible = false;
  bool adds = false; ///< to gradients that start at 1, where they are otherwise overwritten
  Layout layout = Layout::right;
};

/// Runs a problem forward and back. `Rank` is that of the members, and `Out` that of the samples.
template <class Exec, class Pixel, class Real, int Rank, int Out, bool Weighted = false>
Results run(Problem const& problem, Way const& way = {}) {
  using Gradient = std::conditional_t<std::integral<Pixel>, float, Pixel>;
  Held<Exec, Pixel, Rank> const images(problem.members);
  Held<Exec, Gradient, Rank> const d_images(filled_like(problem.members, 1), "d_images", 1);
  bool const framed = !problem.origin.data.empty();
  Array<Exec, double, 2> const origin(framed ? problem.origin : filled({0, 0}, 0), way.layout);
  Array<Exec, double, 2> const spacing(framed ? problem.spacing : filled({0, 0}, 0));
  Array<Exec, int, 2> const which(problem.which, way.layout);
  Array<Exec, Real, 3> const coords(problem.coords, way.layout);
  Array<Exec, Real, 3> const d_coords(filled(problem.coords.shape, 1), way.layout);
  Array<Exec, Real, 2> const weights(Weighted ? problem.weights : problem.which, way.layout);
  Array<Exec, Real, 2> const d_weights(filled(problem.which.shape, Weighted || way.adds ? 1 : 0));
  Array<Exec, Real, Out> const out(filled(problem.d_out.shape, not_a_number), way.layout);
  Array<Exec, Real, Out> const d_out(problem.d_out, way.layout);

  auto const both = [&](auto const& picks, auto const&... options) {
    auto const back = [&](auto const&... more) {
      sporos::sample_adjoint(Exec(), d_images.stack, d_coords.view(), images.stack, picks,
                             coords.view(), d_out.view(), problem.sampler, options..., more...);
    };
    if constexpr (Weighted) {
      sporos::sample(Exec(), out.view(), images.stack, picks, coords.view(), problem.sampler,
                     sporos::weights(weights.view()), options...);
      auto const with_gradient = sporos::weights(weights.view(), d_weights.view());
      way.adds ? back(with_gradient) : back(with_gradient, overwrite);
    } else {
      sporos::sample(Exec(), out.view(), images.stack, picks, coords.view(), problem.sampler,
                     options...);
      way.adds ? back() : back(overwrite);
    }
  };
  if (framed) {
    both(which.view(), sporos::frames(origin.view(), spacing.view()));
  } else if (way.reproducible) {
    both(which.view(), sporos::reproducible);
  } else if (way.batched) {
    both(none);
  } else {
    both(which.view(), sporos::bounds::skip);
  }
  double const start = way.adds ? -1 : 0;
  Results results{out.table(), d_images.tables(), plus(d_coords.table(), start),
                  plus(d_weights.table(), start)};
  for (Table& table : results.d_members) table = plus(table, start);
  return results;
}

template <class Exec, class Pixel, class Real, int Rank, int Out, bool Weighted = false>
void check(Random& random, Sampler const& sampler, Recipe recipe, bool reproducible = false) {
  recipe.weighted = Weighted;
  Problem problem = make_problem(random, sampler, recipe);
  if (!recipe.batched && !recipe.framed && !reproducible) problem.which.data.back() = -1;
  Way const way{recipe.batched, reproducible, random.between(0, 1) == 1, support::any_layout(random)};
  double const tolerance = sizeof(Pixel) == 2 ? 1e-3 : sizeof(Pixel) + sizeof(Real) == 16 ? 1e-13 : 1e-5;
  BOOST_TEST_CONTEXT(describe(sampler) << ", " << recipe.dims << " axes, " << recipe.channels
                                       << " channels, " << support::describe(way.layout)) {
    BOOST_TEST(agree(run<Exec, Pixel, Real, Rank, Out, Weighted>(problem, way), reference(problem),
                     tolerance));
  }
}

/// Every filter and border, each with some coordinates.
std::vector<Sampler> some_samplers() {
  std::vector<Sampler> const all = every_sampler();
  std::vector<Sampler> some;
  for (int n = 0; n < 25; ++n) some.push_back(all[(5 * n) + ((n + (n / 5)) % 5)]);
  return some;
}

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

BOOST_AUTO_TEST_SUITE(stack_sampling)

BOOST_AUTO_TEST_CASE_TEMPLATE(every_sampler_agrees_with_the_reference, Exec, Devices) {
  Random random(1);
  for (Sampler const& sampler : every_sampler()) {
    check<Exec, double, double, 1, 2>(random, sampler, {.dims = 1});
    check<Exec, double, double, 2, 2>(random, sampler, {.dims = 2});
    check<Exec, double, double, 3, 2>(random, sampler, {.dims = 3});
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(channels_weights_and_frames_agree_with_it, Exec, Devices) {
  Random random(2);
  for (Sampler const& sampler : some_samplers()) {
    int const many = static_cast<int>(random.between(8, 70));
    check<Exec, float, float, 2, 2>(random, sampler, {.framed = true});
    check<Exec, float, float, 2, 3>(random, sampler, {.dims = 1, .channels = 2});
    check<Exec, float, float, 3, 3>(random, sampler, {.channels = 3, .batched = true});
    check<Exec, float, float, 3, 3>(random, sampler, {.channels = many});
    check<Exec, float, float, 4, 3>(random, sampler, {.dims = 3, .channels = 2, .framed = true});
    check<Exec, float, float, 2, 1, true>(random, sampler, {.batched = true});
    check<Exec, float, float, 3, 2, true>(random, sampler, {.channels = many});
    check<Exec, float, float, 3, 2, true>(random, sampler, {.channels = 3}, true);
    check<Exec, double, double, 3, 2>(random, sampler, {.dims = 3}, true);
  }
}

BOOST_AUTO_TEST_CASE(pixels_and_points_may_differ_in_type) {
  Random random(3);
  for (Sampler const& sampler : some_samplers()) {
    check<Device, std::uint8_t, float, 2, 2>(random, sampler, {});
    check<Device, std::int16_t, float, 2, 3>(random, sampler, {.dims = 1, .channels = 2});
    check<Device, support::Half, float, 2, 2>(random, sampler, {});
    check<Device, float, double, 3, 2>(random, sampler, {.dims = 3});
    check<Device, double, float, 2, 2>(random, sampler, {});
  }
}

BOOST_AUTO_TEST_CASE(sorted_particles_all_count) {
  Random random(4);
  for (Filter const filter : {Filter::linear, Filter::nearest, Filter::cubic, Filter::bspline2}) {
    Sampler const sampler{.filter = filter, .border = Border::wrap};
    check<Device, double, double, 1, 2>(random, sampler, {.dims = 1, .columns = 99, .sorted = true});
    check<Device, float, float, 3, 3>(random, sampler, {.channels = 3, .columns = 99, .sorted = true});
    check<Device, double, double, 3, 2>(random, sampler, {.dims = 3, .columns = 99, .sorted = true});
  }
}

BOOST_AUTO_TEST_CASE(a_deposit_is_the_transpose_of_a_sample) {
  Random random(6);
  Problem problem = make_problem(random, {.filter = Filter::bspline2}, {.dims = 3});
  Held<Device, double, 3> const patches(filled_like(problem.members, 5));
  Array<Device, std::int64_t, 2> const which(problem.which);
  Array<Device, double, 3> const coords(problem.coords);
  Array<Device, double, 2> const q(problem.d_out);
  Results expected = reference(problem);
  Results got = expected;
  sporos::deposit(Device(), patches.stack, which.view(), coords.view(), q.view(), problem.sampler,
                  overwrite);
  got.d_members = patches.tables();
  BOOST_TEST(agree(got, expected, 1e-13));

  sporos::deposit(Device(), patches.stack, which.view(), coords.view(), 2, problem.sampler);
  problem.d_out = plus(problem.d_out, 2);
  expected.d_members = reference(problem).d_members;
  got.d_members = patches.tables();
  BOOST_TEST(agree(got, expected, 1e-13));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(reproducible_bits_ignore_the_order, Exec, Devices) {
  Random random(7);
  Table const points = plus(random.rough({3000, 2}, 20, -3, 0), 2);
  Table const charges = random.rough({3000}, 24, -12, 12);
  auto const deposited = [&](Table const& order) {
    Array<Exec, float, 2> const patch(filled({5, 6}, 0.1), Layout::left);
    StackOf<Exec, float, 2> const twice("twice", 2);
    for (int slot : {0, 1}) twice.adopt(Exec(), slot, patch.view());
    Array<Exec, float, 2> const x(rows(points, order));
    Array<Exec, float> const q(rows(charges, order));
    Table parity = order;
    for (double& k : parity.data) k = std::fmod(k, 2);
    sporos::deposit(Exec(), twice, Array<Exec, int>(parity).view(), x.view(), q.view(),
                    {.filter = Filter::cubic}, sporos::reproducible);
    return patch.table();
  };
  Table const first = deposited(random.permutation(3000));
  BOOST_TEST(identical(deposited(random.permutation(3000)), first));
  BOOST_TEST(matches(list({std::accumulate(first.data.begin(), first.data.end(), -3.0)}),
                     list({std::accumulate(charges.data.begin(), charges.data.end(), 0.0)}), 1e-4));
}

BOOST_AUTO_TEST_CASE(a_grid_of_slots_is_picked_by_pairs_or_by_leading_axes) {
  using Pair = sporos::Vector<float, 2>;
  Device const exec;
  StackOf<Device, Pair, 1, 2> const grid("grid", 2, 3);
  for (int n = 0; n < 6; ++n) {
    Table const ramp{{2, 2}, {10. * n, 0, 10. * n + 2, -4}};
    grid.set(exec, {n / 3, n % 3}, Array<Device, Pair>(ramp).view());
  }
  Array<Device, float> const half(list({0.5, 0.25, 1}));
  Array<Device, Pair> const out(filled({3, 2}, 0));
  Array<Device, short, 2> const which({{3, 2}, {1, 2, 0, 1, 2, -1}}, Layout::left);
  sporos::sample(exec, out.view(), grid, which.view(), half.view(), {}, sporos::bounds::wrap);
  BOOST_TEST(matches(out.table(), {{3, 2}, {51, -2, 10.5, -1, 22, -4}}));
  Array<Device, sporos::Vector<int, 2>> const from_one({{3, 2}, {2, 3, 1, 2, 9, 0}});
  sporos::sample(exec, out.view(), grid, sporos::one_based(from_one.view()), half.view(), {},
                 sporos::bounds::clamp);
  BOOST_TEST(matches(out.table(), {{3, 2}, {51, -2, 10.5, -1, 32, -4}}));

  Array<Device, float, 4> const coords(filled({2, 3, 1, 1}, 3));
  Array<Device, float, 4> const all(filled({2, 3, 1, 2}, 0));
  Array<Device, float, 3> const origin({{2, 3, 1}, {3, 2, 1, 3, 3, 2}}, Layout::left);
  sporos::sample(exec, all.view(), grid, coords.view(), {},
                 sporos::frames(origin.view(), Array<Device, float>(list({2})).view()));
  BOOST_TEST(matches(all.table(), {{2, 3, 1, 2}, {0, 0, 11, -2, 22, -4, 30, 0, 40, 0, 51, -2}}));
}

BOOST_AUTO_TEST_CASE(complex_channels_are_sampled_part_by_part) {
  using Z = Kokkos::complex<double>;
  Array<Device, Z, 2> const image({{2, 2, 2}, {0, 1, 2, 3, 4, 9, 14, 19}});
  Array<Device, Z, 2> const d_image(filled({2, 2, 2}, 0), Layout::left), out(filled({1, 2, 2}, 0));
  Array<Device, double> const x(list({0.25})), dx(list({100}));
  sporos::sample(Device(), out.view(), image.view(), x.view(), {});
  BOOST_TEST(matches(out.table(), {{1, 2, 2}, {1, 3, 5, 7}}));
  sporos::sample_adjoint(Device(), d_image.view(), dx.view(), image.view(), x.view(), out.view(), {},
                         overwrite);
  BOOST_TEST(matches(dx.table(), list({4 + 24 + 60 + 112})));
  BOOST_TEST(matches(d_image.table(), {{2, 2, 2}, {.75, 2.25, 3.75, 5.25, .25, .75, 1.25, 1.75}}));
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(stack_edges)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_coordinate_that_is_not_finite_touches_nothing, Exec, Devices) {
  Table const nans = filled({3}, not_a_number);
  for (Sampler const& sampler : some_samplers()) {
    check_row<Exec>(sampler, list({2, 6, 10}), list({not_a_number, infinity, -infinity}), nans,
                    list({0, 0, 0}), nans);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_huge_coordinate_obeys_the_border, Exec, Devices) {
  Table const row = list({2, 6, 10});
  Table const far = list({0x1p100, -0x1p100});
  check_row<Exec>({.border = Border::zero}, row, far, list({0, 0}), list({0, 0, 0}), list({0, 0}));
  check_row<Exec>({.border = Border::clamp}, row, far, list({10, 2}), list({1, 0, 1}), list({0, 0}));
  check_row<Exec>({.border = Border::reflect}, row, far, list({2, 2}), list({2, 0, 0}), list({4, 4}));
  // 2^100 is 1 modulo 3, and 4 modulo 6.
  check_row<Exec>({.border = Border::wrap}, row, far, list({6, 10}), list({0, 1, 1}), list({4, -8}));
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

BOOST_AUTO_TEST_CASE(an_image_one_pixel_high_obeys_its_border) {
  Array<Device, float, 2> const image({{1, 2}, {4, 8}}), x({{2, 2}, {-0.25, 0.5, 7, 1}});
  Array<Device, float> const out(list({0, 0}));
  for (Sampler const& sampler : every_sampler()) {
    if (sampler.filter != Filter::linear || sampler.coordinates != Coordinates::pixel) continue;
    sporos::sample(Device(), out.view(), image.view(), x.view(), sampler);
    BOOST_TEST(matches(out.table(), sampler.border == Border::zero ? list({4.5, 0}) : list({6, 8})));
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
      [&] { sporos::deposit(Device(), nothing, which.view(), x.view(), 1, {}, sporos::bounds::wrap); },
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
  auto const forward = [&](auto const& to, auto const& stack, auto const& which, auto const& coords) {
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
  support::ViewOf<Device, float, 2> const inside(rgb.arrays[1].data(), Kokkos::LayoutStride(2, 3, 3, 1));
  BOOST_TEST(throws<AliasError>(forward(inside, rgb.stack, good, x.view()), R"(member (1) of "rgb")"));

  // What was found about a pair of stacks must not outlive a change to either.
  sample_adjoint(exec, d_rgb.stack, none, rgb.stack, good, x.view(),
                 Array<Device, float, 2>(filled({2, 3}, 0)).view(), {});
  rgb.stack.clear(exec, 0);
  BOOST_TEST(throws<ShapeError>(back(d_rgb.stack, dx.view(), good), R"(member (0) of "d_rgb")"));
  for (Table const& table : d_rgb.tables())
    BOOST_TEST(matches(table, filled(table.shape, 1)));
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
BOOST_AUTO_TEST_SUITE(stack_sizes, *boost::unit_test::label("long"))

BOOST_AUTO_TEST_CASE(any_number_of_points_is_served) {
  Random random(5);
  Sampler const linear{.border = Border::zero, .coordinates = Coordinates::edges};
  // Only from about a million on does a GPU's thread take several.
  for (Size const columns : {1, 2, 31, 33, 257, 1025, 70'001, 230'003}) {
    for (bool const batched : {false, true}) {
      if (columns > 2000 && std::is_same_v<Device, support::Host>) continue;
      Recipe const recipe{.rows = 9, .columns = columns, .batched = batched};
      check<Device, double, double, 2, 2>(random, linear, recipe);
      check<Device, float, float, 2, 2>(random, linear, recipe);
      check<Device, double, double, 1, 2>(random, linear, {1, 0, 9, columns, false, false, batched});
    }
  }
}

BOOST_AUTO_TEST_CASE(points_may_be_stored_member_by_member_or_interleaved) {
  Random random(9);
  Size const columns = std::is_same_v<Device, support::Host> ? 1'031 : 70'001;
  for (Size const rows : {15, 16}) {
    Problem const problem = make_problem(random, {.coordinates = Coordinates::centers},
                                         {.rows = rows, .columns = columns, .batched = true});
    for (Layout const layout : {Layout::right, Layout::left}) {
      BOOST_TEST(agree(run<Device, float, float, 2, 2>(problem, {true, false, false, layout}),
                       reference(problem), 1e-5));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
