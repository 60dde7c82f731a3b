// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Losses on the values, forces and virials of recorded sums, against differences.

#include "support/messages.hpp"
#include "tape/support.hpp"

#include <boost/test/unit_test.hpp>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace tape_tests {
namespace {

using sporos::constant;
using sporos::each;

struct Spring {
  KOKKOS_FUNCTION auto operator()(auto const& ends, auto const& stiffness, double rest) const {
    auto const stretch = ends[1] - ends[0] - rest;
    return stiffness * stretch * stretch * (1 + ends[0] * stretch);
  }
};

struct Bond {
  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& r, auto const& weights) const {
    return weights(0) * r[0] * r[0] * r[1] + weights(1) * sporos::squared_norm(r);
  }
};

/// It reads its list in a loop and by a subscript.
struct Embedding {
  KOKKOS_FUNCTION auto operator()(auto const& list, auto const& weights) const {
    return sporos::sum_over(list, Bond{}, weights) * list[0][1];
  }
};

/// Numbers that a program takes its arrays from, one after another.
class Memory {
public:
  explicit Memory(Values const& inputs) : all_(line("all", padded(inputs))) {}

  [[nodiscard]] Line all() const { return all_; }

  Line take(int count) {
    used_ += count;
    return Kokkos::subview(all_, std::pair(used_ - count, used_));
  }

  Grid take(int rows, int columns) { return Grid(take(rows * columns).data(), rows, columns); }

  static Values padded(Values numbers) {
    numbers.resize(40, 0.5);
    return numbers;
  }

private:
  Line all_;
  int used_ = 0;
};

/// The loss is a weighted sum of all that `program(on, memory)` leaves, and the first numbers of
/// the memory are watched.
template <class Program>
void check_gradient(Program const& program, Values const& inputs) {
  Values weights = Memory::padded({});
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = std::sin(1.0 + (3.0 * i));
  auto const loss = [&](Values const& numbers) {
    Memory const memory(numbers);
    program(Device(), memory);
    return dot(contents(memory.all()), weights);
  };
  for (bool const checks : {true, false}) {
    Tape const tape = make_tape(checks);
    Memory const memory(inputs);
    Line const gradient("gradient", inputs.size());
    tape.watch(Memory(memory).take(static_cast<int>(inputs.size())), gradient);
    program(tape, memory);
    tape.backward(memory.all(), line("weights", weights));
    BOOST_TEST(near(contents(gradient), differences(loss, inputs), 1e-7));
  }
}

using Pairs = Kokkos::View<int**, Kokkos::LayoutRight, Device::memory_space>;

template <class... Options>
void pull_springs(auto const& on, Line const& x, Line const& forces, Line const& stiffness,
                  Line const& rest, Options const&... options) {
  Pairs const cells("cells", 3, 2);
  set(cells, std::vector{0, 1, 1, 2, 3, 1});
  sporos::autodiff_sum(on, 3, Spring{}, sporos::gathered<2>(x, forces, cells), each(stiffness),
                       constant(each(rest)), sporos::seed(-1.0), options...);
  set(cells, std::vector(6, 0));
}

} // namespace

BOOST_AUTO_TEST_SUITE(tape_sums)

BOOST_AUTO_TEST_CASE(a_loss_may_depend_on_the_value_the_terms_and_the_forces) {
  check_gradient(
      [](auto const& on, Memory memory) {
        Line const x = memory.take(4);
        Line const stiffness = memory.take(3);
        Line const forces = memory.take(4);
        Line const rest = line("rest", {0.5, 0.4, 0.3});
        auto const value = sporos::into(Number(memory.take(1).data()));
        auto const terms = sporos::terms(memory.take(4));
        pull_springs(on, x, forces, stiffness, rest, value, terms);
        pull_springs(on, forces, x, stiffness, rest, value, terms);
      },
      {0.1, 0.9, 1.3, 0.6, 0.8, 0.5, 0.7, 0.2, 0.3});
}

BOOST_AUTO_TEST_CASE(a_loss_may_depend_on_the_virial_and_on_the_gradient_of_weights) {
  check_gradient(
      [](auto const& on, Memory memory) {
        Grid const x = memory.take(3, 2);
        Line const weights = memory.take(2);
        auto const near = sporos::displacements<2>(
            x, memory.take(3, 2), whole("neighbors", {1, 2, 0, 1}), whole("offsets", {0, 2, 3, 4}),
            sporos::periodic(sporos::Vector{2.0, 3.0}), sporos::virial(memory.take(2, 2)));
        sporos::autodiff_sum(on, 3, Embedding{}, near, sporos::shared(weights, memory.take(2)),
                             sporos::overwrite);
      },
      {0.1, 0.2, 1.7, 0.6, 0.8, 2.5, 0.7, 0.4});
}

BOOST_AUTO_TEST_CASE(a_constant_that_is_followed_is_an_error) {
  Tape const tape = make_tape(false);
  Line const rest = line("rest", {1, 1, 1});
  Line const forces("forces", 4);
  tape.watch(rest, Line("gradient", 3));
  std::string const text = support::message_of<sporos::Error>([&] {
    pull_springs(tape, line("x", {1, 3, 5, 7}), forces, line("stiffness", {1, 1, 1}), rest,
                 sporos::into(Number("value")), sporos::terms(Line("terms", 3)));
  });
  BOOST_TEST(text ==
             "sporos::autodiff_sum: \"rest\" is followed, but the call takes it as a constant");
  BOOST_TEST(contents(forces) == Values(4, 0));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
