// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Stack and TextureStack as containers, and what a user's own kernel does with them.

#include "stack/kernels.hpp"
#include "support/events.hpp"

#include <sporos/ad.hpp>

#include <cmath>
#include <cstdint>

namespace stack_tests {
namespace {

using support::events_of;
using support::Random;

template <class Exec, class Pixel, class... Options>
void check_accumulator(Options const&... options) {
  Random random(3);
  Problem const problem = make_problem(random, {.filter = Filter::bspline2}, {.columns = 40});
  Results const expected = reference(problem);
  Held<Exec, Pixel, 2> const small({filled({1, 1}, 0)});
  Held<Exec, Pixel, 2> const patches(filled_like(problem.members, 0));
  sporos::Accumulator accumulator(Exec(), small.stack, options...);
  accumulator.rebind(Exec(), patches.stack);
  for (int round = 0; round < 2; ++round) {
    sporos::fill(Exec(), patches.stack, 1);
    at_points<Exec>(problem, Depositing<decltype(accumulator)>{accumulator, problem.sampler});
    accumulator.contribute(Exec());
    Results got = expected;
    got.d_members = patches.tables();
    for (Table& table : got.d_members) table = plus(table, -1);
    BOOST_TEST(agree(got, expected, sizeof(Pixel) == 8 ? 1e-13 : 2e-3));
  }
}

struct Particle {
  double x;
  int kind;
};

} // namespace

BOOST_AUTO_TEST_SUITE(stack_members)

BOOST_AUTO_TEST_CASE_TEMPLATE(set_copies_from_any_space_layout_and_type, Exec, Devices) {
  Exec const exec;
  StackOf<Exec, float, 2, 2> const stack("tiles", 4, std::size_t{7});
  auto const images = stack.device();
  for (int j = 0; j < 7; ++j) {
    Layout const layout = support::layouts[j];
    stack.set(exec, {0, j}, Array<Device, float, 2>(ramp({2, j + 1}, j), layout).view());
    stack.set(exec, {1U, j}, Array<support::Host, float, 2>(ramp({j + 1, 3}, j), layout).view());
    stack.set(exec, {3, j}, Array<support::Host, std::uint8_t, 2>(ramp({3, 4}, j), layout).view());
  }
  for (int j = 0; j < 7; ++j) {
    BOOST_TEST(holds<Exec>(images, 0, j, ramp({2, j + 1}, j)));
    BOOST_TEST(holds<Exec>(images, 1, j, ramp({j + 1, 3}, j)));
    BOOST_TEST(holds<Exec>(images, 2, j, filled({0, 0}, 0)));
    BOOST_TEST(holds<Exec>(images, 3, j, ramp({3, 4}, j)));
  }
  BOOST_TEST(images.extent(1) == 7);
  BOOST_TEST(stack.get({1, 4}).extent(0) == 5);
  BOOST_TEST(stack.get({2, 4}).size() == 0);
}

BOOST_AUTO_TEST_CASE(members_are_shared_cleared_and_kept_by_a_resize) {
  Device const exec;
  StackOf<Device, float, 2, 2> const stack("tiles", 2, 2);
  auto const copy = stack; // NOLINT(performance-unnecessary-copy-initialization)
  Kokkos::View<float**, Kokkos::LayoutLeft> const adopted("adopted", 2, 3);
  stack.adopt(exec, {1, 0}, adopted);
  stack.set(exec, {0, 1}, adopted);
  stack.set(exec, {0, 0}, adopted);
  stack.clear(exec, {0, 0});
  BOOST_TEST(stack.get({1, 0}).data() == adopted.data());
  sporos::fill(exec, copy, 4);
  BOOST_TEST(contents(adopted) == std::vector<float>(6, 4));
  auto const zeros = sporos::zeros_like(exec, stack);

  copy.resize(exec, 3, 1);
  BOOST_TEST(stack.extent(0) == 3);
  BOOST_TEST(holds<Device>(stack.device(), 0, 0, filled({0, 0}, 0)));
  BOOST_TEST(holds<Device>(stack.device(), 1, 0, filled({2, 3}, 4)));
  BOOST_TEST(holds<Device>(stack.device(), 2, 0, filled({0, 0}, 0)));
  BOOST_TEST(holds<Device>(zeros.device(), 0, 1, filled({2, 3}, 0)));
  BOOST_TEST(holds<Device>(zeros.device(), 1, 1, filled({0, 0}, 0)));
  stack.resize(exec, 1, 0);
  BOOST_TEST(adopted.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(set_reuses_storage_that_nothing_shares) {
  Device const exec;
  StackOf<Device, float, 2, 2> const stack("tiles", 1, 1);
  Array<Device, float, 2> const first(ramp({2, 2}, 0)), second(ramp({2, 2}, 10));
  stack.set(exec, {0, 0}, first.view());
  BOOST_TEST(support::warm_costs([&] { stack.set(exec, {0, 0}, first.view()); }) == "");

  auto shared = stack.get({0, 0});
  stack.set(exec, {0, 0}, second.view());
  BOOST_TEST(contents(shared) == (std::vector<float>{0, 1, 2, 3}));
  shared = decltype(shared)(stack.get({0, 0}).data(), Kokkos::LayoutStride(2, 1, 2, 2));
  stack.set(exec, {0, 0}, shared); // its own transpose
  BOOST_TEST(holds<Device>(stack.device(), 0, 0, {{2, 2}, {10, 12, 11, 13}}));

  stack.adopt(exec, {0, 0}, first.view());
  stack.set(exec, {0, 0}, second.view());
  BOOST_TEST(matches(first.table(), ramp({2, 2}, 0)));
}

BOOST_AUTO_TEST_CASE(a_queued_kernel_reads_the_old_member) {
  Device const exec;
  StackOf<Device, float, 2, 2> const stack("tiles", 1, 1);
  Array<Device, float, 2> const a(ramp({90, 90}, 0)), b(ramp({90, 90}, 1)), c(ramp({1, 1}, 2));
  stack.set(exec, {0, 0}, a.view());
  auto const of_a = queue_look<Device>(stack.device(), 0, 0, 8100);
  stack.set(exec, {0, 0}, b.view());
  auto const of_b = queue_look<Device>(stack.device(), 0, 0, 8100);
  stack.set(exec, {0, 0}, c.view());
  BOOST_TEST(contents(of_a).back() == 8099);
  BOOST_TEST(contents(of_b).back() == 8100);
}

BOOST_AUTO_TEST_CASE(memory_stays_bounded_and_is_all_freed) {
  Device const exec;
  Image<Device> const large("large", 40, 40);
  auto const kept = [] { return support::Listener::heard().bytes_kept; };
  auto const events = events_of([&] {
    Random random(1);
    constexpr Size slots = 12;
    StackOf<Device, float, 2> const stack("tiles", slots);
    for (int n = 0; n < 300; ++n) {
      Size const slot = random.between(0, slots - 1);
      stack.set(exec, slot,
                Image<Device>(large.data(), random.between(0, 40), random.between(1, 40)));
      if (n % 7 == 0) stack.clear(exec, random.between(0, slots - 1));
      Size live = 0;
      for (Size k = 0; k < slots; ++k)
        live += static_cast<Size>(stack.get(k).size() * sizeof(float));
      BOOST_TEST(kept() <= (2 * live) + (256 * slots));
      BOOST_TEST(stack.bytes() <= kept());
      if (n % 100 < 99) continue;
      stack.reclaim(exec);
      BOOST_TEST(kept() <= live + (256 * slots));
    }
    auto const copy = stack; // NOLINT(performance-unnecessary-copy-initialization)
    copy.resize(exec, 3);
    sporos::TextureStack<float**> const textures("textures", {}, 2);
    for (int n = 1; n < 9; ++n) textures.set(exec, n % 2, Image<Device>(large.data(), n / 3, 5));
    textures.resize(exec, 1);
  });
  BOOST_TEST(events.bytes_kept == 0);
}

BOOST_AUTO_TEST_CASE(a_call_that_throws_leaves_the_stack_as_it_was) {
  using namespace sporos;
  Device const exec;
  Stack<float* [3], 2> const stack("tiles", 4, 5);
  Image<Device> const good("good", 2, 3), wide("wide", 2, 4);
  stack.set(exec, {1, 1}, good);
  std::string const outside = R"(index 5 is outside "tiles" (axis 1 has 5 entries;)";
  BOOST_TEST(throws<IndexError>([&] { stack.set(exec, {0, 5}, good); }, "Stack::set: " + outside));
  BOOST_TEST(throws<IndexError>([&] { stack.adopt(exec, {0, 5}, good); }, outside));
  BOOST_TEST(throws<IndexError>([&] { stack.clear(exec, {-1, 0}); }, "index -1"));
  BOOST_TEST(throws<IndexError>([&] { return stack.get({0, 5}); }, outside));
  BOOST_TEST(
      throws<ShapeError>([&] { stack.set(exec, {1, 1}, wide); }, "have 3 entries on axis 1"));
  BOOST_TEST(
      throws<ShapeError>([&] { stack.resize(exec, -1, 5); }, "cannot have the shape (-1, 5)"));
  BOOST_TEST(throws<LimitError>([&] { stack.resize(exec, 1 << 20, 1 << 20); }, "at most 2^31 - 1"));
  BOOST_TEST(stack.size() == 20);
  BOOST_TEST(holds<Device>(stack.device(), 1, 1, filled({2, 3}, 0)));
}

BOOST_AUTO_TEST_CASE(elements_need_not_be_numbers) {
  sporos::Stack<Particle*> const stack("particles", 2);
  stack.set(Device(), {1}, support::make_view<support::Host, Particle>("two", {{1.5, 2}, {3, 4}}));
  BOOST_TEST(contents(stack.get(1))[1].kind == 4);
  sporos::fill(Device(), stack, Particle{-2.5, 7});
  BOOST_TEST(contents(stack.get(1))[0].x == -2.5);
  BOOST_TEST(contents(stack.get(1))[1].kind == 7);
}

BOOST_AUTO_TEST_CASE(fill_reaches_every_element_of_large_and_strided_members) {
  std::vector<Table> tables(7, ramp({301, 299}, 0));
  tables.push_back(ramp({1, 1}, 0));
  Held<Device, float, 2> const held(tables);
  sporos::fill(Device(), held.stack, -3);
  for (Table const& table : held.tables()) BOOST_TEST(matches(table, filled(table.shape, -3)));
  Held<Device, sporos::Vector<short, 3>, 1> const triples({filled({2, 3}, 0)});
  sporos::fill(Device(), triples.stack, sporos::Vector<short, 3>{1, 1, 2});
  BOOST_TEST(matches(triples.tables()[0], {{2, 3}, {1, 1, 2, 1, 1, 2}}));
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(stack_kernels)

BOOST_AUTO_TEST_CASE_TEMPLATE(interpolate_stencils_and_textures_agree_with_the_reference, Exec,
                              Devices) {
  Random random(2);
  for (Sampler const& sampler : every_sampler()) {
    BOOST_TEST_INFO_SCOPE(describe(sampler));
    Problem const problem = make_problem(random, sampler, {});
    Table const expected = reference(problem).out;
    Held<Exec, float, 2> const held(problem.members);
    using Images = decltype(held.stack.device());
    BOOST_TEST(
        matches(at_points<Exec>(problem, Interpolating<Images>{held.stack.device(), sampler}),
                expected, 1e-13));
    BOOST_TEST(matches(at_points<Exec>(problem, ByStencils<Images>{held.stack.device(), sampler}),
                       expected, 1e-13));

    using Textures = sporos::TextureStack<float**, 1, typename Exec::memory_space>;
    Textures const textures("textures", sampler, held.stack.size());
    for (int k = 0; k < textures.size(); ++k) textures.set(Exec(), k, held.stack.get(k));
    // The pixels are up to 9, and each weight may be off by 2^-8.
    bool const is_coarse = Textures::in_hardware && sampler.filter == Filter::linear;
    BOOST_TEST(matches(
        at_points<Exec>(problem, Fetching<typename Textures::device_type>{textures.device()}),
        expected, is_coarse ? 18.0 / 256 : 1e-5));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(twenty_textures_are_one_kernel_argument, Exec, Devices) {
  BOOST_TEST(matches(list(twenty_textures_at_one_point<Exec>()), ramp({20}, 2.1), 1.0 / 256));
  BOOST_TEST(matches(list(line_and_volume<Exec>()), list({1.25, 2, 13, 21.5})));
}

BOOST_AUTO_TEST_CASE(interpolate_takes_any_view_and_pixel) {
  using support::infinity;
  using support::not_a_number;
  Array<support::Host, float> const row(list({infinity, 3, not_a_number}));
  BOOST_TEST(sporos::interpolate(row.view(), {}, 1) == 3);
  BOOST_TEST(sporos::stencil({}, 1.0, 3).count == 1);
  BOOST_TEST(!sporos::stencil({}, infinity, 3).finite);
  Array<support::Host, std::uint8_t, 3> const bytes(ramp({2, 3, 4}, 200), Layout::strided);
  BOOST_TEST(sporos::interpolate(bytes.view(), {}, 0.5F, 1, 0.25F) == 210.25F);
  BOOST_TEST(sporos::interpolate(bytes.view(), {}, 0x1p100, -0x1p100, 0) == 212);
  BOOST_TEST(std::isnan(sporos::interpolate(bytes.view(), {}, 0, not_a_number, 0)));
  Array<support::Host, sporos::Vector<short, 2>> const pairs(ramp({2, 2}, 0));
  BOOST_TEST((sporos::interpolate(pairs.view(), {}, 0.25) == sporos::Vector<double, 2>{0.5, 1.5}));
  BOOST_TEST(matches(list(channels_there_and_back<Device>()), list({4, 8})));
}

BOOST_AUTO_TEST_CASE(interpolate_is_differentiated_by_its_coordinates) {
  Random random(4);
  for (Sampler const& sampler : some_samplers()) {
    Problem problem = make_problem(random, sampler, {});
    problem.d_out = filled(problem.d_out.shape, 1);
    Held<support::Host, float, 2> const held(problem.members);
    Table slopes = problem.coords;
    for (std::size_t k = 0; k < problem.which.data.size(); ++k) {
      auto const image = held.stack.device()(static_cast<int>(problem.which.data[k]));
      auto const slope = sporos::gradient(
          [&](auto const& x) { return sporos::interpolate(image, sampler, x[0], x[1]); },
          sporos::Vector<double, 2>{slopes.data[2 * k], slopes.data[(2 * k) + 1]});
      for (int d = 0; d < 2; ++d) slopes.data[(2 * k) + d] = slope[d];
    }
    BOOST_TEST(matches(slopes, reference(problem).d_coords, 1e-12), describe(sampler));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_accumulator_takes_deposits_on_a_stack, Exec, Devices) {
  check_accumulator<Exec, double>();
  check_accumulator<Exec, double>(sporos::strategy::atomic);
  check_accumulator<Exec, double>(sporos::reproducible, sporos::bound(4));
  check_accumulator<Exec, support::Half>();
}

BOOST_AUTO_TEST_CASE(an_accumulator_with_sums_of_its_own_notices_a_replaced_member) {
  Held<Device, double, 2> const patches({filled({2, 2}, 1)}, "patches");
  sporos::Accumulator const accumulator(Device(), patches.stack, sporos::reproducible,
                                        sporos::bound(4));
  patches.stack.clear(Device(), 0);
  BOOST_TEST(throws<sporos::ShapeError>([&] { accumulator.contribute(Device()); }, "call rebind"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
