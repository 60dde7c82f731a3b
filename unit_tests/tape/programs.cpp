// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Random programs on overlapping parts of a few arrays, against differences of the same calls
// without a tape.

#include "tape/support.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace tape_tests {
namespace {

using Part = Kokkos::View<double*, Kokkos::LayoutStride, Device::memory_space>;

constexpr int side = 3;
constexpr int array_count = 4; ///< the first two are watched
constexpr int array_size = side * side;

/// A row, a column or a run of an array that is read as a square.
struct Place {
  int array;
  int first;
  int stride;
};

struct Instruction {
  int kind;
  Place out;
  Place a;
  Place b;
  std::vector<int> indices;
};

constexpr int kind_count = 14;

class Machine {
public:
  explicit Machine(Values const& numbers) : all_(line("all", numbers)) {}

  [[nodiscard]] Line all() const { return all_; }

  /// The indices change as soon as they have been used.
  void run(auto const& on, Instruction const& step) const {
    set(indices_, step.indices);
    call(on, step.kind, at(step.out), at(step.a), at(step.b));
    set(indices_, std::vector{0, 0, 0});
  }

private:
  [[nodiscard]] Part at(Place const& place) const {
    return Part(all_.data() + (place.array * array_size) + place.first,
                Kokkos::LayoutStride(side, place.stride));
  }

  void call(auto const& on, int kind, Part const& out, Part const& a, Part const& b) const {
    using namespace sporos;
    switch (kind) {
    case 0: return assign(on, out, lazy(a) * lazy(b));
    case 1: return assign(on, out, lazy(out) * lazy(a));
    case 2: return assign(on, out, tanh(take(a, indices_)) - sum(lazy(b), axis(0)));
    case 3: return gather(on, out, a, indices_);
    case 4: return gather(on, out, lazy(a) * lazy(b), make_plan(Device(), a, indices_));
    case 5: return scatter_add(on, out, indices_, a);
    case 6: return scatter_add(on, out, indices_, lazy(a) * lazy(b));
    case 7: return scatter(on, out, indices_, lazy(a) * lazy(b), op::prod);
    case 8: return scatter(on, out, indices_, a, op::mean, exclude_old);
    case 9: return scatter(on, out, indices_, Kokkos::subview(a, 1), op::last);
    case 10: return softmax(on, out, out, scale(2.0));
    case 11: return log_softmax(on, out, lazy(a) * lazy(b), groups(indices_, side));
    case 12: return softmax(on, out, a, weights(lazy(b) * lazy(b)));
    default: return logsumexp(on, Kokkos::subview(out, 0), a);
    }
  }

  Line all_;
  Whole indices_{"indices", side};
};

class Dice {
public:
  explicit Dice(std::uint32_t seed) : engine_(seed) {}

  int below(int count) { return static_cast<int>(engine_() % count); }

  Values numbers(int count) {
    Values values(count);
    for (double& value : values) value = 0.3 + (below(1000) / 1000.0);
    return values;
  }

  Instruction instruction() {
    int const out = below(array_count);
    auto const other = [&] { return place((out + 1 + below(array_count - 1)) % array_count); };
    return {
        below(kind_count), place(out), other(), other(), {below(side), below(side), below(side)}};
  }

private:
  Place place(int array) {
    if (below(2) == 0) return {array, below(side), side};
    return {array, below(array_size - side + 1), 1};
  }

  std::mt19937 engine_;
};

void check_program(std::uint32_t seed) {
  constexpr int watched = 2 * array_size;
  Dice dice(seed);
  Values const start = dice.numbers(array_count * array_size);
  Values const weights = dice.numbers(array_count * array_size);
  std::vector<Instruction> program(2 + dice.below(5));
  for (Instruction& step : program) step = dice.instruction();

  auto const loss = [&](Values numbers) {
    numbers.insert(numbers.end(), start.begin() + watched, start.end());
    Machine const machine(numbers);
    for (Instruction const& step : program) machine.run(Device(), step);
    return dot(contents(machine.all()), weights);
  };
  Values const expected = differences(loss, {start.begin(), start.begin() + watched});

  for (int way = 0; way < 4; ++way) {
    Tape const tape = make_tape(way % 2 == 0);
    Machine const machine(start);
    Line const gradient("gradient", watched);
    tape.watch(Kokkos::subview(machine.all(), std::pair(0, watched)), gradient);
    auto const step = [&](Tape const& on, int k) { machine.run(on, program[k]); };
    if (way < 2) {
      for (int k = 0; k < std::ssize(program); ++k) step(tape, k);
    } else {
      tape.repeat(std::ssize(program), sporos::state(machine.all()), step, sporos::checkpoints(2));
    }
    Values const results = contents(machine.all());
    tape.backward(machine.all(), line("weights", weights));
    BOOST_TEST_CONTEXT("seed " << seed << ", way " << way) {
      BOOST_TEST(near(contents(gradient), expected, 1e-6));
      BOOST_TEST(contents(machine.all()) == results);
    }
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(tape_programs)

BOOST_AUTO_TEST_CASE(random_programs_agree_with_differences) {
  for (std::uint32_t seed = 0; seed < 150; ++seed) check_program(seed);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace tape_tests
