// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/problem.hpp"

#include <cstddef>
#include <iterator>
#include <string>
#include <utility>

namespace support {
namespace {

double stored(Format const& format, double x) {
  alignas(double) std::byte scalar[sizeof(double)];
  format.store(scalar, x);
  return format.load(scalar);
}

/// A few units in the last place of a floating type, and none for an integer.
double division_tolerance(Format const& format) {
  if (stored(format, 0.5) == 0) return 0;
  double epsilon = 1;
  while (stored(format, 1 + epsilon / 2) != 1) epsilon /= 2;
  return 4 * epsilon;
}

Verdict compare(Table const& got, Table expected, Format const& format, bool divides = false) {
  for (std::size_t k = 0; k < expected.data.size(); ++k)
    if (expected.data[k] != got.data.at(k)) expected.data[k] = stored(format, expected.data[k]);
  return matches(got, expected, divides ? division_tolerance(format) : 0);
}

std::string describe(reference::Rule rule) {
  char const* const names[] = {"sum", "prod", "min", "max", "mean", "last"};
  return std::string(names[static_cast<int>(rule.op)]) +
         (rule.include_old ? ", include_old" : ", exclude_old");
}

Verdict explained(Verdict verdict, Judge const& judge, std::string const& what) {
  if (!verdict)
    verdict.message() << " [" << what << "; target " << describe(judge.target_layout) << ", values "
                      << describe(judge.value_layout) << ']';
  return verdict;
}

} // namespace

Problem make_problem(Random& random, reference::Places places, Size low, Size high) {
  Table target = random.integers(places.target, low, high);
  Table values = random.integers(places.shape, low, high);
  Table incoming = random.integers(places.target, 1, 4);
  return {std::move(places), std::move(target), std::move(values), std::move(incoming)};
}

Problem make_forward_problem(Random& random, reference::Places places) {
  // The signs cancel, so that a sum of 2^25 of these still stays far below 2^24.
  Table target = random.integers(places.target, -100, 100);
  Table values = random.integers(places.shape, -100, 100);
  // A few peaks, without which a maximum of many terms would be 100 even if most were lost.
  for (int peak = 0; peak < 16 && !values.data.empty(); ++peak)
    values.data[random.between(0, std::ssize(values.data) - 1)] = 200 + peak;
  return {std::move(places), std::move(target), std::move(values), {}};
}

Verdict Judge::scatter(Problem const& p, reference::Rule rule, Table const& got) const {
  return explained(compare(got, reference::scatter(p.target, p.places, p.values, rule),
                           target_format, rule.op == reference::Op::mean),
                   *this, describe(rule));
}

Verdict Judge::gather(Problem const& p, Table const& got) const {
  return explained(compare(got, reference::gather(p.target, p.places), value_format), *this,
                   "gather");
}

Verdict Judge::gather_adjoint(Problem const& p, bool overwrite, Table const& got) const {
  Table start = overwrite ? filled(p.target.shape, 0) : p.target;
  return explained(
      compare(got, reference::scatter(std::move(start), p.places, p.values), target_format), *this,
      overwrite ? "overwrite" : "add");
}

Verdict Judge::scatter_adjoint(Problem const& p, reference::Rule rule, double start,
                               reference::Gradients const& got) const {
  auto const expected = reference::scatter_adjoint(p.target, p.places, p.values, p.incoming, rule);
  bool const divides = rule.op != reference::Op::sum && rule.op != reference::Op::last;
  Verdict const first = compare(got.target, plus(expected.target, start), target_format, divides);
  if (!first) return explained(first, *this, "gradient of the target, " + describe(rule));
  return explained(compare(got.values, plus(expected.values, start), value_format, divides), *this,
                   "gradient of the values, " + describe(rule));
}

Verdict is_adjoint(std::function<Table(Table const&)> const& forward, Table const& x,
                   Table const& incoming, Table const& gradient) {
  double const step = 0x1p-16;
  double const tolerance = 1e-6;
  auto const slope = [&](Table const& direction) {
    Table ahead = x;
    Table behind = x;
    for (std::size_t k = 0; k < x.data.size(); ++k) {
      ahead.data[k] += step * direction.data[k];
      behind.data[k] -= step * direction.data[k];
    }
    return (dot(forward(ahead), incoming) - dot(forward(behind), incoming)) / (2 * step);
  };

  Random random(1);
  for (int trial = 0; trial < 3; ++trial) {
    Table const direction = random.integers(x.shape, -3, 3);
    Verdict verdict =
        matches(number(dot(direction, gradient)), number(slope(direction)), tolerance);
    if (verdict) continue;
    verdict.message() << " [dot-product identity]";
    return verdict;
  }

  Table differences = x;
  for (std::size_t k = 0; k < x.data.size(); ++k) {
    Table unit = filled(x.shape, 0);
    unit.data[k] = 1;
    differences.data[k] = slope(unit);
  }
  return matches(gradient, differences, tolerance);
}

} // namespace support
