// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What stays valid, and what it costs, when a stack is resized or its members are replaced.

#include "stack/kernels.hpp"
#include "support/events.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

namespace stack_tests {
namespace {

using support::events_of;
using support::Random;
using Tiles = StackOf<Device, float, 2, 2>;

void set_to(Tiles const& stack, Size i, Size j, Table const& image) {
  stack.set(Device(), {i, j}, Array<support::Host, float, 2>(image).view());
}

/// A point on pixel (0, 0) of member 0, with a charge of 1.
Problem one_charge() {
  Problem problem;
  problem.which = filled({1, 1}, 0);
  problem.coords = filled({1, 1, 2}, 0);
  problem.d_out = filled({1, 1}, 1);
  return problem;
}

template <class Exec, class Accumulator>
void add_one_charge(Accumulator const& accumulator) {
  at_points<Exec>(one_charge(), Depositing<Accumulator>{accumulator, {}});
}

template <class Exec, class... Options>
void check_rebind(Options const&... options) {
  Exec const exec;
  Table const untouched = filled({1, 2}, -0.0);
  auto const after = [](double charges) { return Table{{1, 2}, {charges, -0.0}}; };
  Held<Exec, double, 2> const first({untouched}), second({untouched, filled({9, 9}, 0)});
  sporos::Accumulator accumulator(exec, first.stack, options...);
  add_one_charge<Exec>(accumulator);
  accumulator.rebind(exec, second.stack);
  BOOST_TEST(support::identical(first.tables()[0], after(1)));

  // The stack changes under the updates, and a copy stays with it.
  add_one_charge<Exec>(accumulator);
  second.stack.resize(exec, 40);
  second.stack.set(exec, 1, Array<Exec, double, 2>(filled({2, 2}, 0)).view());
  accumulator.rebind(exec, second.stack);
  auto const copy = accumulator;
  add_one_charge<Exec>(accumulator);
  accumulator.rebind(exec, first.stack);
  add_one_charge<Exec>(copy);
  accumulator.contribute(exec);
  copy.contribute(exec);
  BOOST_TEST(support::identical(first.tables()[0], after(1)));
  BOOST_TEST(support::identical(second.tables()[0], after(3)));

  // The updates of a replaced member stay with it.
  first.stack.set(exec, 0, Array<Exec, double, 2>(untouched).view());
  auto const replaced = first.stack.get(0);
  accumulator.rebind(exec, first.stack);
  add_one_charge<Exec>(accumulator);
  first.stack.set(exec, 0, Array<Exec, double, 2>(untouched).view());
  accumulator.rebind(exec, first.stack);
  accumulator.contribute(exec);
  BOOST_TEST(contents(replaced)[0] == 1);
  BOOST_TEST(contents(first.stack.get(0))[0] == 0);
  BOOST_TEST(events_of([&] { accumulator.rebind(exec, first.stack); }).allocations.size() <= 1U);
}

/// How often the records move while a stack grows to `count` along one axis.
auto moves_while_growing(int axis, int count) {
  Device const exec;
  Tiles const stack("tiles", 0, 0);
  Image<Device> const image("image", 1, 1);
  Array<Device, float, 2> const point(filled({1, 2}, 0));
  Array<Device, int, 2> const which(filled({1, 2}, 0));
  Array<Device, float> const out(list({0}));
  std::vector<Tiles::device_type> handles;
  auto const events = events_of([&] {
    for (int n = 1; n <= count; ++n) {
      stack.resize(exec, axis == 0 ? n : 2, axis == 0 ? 2 : n);
      stack.set(exec, {axis == 0 ? n - 1 : 1, axis == 0 ? 1 : n - 1}, image);
      if (n % 100 == 0) handles.push_back(stack.device());
      sporos::sample(exec, out.view(), stack, which.view(), point.view(), {});
    }
  });
  return std::ranges::count(events.allocations, "sporos::Stack::records");
}

} // namespace

BOOST_AUTO_TEST_SUITE(stack_changes)

BOOST_AUTO_TEST_CASE(every_earlier_device_sees_the_members_of_now) {
  Random random(1);
  Tiles const stack("tiles", 0, 0);
  std::map<std::pair<Size, Size>, Table> model;
  std::vector<Tiles::device_type> handles;
  for (int step = 0; step < 40; ++step) {
    Size const rows = random.between(step % 9 == 8 ? 0 : 1, 5);
    Size const columns = random.between(1, step % 2 == 0 ? 4 : 20);
    stack.resize(Device(), rows, columns);
    std::erase_if(model, [&](auto const& entry) {
      return entry.first.first >= rows || entry.first.second >= columns;
    });
    if (step % 3 == 0) handles.push_back(stack.device());
    for (Size n = 0; n < 2 * rows; ++n) {
      std::pair const slot(random.between(0, rows - 1), random.between(0, columns - 1));
      set_to(stack, slot.first, slot.second, model[slot] = ramp({1, random.between(1, 3)}, step));
    }
    for (auto const& handle : handles) {
      for (int n = 0; n < 6 && handle.size() > 0; ++n) {
        auto const i = static_cast<int>(random.between(0, handle.extent(0) - 1));
        auto const j = static_cast<int>(random.between(0, handle.extent(1) - 1));
        auto const found = model.find({i, j});
        BOOST_TEST(
            holds<Device>(handle, i, j, found == model.end() ? filled({0, 0}, 0) : found->second));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_device_outlives_its_stack_and_then_frees_it) {
  auto const events = events_of([] {
    Tiles::device_type images;
    sporos::TextureStack<float**>::device_type textures;
    {
      Tiles const stack("tiles", 1, 1);
      sporos::TextureStack<float**> const texture_stack("textures", {}, 1);
      images = stack.device();
      textures = texture_stack.device();
      stack.resize(Device(), 30, 30);
      texture_stack.resize(Device(), 30);
      set_to(stack, 0, 0, ramp({2, 2}, 5));
      texture_stack.set(Device(), 0, stack.get({0, 0}));
    }
    BOOST_TEST(holds<Device>(images, 0, 0, ramp({2, 2}, 5)));
    BOOST_TEST(at_points<Device>(one_charge(), Fetching<decltype(textures)>{textures}).data[0] ==
               5);
  });
  BOOST_TEST(events.bytes_kept == 0);
}

BOOST_AUTO_TEST_CASE(a_device_that_is_kept_does_not_make_memory_pile_up) {
  Tiles const stack("tiles", 1, 1);
  auto const first = stack.device();
  auto const events = events_of([&] {
    for (int n = 0; n < 200; ++n) {
      auto const latest = stack.device();
      stack.resize(Device(), 1, 1 + (n % 2));
      set_to(stack, 0, 0, ramp({10, 10 + (n % 2)}, n));
    }
  });
  BOOST_TEST(events.bytes_kept < 4000);
  BOOST_TEST(holds<Device>(first, 0, 0, ramp({10, 11}, 199)));
}

BOOST_AUTO_TEST_CASE(growing_by_steps_moves_the_records_ever_more_rarely) {
  BOOST_TEST(moves_while_growing(0, 512) == 10);
  BOOST_TEST(moves_while_growing(1, 512) == 32);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(calls_find_the_members_among_spare_slots, Exec, Devices) {
  // Member n holds n + 1 at pixel 1, and its frame puts that pixel at n + 1.
  Exec const exec;
  StackOf<Exec, float, 1, 2> const stack("lines", 2, 9);
  Table picks = filled({18, 2}, 0);
  for (int n = 0; n < 18; ++n) {
    stack.set(exec, {n / 9, n % 9}, Array<Exec, float>(list({0, n + 1.0, 0})).view());
    picks.data[2 * n] = n < 9 ? 0 : 1;
    picks.data[(2 * n) + 1] = n % 9;
  }
  Array<Exec, float, 3> const x(ramp({2, 9, 1}, 1)), origin(ramp({2, 9, 1}, 0));
  Array<Exec, float, 2> const out(filled({2, 9}, 0)), flat_origin(ramp({18, 1}, 0));
  Array<Exec, float> const one(list({1})), flat_x(ramp({18}, 1)), flat_out(filled({18}, 0));
  Array<Exec, int, 2> const which(picks);
  auto const frames = sporos::frames(origin.view(), one.view());
  sporos::sample(exec, out.view(), stack, x.view(), {}, frames);
  BOOST_TEST(matches(out.table(), ramp({2, 9}, 1)));

  auto const copy = sporos::zeros_like(exec, stack);
  sporos::deposit(exec, copy, x.view(), out.view(), {}, frames, sporos::reproducible);
  sporos::sample(exec, flat_out.view(), copy, which.view(), flat_x.view(), {},
                 sporos::frames(flat_origin.view(), one.view()));
  BOOST_TEST(matches(flat_out.table(), ramp({18}, 1)));
  BOOST_TEST(contents(copy.get({1, 8})) == (std::vector<float>{0, 18, 0}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(rebind_keeps_the_updates_and_minus_zero, Exec, Devices) {
  check_rebind<Exec>();
  check_rebind<Exec>(sporos::strategy::atomic);
  check_rebind<Exec>(sporos::reproducible, sporos::bound(4));
}

BOOST_AUTO_TEST_CASE(an_accumulator_outlives_a_resize_and_its_stack) {
  std::optional<StackOf<Device, double, 2>> stack(std::in_place, "patches", 1);
  StackOf<Device, double, 2> const other("other", 0);
  Kokkos::View<double**> const patch("patch", 2, 2);
  stack->adopt(Device(), 0, patch);
  sporos::Accumulator direct(Device(), *stack, sporos::strategy::atomic);
  sporos::Accumulator staged(Device(), *stack, sporos::reproducible, sporos::bound(4));
  stack->resize(Device(), 50);
  stack.reset();
  add_one_charge<Device>(direct);
  add_one_charge<Device>(staged);
  direct.rebind(Device(), other);
  staged.rebind(Device(), other);
  BOOST_TEST(contents(patch)[0] == 2);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace stack_tests
