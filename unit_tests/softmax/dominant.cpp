// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The logarithmic forms of rows in which one entry outweighs all the others.

#include "softmax/teams.hpp"

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <vector>

namespace softmax_tests {
namespace {

using support::contents;
using support::Devices;
using support::filled;
using support::make_view;
using support::Random;

/// Rows with one entry of 0, and the others far below. `leads` is 1 at that entry and 0 elsewhere.
struct Peaked {
  Table x;
  Table leads;
};

/// A row is a run of `length` along the axis. Every fifth has a second 0, where there is room.
Peaked peaked_rows(Random& random, Shape const& shape, Size length) {
  Peaked rows{plus(logits(random, shape), -40), filled(shape, 0)};
  Size const runs = shape[0] * shape[1] / length;
  for (Size row = 0; row < runs * shape[2]; ++row) {
    auto const any_place = [&] {
      return (((row / shape[2] * length) + random.between(0, length - 1)) * shape[2]) +
             (row % shape[2]);
    };
    Size const place = any_place();
    rows.x.data[place] = 0;
    rows.leads.data[place] = 1;
    if (row % 5 == 4) rows.x.data[any_place()] = 0;
  }
  return rows;
}

/// Weights of 1 for the leading entries. Some of the others have large values and tiny weights.
Table weights_for(Random& random, Peaked& rows) {
  Table weights = random.integers(rows.x.shape, 0, 3);
  for (std::size_t p = 0; p < weights.data.size(); ++p) {
    if (rows.leads.data[p] == 1) {
      weights.data[p] = 1;
    } else if (p % 7 == 0) {
      rows.x.data[p] = 2;
      weights.data[p] = 0x1p-48;
    }
  }
  return weights;
}

/// Every result must be right by its own size.
template <class Exec, class T, class... Options>
void check_digits(Rows const& rows, Table const& leads, Options const&... options) {
  BOOST_TEST_CONTEXT(support::describe(rows.x.shape) << ", " << sizeof(T) << " bytes") {
    Exec const exec;
    auto const along = sporos::axis(1);
    Results const expected = forward(rows);
    Array<Exec, T, 3> const x(rows.x), y(rows.x), dy(leads);
    sporos::log_softmax(exec, y.view(), x.view(), along, options...);
    BOOST_TEST(is_close(y.table(), expected.log_softmax, 2 * tolerance_of<T>));

    constexpr bool is_ragged = sporos::detail::has_option<sporos::detail::Partition, Options...>;
    Shape const& shape = rows.x.shape;
    Array<Exec, T, is_ragged ? 3 : 2> const s(
        filled(is_ragged ? expected.logsumexp.shape : Shape{shape[0], shape[2]}, 7));
    sporos::logsumexp(exec, s.view(), x.view(), along, options...);
    BOOST_TEST(is_close(s.table(), expected.logsumexp, 2 * tolerance_of<T>));

    sporos::log_softmax_adjoint(exec, dy.view(), y.view(), dy.view(), along, sporos::overwrite,
                                options...);
    BOOST_TEST(
        is_close(dy.table(), backward(rows, &Results::log_softmax, leads).dx, 2 * tolerance_of<T>));
  }
}

template <class Exec, class... Options>
void check_both_types(Rows const& rows, Table const& leads, Options const&... options) {
  check_digits<Exec, float>(rows, leads, options...);
  check_digits<Exec, double>(rows, leads, options...);
}

/// On a GPU these reach registers, stretches, long rows, tiles, clusters and pieces.
std::vector<Shape> const peaked_shapes{{70, 2, 1},    {70, 8, 1},     {9, 100, 1},  {40, 67, 1},
                                       {5, 1027, 1},  {5, 9000, 1},   {3, 21, 40},  {2, 300, 7},
                                       {1, 1100, 24}, {1, 300001, 1}, {1, 40000, 8}};

} // namespace

BOOST_AUTO_TEST_SUITE(softmax_dominant)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_pair_18_apart_has_the_values_worked_out_by_hand, Exec, Devices) {
  double const small = 1.5229979628736e-8; // log(1 + exp(-18))
  auto const y = make_view<Exec, float>("y", {0, -18});
  auto const dy = make_view<Exec, float>("dy", {1, 0});
  sporos::log_softmax(Exec(), y, y);
  sporos::log_softmax_adjoint(Exec(), dy, y, dy, sporos::overwrite);
  BOOST_TEST(std::abs((contents(y)[0] / -small) - 1) < 3e-6);
  BOOST_TEST(contents(y)[1] == -18);
  BOOST_TEST(std::abs((contents(dy)[0] / small) - 1) < 3e-6);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_gap_keeps_the_digits, Exec, Devices) {
  Peaked rows{filled({640, 2, 1}, 0), filled({640, 2, 1}, 0)};
  for (Size k = 0; k < 640; ++k) {
    rows.x.data[(2 * k) + 1] = static_cast<double>(-k) / 8;
    rows.leads.data[2 * k] = 1;
  }
  check_both_types<Exec>({rows.x}, rows.leads);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_kernel_keeps_the_digits, Exec, Devices) {
  Random random(1);
  for (Shape const& shape : peaked_shapes) {
    Peaked const rows = peaked_rows(random, shape, shape[1]);
    check_both_types<Exec>({rows.x}, rows.leads);
    check_digits<Exec, double>({rows.x}, rows.leads, sporos::scratch_budget(0));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_mask_weights_and_a_scale_keep_the_digits, Exec, Devices) {
  Random random(2);
  for (Shape const& shape : peaked_shapes) {
    Peaked rows = peaked_rows(random, shape, shape[1]);
    Table keep = random.integers(shape, 0, 3);
    for (std::size_t p = 0; p < keep.data.size(); ++p)
      keep.data[p] = keep.data[p] + rows.leads.data[p] > 0 ? 1 : 0;
    Array<Exec, bool, 3> const mask(keep);
    check_digits<Exec, float>({rows.x, 0.75, keep}, rows.leads, sporos::mask(mask.view()),
                              sporos::scale(0.75));

    Table const weights = weights_for(random, rows);
    Rows const weighted{.x = rows.x, .weights = weights};
    check_digits<Exec, float>(weighted, rows.leads,
                              sporos::weights(Array<Exec, float, 3>(weights).view()));
    check_digits<Exec, double>(weighted, rows.leads,
                               sporos::weights(Array<Exec, double, 3>(weights).view()));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_factor_common_to_all_weights_changes_no_digits, Exec, Devices) {
  Random random(6);
  for (Shape const& shape : peaked_shapes) {
    Peaked const peaked = peaked_rows(random, shape, shape[1]);
    Table weights = random.integers(shape, 1, 4);
    for (std::size_t p = 0; p < weights.data.size(); ++p) {
      if (peaked.leads.data[p] == 1) weights.data[p] = 1;
    }
    Table const expected = forward({.x = peaked.x, .weights = weights}).log_softmax;
    Array<Exec, float, 3> const x(peaked.x), y(peaked.x);
    for (double const factor : {3.0, 0x3p-100, 0x3p-148, 0x3p100}) {
      Table scaled = weights;
      for (double& weight : scaled.data) weight *= factor;
      sporos::log_softmax(Exec(), y.view(), x.view(), sporos::axis(1),
                          sporos::weights(Array<Exec, float, 3>(scaled).view()));
      BOOST_TEST(is_close(y.table(), expected, 2 * tolerance_of<float>));
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_weighted_sum_may_be_tiny_or_have_negative_terms, Exec, Devices) {
  Random random(3);
  for (Shape const& shape : {Shape{3, 8, 1}, Shape{3, 1027, 1}, Shape{1, 300001, 1}}) {
    for (auto const& [unit, scale] : {std::pair{1.0, 1.0}, {0x1p-100, 0.5}, {0x1p-100, 1e-30}}) {
      Table weights = random.integers(shape, 1, 4);
      for (std::size_t p = 0; p < weights.data.size(); ++p)
        weights.data[p] *= p % 8 == 3 ? -unit / 4096 : unit;
      Rows const rows{.x = logits(random, shape), .scale = scale, .weights = weights};
      Array<Exec, float, 3> const x(rows.x), w(weights);
      Array<Exec, float, 2> const s(filled({shape[0], 1}, 0));
      sporos::logsumexp(Exec(), s.view(), x.view(), sporos::axis(1), sporos::scale(scale),
                        sporos::weights(w.view()));
      BOOST_TEST(is_close(s.table(), forward(rows).logsumexp, 1e-5, 1));
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(segments_and_groups_keep_the_digits, Exec, Devices) {
  Random random(4);
  // Many empty segments come last, so that long ones overhang a stretch.
  for (auto const& [length, count, inner] :
       {std::tuple<Size, Size, Size>{5, 300, 1}, {30, 50, 3}, {7000, 3, 1}, {70000, 2, 2}}) {
    Peaked const peaked = peaked_rows(random, {1, length * count, inner}, length);
    Size const segments = count + 1000;
    Table group = filled({length * count}, 0);
    for (Size k = 0; k < length * count; ++k)
      group.data[k] = std::floor(static_cast<double>(k) / static_cast<double>(length));
    Table offsets = filled({segments + 1}, 0);
    for (Size k = 0; k <= segments; ++k)
      offsets.data[k] = static_cast<double>(std::min(k, count) * length);
    Rows const rows{.x = peaked.x, .group = group, .groups = segments};
    check_both_types<Exec>(rows, peaked.leads, sporos::segments(Array<Exec, int>(offsets).view()));
    check_digits<Exec, float>(rows, peaked.leads,
                              sporos::groups(Array<Exec, int>(group).view(), segments));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_team_keeps_the_digits, Exec, Devices) {
  Random random(5);
  Peaked rows = peaked_rows(random, {10, 77, 1}, 77);
  check_team_forms<Exec, double, false>({rows.x}, rows.leads, 0);
  Table const weights = weights_for(random, rows);
  check_team_forms<Exec, float, true>({.x = rows.x, .weights = weights}, rows.leads, 0);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace softmax_tests
