// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// sample, sample_adjoint and deposit.

#include "stack/stacks.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace stack_tests {
namespace {

using sporos::none;
using sporos::overwrite;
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
  Way const way{recipe.batched, reproducible, random.between(0, 1) == 1,
                support::any_layout(random)};
  double const tolerance = sizeof(Pixel) == 2                   ? 1e-3
                           : sizeof(Pixel) + sizeof(Real) == 16 ? 1e-13
                                                                : 1e-5;
  BOOST_TEST_CONTEXT(describe(sampler) << ", " << recipe.dims << " axes, " << recipe.channels
                                       << " channels, " << support::describe(way.layout)) {
    BOOST_TEST(agree(run<Exec, Pixel, Real, Rank, Out, Weighted>(problem, way), reference(problem),
                     tolerance));
  }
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

BOOST_AUTO_TEST_CASE(results_are_those_of_pytorch_and_scipy) {
  Array<Device, double, 2> const image({{3, 4}, {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8}});
  Array<Device, double> const out(list({0})), one(list({1}));
  struct FromGridSample {
    Sampler sampler;
    double value, d_row, d_column;
  };
  FromGridSample const pytorch[] = {
      {{Filter::linear, Border::zero, Coordinates::edges}, 0.9, 1.5, -9},
      {{Filter::linear, Border::clamp, Coordinates::centers}, 5, 5, 0},
      {{Filter::linear, Border::symmetric, Coordinates::edges}, 4.5, 7.5, 0},
      {{Filter::linear, Border::reflect, Coordinates::centers}, 4.415, 3.425, -3.9},
      {{Filter::nearest, Border::zero, Coordinates::edges}, 0, 0, 0},
      {{Filter::nearest, Border::clamp, Coordinates::centers}, 6, 0, 0},
      {{Filter::nearest, Border::symmetric, Coordinates::edges}, 6, 0, 0},
      {{Filter::nearest, Border::reflect, Coordinates::centers}, 6, 0, 0},
      {{Filter::cubic, Border::zero, Coordinates::edges}, 0.82836, 1.6614, -9.621375},
      {{Filter::cubic, Border::clamp, Coordinates::centers}, 5.218282, 6.108068, 0.8115413},
      {{Filter::cubic, Border::symmetric, Coordinates::edges}, 4.64337, 9.47745, -1.941525},
      {{Filter::cubic, Border::reflect, Coordinates::centers}, 4.366742, 5.37716, -5.293553},
  };
  Array<Device, double, 2> const x({{1, 2}, {-0.2, 1.15}}), dx(filled({1, 2}, 0));
  for (auto const& [sampler, value, d_row, d_column] : pytorch) {
    sporos::sample(Device(), out.view(), image.view(), x.view(), sampler);
    sporos::sample_adjoint(Device(), none, dx.view(), image.view(), x.view(), one.view(), sampler,
                           overwrite);
    BOOST_TEST(matches(out.table(), list({value}), 1e-6));
    BOOST_TEST(matches(dx.table(), {{1, 2}, {d_row, d_column}}, 1e-6));
  }

  // map_coordinates, for each border in turn.
  std::pair<Filter, std::array<double, 5>> const scipy[] = {
      {Filter::linear, {1, 0.24, 5.6, 4.12, 1}},
      {Filter::bspline2, {1.135, 0.2848, 5.3373, 3.9354, 1.2287}},
      {Filter::bspline3, {1.275812, 0.356214, 5.031749, 3.821412, 1.530922}},
  };
  Array<Device, double, 2> const pixel({{1, 2}, {-0.7, 3.2}});
  for (auto const& [filter, values] : scipy) {
    for (int border = 0; border < 5; ++border) {
      sporos::sample(Device(), out.view(), image.view(), pixel.view(),
                     {filter, static_cast<Border>(border)});
      BOOST_TEST(matches(out.table(), list({values[border]}), 1e-6));
    }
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
    check<Device, double, double, 1, 2>(random, sampler,
                                        {.dims = 1, .columns = 99, .sorted = true});
    check<Device, float, float, 3, 3>(random, sampler,
                                      {.channels = 3, .columns = 99, .sorted = true});
    check<Device, double, double, 3, 2>(random, sampler,
                                        {.dims = 3, .columns = 99, .sorted = true});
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
  sporos::sample_adjoint(Device(), d_image.view(), dx.view(), image.view(), x.view(), out.view(),
                         {}, overwrite);
  BOOST_TEST(matches(dx.table(), list({4 + 24 + 60 + 112})));
  BOOST_TEST(matches(d_image.table(), {{2, 2, 2}, {.75, 2.25, 3.75, 5.25, .25, .75, 1.25, 1.75}}));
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
      check<Device, double, double, 1, 2>(random, linear,
                                          {1, 0, 9, columns, false, false, batched});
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

BOOST_AUTO_TEST_CASE(offsets_may_need_64_bits) {
  // Only the last pixels are touched, so the rest takes no memory on a host.
  constexpr Size width = (Size{1} << 30) + 8;
  using Space = Device::memory_space;
  Kokkos::View<std::uint8_t**, Kokkos::LayoutRight, Space> const image(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "image"), 2, width);
  std::uint8_t const last[] = {10, 50};
  support::copy_bytes<Space, Kokkos::HostSpace>(image.data() + (2 * width) - 2, last, 2);
  StackOf<Device, std::uint8_t, 2> const stack("stack", 1);
  stack.adopt(Device(), 0, image);
  Array<Device, double, 3> const x({{1, 2, 2}, {1, width - 1.75, -1, -1.5}});
  Array<Device, double, 2> const out(filled({1, 2}, 0));
  sporos::sample(Device(), out.view(), stack, x.view(), {.border = Border::wrap});
  BOOST_TEST(matches(out.table(), {{1, 2}, {20, 30}}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
