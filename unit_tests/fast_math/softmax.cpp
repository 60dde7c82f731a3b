// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The reference and the comparisons are compiled strictly, in other files.

#include "softmax/teams.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cstdlib>

namespace softmax_tests {
namespace {

using support::Device;

/// The compiler must not see these values.
double parsed(char const* text) {
  return std::strtod(text, nullptr);
}

/// Rows of -inf alone, with some -inf, with +inf, with NaN, of large numbers, and with one large.
Rows special_rows(support::Random& random, Size length) {
  Rows rows{logits(random, {6, length, 1})};
  auto const row = [&](Size r) { return rows.x.data.begin() + (r * length); };
  std::fill_n(row(0), length + 2, parsed("-inf"));
  row(2)[1] = parsed("inf");
  row(3)[length - 1] = parsed("nan");
  std::fill_n(row(4), length, 0x1p31);
  row(5)[2] = 30;
  return rows;
}

} // namespace

BOOST_AUTO_TEST_SUITE(fast_math_softmax)

BOOST_AUTO_TEST_CASE(a_team_follows_the_rules_for_special_values) {
  support::Random random(1);
  for (Size const length : {3, 37}) {
    Shape const shape{6, length, 1};
    Rows rows = special_rows(random, length);
    Table incoming = logits(random, shape);
    check_team_forms<Device, float, false>(rows, incoming, 1);

    Table keep = support::filled(shape, 1);
    Table weights = random.integers(shape, 1, 3);
    keep.data[4 * length] = 0;
    rows.x.data[4 * length] = incoming.data[4 * length] = parsed("nan");
    std::fill_n(keep.data.begin() + (5 * length), length, 0);
    rows.keep = keep;
    rows.weights = weights;
    check_team_forms<Device, double, true>(rows, incoming, 1);
  }
}

BOOST_AUTO_TEST_CASE(a_team_keeps_the_digits_of_a_dominant_entry) {
  Rows rows{{{2, 3, 1}, {0, -18, -30, -20, -25, 0}}};
  Table const incoming{rows.x.shape, {1, 0, 0, 0, 0, 1}};
  check_team_forms<Device, float, false>(rows, incoming, 0);
  rows.x.data = {0, -45, 3, -50, -40, 0};
  rows.weights = Table{rows.x.shape, {1, 3, 0x1p-70, 2, 0, 1}};
  check_team_forms<Device, double, true>(rows, incoming, 0);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace softmax_tests
