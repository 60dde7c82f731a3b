// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// `reduce`, `sample`, `deposit` and stacks on a tape.

#include "support/messages.hpp"
#include "tape/support.hpp"

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace tape_tests {

using sporos::Sampler;
using support::message_of;
namespace op = sporos::op;

namespace {

using Rows = sporos::Stack<double*, 1, Device::memory_space>;

constexpr Sampler smooth{.filter = sporos::Filter::bspline3, .border = sporos::Border::wrap};

Values draw(support::Random& random, int count) {
  Values values = random.permutation(count).data;
  for (double& value : values) value = 0.3 + (2 * value / count);
  return values;
}

auto part(Line const& all, int first, int count) {
  return Kokkos::subview(all, Kokkos::pair(first, first + count));
}

Rows rows_of(std::string const& label, std::vector<Values> const& members) {
  Rows const rows(label, members.size());
  for (std::size_t k = 0; k < members.size(); ++k)
    rows.set(Device(), k, line("member", members[k]));
  return rows;
}

/// Holds the gradient of `program(on, loss, x)` to its differences without a tape.
void check_against_differences(Values const& start, auto const& program) {
  Number const loss("loss");
  Values const expected = differences(
      [&](Values const& at) {
        program(Device(), loss, line("x", at));
        return contents(loss)[0];
      },
      start);
  for (bool const checks : {true, false}) {
    Tape const tape = make_tape(checks);
    Line const x = line("x", start);
    Line const dx("dx", start.size());
    tape.watch(x, dx);
    program(tape, loss, x);
    tape.backward(loss);
    BOOST_TEST(near(contents(dx), expected, 1e-6));
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(tape_fields)

BOOST_AUTO_TEST_CASE(reductions_keep_their_terms_and_offsets_as_they_were) {
  support::Random random(31);
  for (int round = 0; round < 8; ++round) {
    auto const cut = static_cast<int>(random.between(1, 10));
    check_against_differences(draw(random, 12), [&](auto const& on, Number const& loss,
                                                    Line const& x) {
      Whole const offsets = whole("offsets", {0, cut, 11});
      Line const y("y", 4);
      Grid const means("means", 1, 2);
      sporos::reduce(on, part(y, 0, 2), x, op::prod, sporos::segments(offsets));
      set(offsets, std::vector{1, cut + 1, 12});
      sporos::reduce(on, part(y, 2, 2), x, op::min, sporos::segments(offsets));
      set(offsets, std::vector{0, 0, 0});
      sporos::reduce(on, part(x, 0, 1), y, op::max, sporos::keepdims);
      sporos::reduce(on, means, Grid(x.data(), 6, 2), op::mean, sporos::axis(0), sporos::keepdims);
      sporos::reduce(on, loss, sporos::unsqueeze(y, 1) * means);
    });
  }
}

// The members are parts of the watched array, and so are the points, the charges and the weights.
BOOST_AUTO_TEST_CASE(particles_and_patches_pass_gradients_to_each_other) {
  support::Random random(32);
  for (int round = 0; round < 4; ++round) {
    std::vector<int> slots(4);
    for (int& slot : slots) slot = static_cast<int>(random.between(0, 2));
    check_against_differences(
        draw(random, 16), [&](auto const& on, Number const& loss, Line const& x) {
          Rows const patches("patches", 3);
          patches.adopt(Device(), 0, part(x, 0, 3));
          patches.adopt(Device(), 2, part(x, 3, 5));
          Whole const which = whole("which", slots);
          Line const points = part(x, 8, 4);
          Line const field("field", 4);
          auto const frames = sporos::frames(line("origin", {0.25}), line("spacing", {0.5}));

          sporos::deposit(on, patches, which, points, part(x, 10, 4), smooth, frames);
          sporos::assign(on, patches, sin(lazy(patches)));
          sporos::sample(on, field, patches, which, 2 * lazy(points), smooth);
          patches.clear(Device(), 0);
          set(which, std::vector{2, 2, 2, 2});
          Grid const pairs(x.data() + 8, 4, 2);
          sporos::deposit(on, patches, which, expr_tests::Cube(pairs.data(), 4, 2, 1), field,
                          smooth, sporos::weights(pairs), sporos::overwrite);
          sporos::reduce(on, loss, lazy(patches) * lazy(patches));
        });
  }
}

BOOST_AUTO_TEST_CASE(an_image_may_be_sampled_at_its_own_values) {
  support::Random random(33);
  check_against_differences(draw(random, 6), [](auto const& on, Number const& loss, Line const& x) {
    Line const y("y", 5);
    Line const image = part(x, 0, 5);
    sporos::sample(on, y, image, image, smooth);
    sporos::deposit(on, image, y, Number(x.data() + 5), smooth);
    sporos::reduce(on, loss, x, op::prod);
  });
}

BOOST_AUTO_TEST_CASE(a_watched_stack_may_get_new_members_between_rounds) {
  Rows const images = rows_of("images", {{10, 20, 40}, {1, 2}});
  Rows const d_images = sporos::zeros_like(Device(), images);
  Line const points = line("points", {1.25, 0.5});
  Line const y("y", 2);
  Tape const tape{Device()};
  tape.watch(images, d_images);
  tape.constant(points);
  auto const gradient = [&](int slot) { return contents(d_images.get(slot)); };

  sporos::sample(tape, y, images, points, {});
  tape.backward(y, line("dy", {4, 2}));
  BOOST_TEST(gradient(0) == (Values{0, 3, 1}));
  BOOST_TEST(gradient(1) == (Values{1, 1}));

  images.set(Device(), 1, line("other", {3, 5}));
  sporos::sample(tape, y, images, points, {});
  d_images.set(Device(), 1, line("start", {10, 10}));
  tape.backward(y, line("dy", {4, 2}));
  BOOST_TEST(gradient(0) == (Values{0, 6, 2}));
  BOOST_TEST(gradient(1) == (Values{11, 11}));

  sporos::sample(tape, y, images, points, {});
  images.set(Device(), 1, line("other", {7, 9}));
  BOOST_TEST(message_of<sporos::Error>([&] {
               sporos::sample(tape, y, images, points, {});
             }).starts_with("sporos::sample: a member of \"images\" was replaced"));
  BOOST_CHECK_THROW(tape.watch(images, rows_of("short", {{0}, {0, 0}})), sporos::ShapeError);
}

BOOST_AUTO_TEST_CASE(what_the_tape_cannot_follow_is_an_error) {
  Rows const images = rows_of("images", {{10, 20, 40}});
  Line const points = line("points", {1.25});
  Line const origin("origin", 1);
  Line const y("y", 1);
  Tape const tape{Device()};
  tape.watch(images, sporos::zeros_like(Device(), images));
  tape.watch(origin, Line("d_origin", 1));
  BOOST_TEST(message_of<sporos::Error>([&] {
               sporos::sample(tape, y, images, points, {}, sporos::frames(origin, points));
             }) == "sporos::sample: \"origin\" is followed, but the call takes it as a constant");

  sporos::sample(tape, y, images, points, {});
  sporos::fill(Device(), images, 1);
  sporos::sample(tape, y, images, points, {});
  BOOST_TEST(message_of<sporos::Error>([&] { tape.backward(y, points); }).find("images(0)") !=
             std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_stack_may_be_the_state_of_steps) {
  Rows const u = rows_of("u", {{1, 1}, {1}});
  Rows const du = sporos::zeros_like(Device(), u);
  Number const loss("loss");
  Tape const tape{Device()};
  tape.watch(u, du);
  tape.repeat(
      7, sporos::state(u), [&](Tape& on, int) { sporos::assign(on, u, sin(lazy(u))); },
      sporos::checkpoints(2));
  sporos::reduce(tape, loss, lazy(u) * lazy(u));
  tape.backward(loss);

  double value = 1;
  double slope = 1;
  for (int step = 0; step < 7; ++step) {
    slope *= std::cos(value);
    value = std::sin(value);
  }
  BOOST_TEST(near(contents(du.get(0)), Values(2, 2 * value * slope)));
  BOOST_TEST(near(contents(u.get(1)), {value}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
