// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Rows that segments and groups make.

#include "softmax/forms.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <vector>

namespace softmax_tests {
namespace {

using support::Devices;
using support::filled;
using support::Random;

/// Segments of the given lengths, after `before` entries and before `after` that belong to none.
template <class Exec, class T>
void check_segments(std::vector<Size> const& lengths, Size inner, Size before = 0, Size after = 0) {
  std::vector<double> offsets{static_cast<double>(before)};
  std::vector<double> group(before, -1);
  for (std::size_t k = 0; k < lengths.size(); ++k) {
    offsets.push_back(offsets.back() + static_cast<double>(lengths[k]));
    group.insert(group.end(), lengths[k], static_cast<double>(k));
  }
  group.insert(group.end(), after, -1);
  Random random(2);
  Rows const rows{.x = logits(random, {2, std::ssize(group), inner}),
                  .group = support::list(group),
                  .groups = std::ssize(lengths)};
  Array<Exec, int> const view(support::list(offsets), Layout::strided);
  check_forms<Exec, T>(rows, {}, sporos::segments(view.view()));
  if (sizeof(T) == 4)
    check_forms<Exec, T>(rows, {}, sporos::segments(view.view()), sporos::scratch_budget(0));
}

} // namespace

BOOST_AUTO_TEST_SUITE(softmax_segments)

BOOST_AUTO_TEST_CASE_TEMPLATE(segments_may_be_empty_long_or_leave_entries_out, Exec, Devices) {
  std::vector<Size> skewed(400, 2);
  skewed[3] = 9000;
  skewed[4] = 0;
  skewed[5] = 4097;
  for (Size const inner : {1, 3, 8}) {
    check_segments<Exec, float>({0, 3, 0, 1, 70, 0}, inner);
    check_segments<Exec, support::BHalf>({5, 300, 2}, inner, 3, 2);
    check_segments<Exec, float>(skewed, inner, 1, 5000);
  }
  check_segments<Exec, float>({}, 2, 4);
  check_segments<Exec, float>({0, 0}, 2);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(segments_of_every_length_may_follow_each_other, Exec, Devices) {
  Random random(15);
  std::vector<Size> lengths(3000, 0);
  for (double const bits : random.integers({30}, 0, 13).data) {
    lengths.push_back((Size{1} << static_cast<int>(bits)) + std::ssize(lengths) % 3 - 1);
    lengths.insert(lengths.end(), 40, std::ssize(lengths) % 7);
  }
  for (Size const inner : {1, 3}) check_segments<Exec, float>(lengths, inner, 700, 9);
  check_segments<Exec, double>(lengths, 2);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(groups_come_in_any_order_or_from_a_plan, Exec, Devices) {
  Random random(8);
  for (auto const pattern :
       {support::Pattern::zipf, support::Pattern::sorted, support::Pattern::one_target}) {
    for (auto const& [length, count, inner] :
         {std::tuple{3000, 200, 4}, {3000, 200, 1}, {50, 1000, 3}}) {
      Table const group = random.with_strays(random.indices(pattern, length, count), count);
      Rows const rows{.x = logits(random, {1, length, inner}), .group = group, .groups = count};
      Array<Exec, std::int64_t> const indices(group);
      check_forms<Exec, float>(rows, {}, sporos::groups(indices.view(), count),
                               sporos::bounds::skip);
      Array<Exec, float> const table(filled({count}, 0));
      auto const plan =
          sporos::make_plan(Exec(), table.view(), indices.view(), sporos::bounds::skip);
      check_forms<Exec, float>(rows, {}, sporos::groups(plan));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace softmax_tests
