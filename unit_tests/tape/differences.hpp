// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Holds the gradient of a program on a tape to differences of the same program without one.
#pragma once

#include "tape/support.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <cstddef>
#include <utility>

namespace tape_tests {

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

  /// Elements that are several numbers each.
  template <class T>
  auto take_as(int count) {
    auto* const first = reinterpret_cast<T*>(take(count * static_cast<int>(sizeof(T) / 8)).data());
    return Kokkos::View<T*, Device::memory_space>(first, count);
  }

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

} // namespace tape_tests
