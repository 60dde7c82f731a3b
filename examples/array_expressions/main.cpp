// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Whole-array operations inside a parallel map. No array holds A + A or the product of A and B:
// each entry is computed where the map asks for it. The same expression then gives a gradient.

#include "common/program.hpp"

#include <sporos/expr.hpp>

#include <optional>
#include <stdexcept>
#include <string>

namespace examples {
namespace {

constexpr char const* usage = "usage: array_expressions\n";

using Grid = Kokkos::View<double**>;

void run(Exec const& exec, std::optional<std::string> const& argument) {
  if (argument) throw std::invalid_argument("array_expressions takes no argument");
  Grid const A("A", 10, 20);
  Grid const B("B", 20, 20);
  sporos::assign(exec, A,
                 sporos::generate({10, 20}, KOKKOS_LAMBDA(int i, int j) { return i - j; }));
  sporos::assign(exec, B,
                 sporos::generate({20, 20}, KOKKOS_LAMBDA(int i, int j) { return i == j; }));

  Grid const dA("dA", 10, 20);
  Grid const tmp("tmp", 10, 20);
  auto const a = sporos::lazy(A, dA);
  auto const b = sporos::lazy(B);
  sporos::map(
      exec, {10, 20}, KOKKOS_LAMBDA(int i, int j) {
        auto x = (a + a)(i, j);
        tmp(i, j) = x * x + sporos::matmul(a, b)(i, j);
      });

  // B is the identity, so an entry is 4 A^2 + A, and its derivative 8 A + 1.
  auto const whole = (a + a) * (a + a) + sporos::matmul(a, b);
  sporos::backward(exec, whole, 1);
  print("sum of the map's entries", sporos::sum(exec, tmp));
  print("entries that differ", sporos::sum(exec, whole != tmp));
  print("sum of the gradient", sporos::sum(exec, dA));
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::run);
}
