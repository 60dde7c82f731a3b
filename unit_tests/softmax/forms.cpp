// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/forms.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace softmax_tests {
namespace {

using support::Device;
using support::Devices;
using support::filled;
using support::infinity;
using support::not_a_number;
using support::Random;

/// On a GPU these reach registers, stretches, scratch and clusters, with each kind of packing.
std::vector<Shape> const shapes{{1, 1, 1},   {70, 3, 1},  {133, 8, 1},  {9, 100, 1},
                                {5, 127, 1}, {7, 129, 1}, {3, 1027, 1}, {2, 9000, 1},
                                {3, 21, 40}, {2, 1, 8},   {2, 300, 7},  {1, 1100, 24},
                                {1, 5, 300}, {90, 65, 1}, {40, 6, 9},   {1, 300, 1031}};

/// Several teams share each of these rows, on any device with several threads.
std::vector<Shape> const long_shapes{{1, 700001, 1}, {1, 40000, 8}, {2, 20001, 3}};

template <class Exec, class T>
void check_shapes(std::vector<Shape> const& list, Layouts layouts = {}) {
  Random random(1);
  for (Shape const& shape : list) check_forms<Exec, T>({logits(random, shape)}, layouts);
}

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

/// Of the first four rows, one is wholly masked, one all -inf, one holds +inf, and one NaN.
Rows hostile_rows(Random& random, Shape const& shape) {
  Rows rows{logits(random, shape)};
  Table keep = random.integers(shape, 0, 3);
  for (std::size_t p = 0; p < keep.data.size(); ++p) {
    Size const row = static_cast<Size>(p) / shape[1] / shape[2];
    bool const is_last = static_cast<Size>(p) / shape[2] % shape[1] == shape[1] - 1;
    keep.data[p] = row > 0 && (is_last || keep.data[p] > 0) ? 1 : 0;
    if (row == 1) rows.x.data[p] = -infinity;
    if (is_last && (row == 2 || row == 3)) rows.x.data[p] = row == 2 ? infinity : not_a_number;
    if (keep.data[p] == 0) rows.x.data[p] = p % 2 == 0 ? not_a_number : 500;
  }
  rows.keep = keep;
  return rows;
}

/// Masks the entries of `rows` by `keep`, and then by weights that are 0 at the same places.
template <class Exec, class T, class... Options>
void check_mask_and_weights(Rows rows, Table const& keep, Options const&... options) {
  rows.keep = keep;
  check_forms<Exec, T>(rows, {}, sporos::mask(Array<Exec, bool, 3>(keep).view()), options...);
  rows.keep.reset();
  Table weights = Random(16).integers(keep.shape, 1, 9);
  for (std::size_t p = 0; p < keep.data.size(); ++p) weights.data[p] *= keep.data[p] / 4;
  rows.weights = weights;
  check_forms<Exec, T>(rows, {}, sporos::weights(Array<Exec, T, 3>(weights).view()), options...);
}

/// `shape`, and what is left of it where an array broadcasts.
std::vector<Shape> spreads_of(Shape const& shape) {
  return {shape, {1, shape[1], 1}, {shape[0], 1, shape[2]}, {1, shape[1], shape[2]}};
}

template <class Exec, class T>
void check_selections(std::vector<Shape> const& list) {
  Random random(17);
  for (Shape const& shape : list) {
    Rows const hostile = hostile_rows(random, shape);
    check_mask_and_weights<Exec, T>(hostile, hostile.keep.value_or(Table{}));
    for (Shape const& spread : spreads_of(shape))
      check_mask_and_weights<Exec, T>({logits(random, shape)}, random.integers(spread, 0, 1));
  }
}

template <class Exec>
void check_weight_gradients(Shape const& shape, Shape const& weight_shape) {
  Exec const exec;
  Random random(3);
  Table const weights = random.integers(weight_shape, 0, 3);
  Rows const rows{.x = logits(random, shape), .scale = 0.5, .weights = weights};
  Results const results = forward(rows);
  Array<Exec, double, 3> const x(rows.x);
  Array<Exec, double, 3> const w(weights);
  check_forms<Exec, double>(rows, {}, sporos::scale(0.5), sporos::weights(w.view()));

  for (auto const output : {&Results::softmax, &Results::log_softmax, &Results::logsumexp}) {
    Table incoming = logits(random, (results.*output).shape);
    Gradients const expected = backward(rows, output, incoming);
    Array<Exec, double, 3> const dx(filled(shape, 1));
    Array<Exec, double, 3> const dw(filled(weight_shape, 1));
    auto const call = [&](auto const& d_input, auto... more) {
      auto const weighting = sporos::weights(w.view(), dw.view(), x.view());
      auto const scale = sporos::scale(0.5);
      if (output == &Results::logsumexp) {
        Array<Exec, double, 2> const ds({{shape[0], shape[2]}, incoming.data});
        return sporos::logsumexp_adjoint(exec, d_input, x.view(), ds.view(), ds.view(),
                                         sporos::axis(1), scale, weighting, more...);
      }
      Array<Exec, double, 3> const y(results.*output);
      Array<Exec, double, 3> const dy(incoming);
      if (output == &Results::softmax) {
        return sporos::softmax_adjoint(exec, d_input, y.view(), dy.view(), sporos::axis(1), scale,
                                       weighting, more...);
      }
      sporos::log_softmax_adjoint(exec, d_input, y.view(), dy.view(), sporos::axis(1), scale,
                                  weighting, more...);
    };
    call(dx.view());
    BOOST_TEST(support::matches(dx.table(), plus(expected.dx, 1), 1e-11));
    BOOST_TEST(support::matches(dw.table(), plus(expected.dw, 1), 1e-11));
    call(sporos::none, sporos::overwrite);
    BOOST_TEST(support::matches(dw.table(), expected.dw, 1e-11));
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(softmax_forms)

BOOST_AUTO_TEST_CASE(the_reference_gradients_agree_with_finite_differences) {
  Random random(4);
  Shape const shape{1, 5, 1};
  Table const weights = plus(random.integers(shape, 0, 3), 0.5);
  Rows const rows{.x = logits(random, shape), .scale = -1.5, .weights = weights};
  for (auto const output : {&Results::softmax, &Results::log_softmax, &Results::logsumexp}) {
    Table const incoming = logits(random, (forward(rows).*output).shape);
    Gradients const gradients = backward(rows, output, incoming);
    auto const loss = [&](Size k, double dx, double dw) {
      Table x = rows.x;
      Table w = weights;
      x.data[k] += dx;
      w.data[k] += dw;
      return dot(forward({.x = x, .scale = rows.scale, .weights = w}).*output, incoming);
    };
    double const h = 1e-5;
    for (Size k = 0; k < shape[1]; ++k) {
      BOOST_TEST(std::abs(((loss(k, h, 0) - loss(k, -h, 0)) / (2 * h)) - gradients.dx.data[k]) <
                 1e-7);
      BOOST_TEST(std::abs(((loss(k, 0, h) - loss(k, 0, -h)) / (2 * h)) - gradients.dw.data[k]) <
                 1e-7);
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_type_matches_the_reference, Exec, Devices) {
  check_shapes<Exec, float>(shapes);
  check_shapes<Exec, double>(shapes);
  check_shapes<Exec, support::Half>(shapes);
  check_shapes<Exec, support::BHalf>(shapes);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_layout_matches_the_reference, Exec, Devices) {
  for (Layout const layout : support::layouts) {
    check_shapes<Exec, float>({{9, 12, 1}, {3, 1027, 1}, {4, 50, 12}}, {layout});
    check_shapes<Exec, float>({{9, 12, 1}, {3, 1027, 1}, {4, 50, 12}}, {layout, Layout::right});
    check_shapes<Exec, support::BHalf>({{9, 12, 1}, {3, 200, 1}}, {layout});
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(long_rows_match_the_reference, Exec, Devices) {
  check_shapes<Exec, float>(long_shapes);
  check_shapes<Exec, support::BHalf>({{1, 40000, 8}, {2, 70001, 1}});
  check_shapes<Exec, double>({{1, 20000, 20}});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(any_scale_and_budget_is_honoured, Exec, Devices) {
  Random random(5);
  for (Shape const& shape : {Shape{9, 8, 1}, Shape{2, 9000, 1}, Shape{2, 300, 12}}) {
    for (auto const& [scale, budget] :
         {std::pair{0.125, 0}, {2.0, 2000}, {3.0, 40000}, {-2.0, 100}, {0.0, 1 << 20}}) {
      check_forms<Exec, float>({logits(random, shape), scale}, {}, sporos::scale(scale),
                               sporos::scratch_budget(budget));
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(masked_entries_change_nothing_and_nan_spreads, Exec, Devices) {
  Random random(6);
  for (Shape const& shape :
       {Shape{6, 8, 1}, Shape{6, 1027, 1}, Shape{5, 9000, 1}, Shape{6, 21, 16}, Shape{6, 70, 3}}) {
    Rows const rows = hostile_rows(random, shape);
    Array<Exec, bool, 3> const keep(rows.keep.value_or(Table{}));
    check_forms<Exec, float>(rows, {}, sporos::mask(keep.view()));
    check_forms<Exec, support::BHalf>(rows, {}, sporos::mask(keep.view()));
    check_forms<Exec, float>(rows, {}, sporos::mask(keep.view()), sporos::scratch_budget(0));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_mask_broadcasts, Exec, Devices) {
  Random random(7);
  for (Shape const& shape : {Shape{1, 30, 1}, Shape{4, 1, 8}, Shape{1, 30, 8}}) {
    Table const keep = random.integers(shape, 0, 1);
    Rows const rows{.x = logits(random, {4, 30, 8}), .keep = keep};
    check_forms<Exec, float>(rows, {}, sporos::mask(Array<Exec, bool, 3>(keep).view()));
    if (shape[0] > 1) continue;
    check_forms<Exec, float>(
        rows, {}, sporos::mask(Array<Exec, int, 2>({{shape[1], shape[2]}, keep.data}).view()));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(weights_broadcast_and_combine_with_a_mask, Exec, Devices) {
  Random random(13);
  for (Shape const& shape :
       {Shape{6, 8, 1}, Shape{6, 1027, 1}, Shape{5, 9000, 1}, Shape{6, 21, 16}, Shape{6, 70, 3}}) {
    for (Shape const& spread : {shape, Shape{1, shape[1], 1}, Shape{shape[0], 1, shape[2]}}) {
      Table const weights = random.integers(spread, 0, 3);
      Rows rows = hostile_rows(random, shape);
      rows.weights = weights;
      Array<Exec, bool, 3> const keep(rows.keep.value_or(Table{}));
      Array<Exec, float, 3> const w(weights);
      check_forms<Exec, float>(rows, {}, sporos::mask(keep.view()), sporos::weights(w.view()));
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_kernel_takes_a_mask_or_weights, Exec, Devices) {
  std::vector<Shape> const short_shapes{{70, 8, 1},  {9, 48, 1},  {90, 65, 1}, {40, 6, 9},
                                        {5, 21, 40}, {5, 600, 1}, {5, 70, 37}, {5, 8200, 1}};
  check_selections<Exec, float>(short_shapes);
  check_selections<Exec, double>(short_shapes);
  check_selections<Exec, support::BHalf>(short_shapes);
  check_selections<Exec, float>({{5, 20001, 1}, {1, 9000, 8}, {1, 70, 1031}});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(segments_take_a_mask_or_weights, Exec, Devices) {
  Random random(18);
  // Some entries at each end belong to no segment. One overhangs its stretch, and one is split.
  std::vector<double> offsets{5};
  std::vector<double> group(5, -1);
  for (int k = 0; k < 900; ++k) {
    group.insert(group.end(), k == 300 ? 2500 : (k == 600 ? 17000 : k % 5), k);
    offsets.push_back(static_cast<double>(group.size()));
  }
  group.insert(group.end(), 3, -1);
  Array<Exec, int> const view(support::list(offsets));
  for (Shape const& shape : {Shape{2, std::ssize(group), 1}, Shape{1, std::ssize(group), 3}}) {
    Rows const rows{.x = logits(random, shape), .group = support::list(group), .groups = 900};
    for (Shape const& spread : spreads_of(shape)) {
      check_mask_and_weights<Exec, float>(rows, random.integers(spread, 0, 1),
                                          sporos::segments(view.view()));
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(weights_serve_groups_and_long_rows, Exec, Devices) {
  Random random(14);
  Table const weights = random.integers({1, 30000, 1}, 0, 3);
  Table const group = random.with_strays(random.indices(support::Pattern::zipf, 30000, 200), 200);
  Array<Exec, float, 3> const w(weights);
  Array<Exec, std::int64_t> const indices(group);
  Table const x = logits(random, {1, 30000, 8});
  check_forms<Exec, float>({.x = x, .weights = weights}, {}, sporos::weights(w.view()));
  check_forms<Exec, float>({.x = x, .weights = weights, .group = group, .groups = 200}, {},
                           sporos::weights(w.view()), sporos::groups(indices.view(), 200),
                           sporos::bounds::skip);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(weights_and_their_gradient_are_right_at_zero_too, Exec, Devices) {
  check_weight_gradients<Exec>({40, 2, 1}, {40, 2, 1});
  check_weight_gradients<Exec>({3, 50, 5}, {3, 50, 5});
  check_weight_gradients<Exec>({3, 50, 5}, {1, 50, 1});
  check_weight_gradients<Exec>({1, 9000, 1}, {1, 9000, 1});
  check_weight_gradients<Exec>({3001, 3, 2}, {1, 3, 1});
}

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

BOOST_AUTO_TEST_CASE_TEMPLATE(empty_extents_are_fine, Exec, Devices) {
  check_shapes<Exec, float>({{0, 5, 2}, {3, 0, 2}, {3, 5, 0}});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(input_and_output_types_may_differ, Exec, Devices) {
  Random random(9);
  Rows const rows{logits(random, {3, 700, 2})};
  Array<Exec, support::BHalf, 3> const x(rows.x);
  Array<Exec, double, 3> const y(rows.x);
  sporos::softmax(Exec(), y.view(), x.view(), sporos::axis(-2));
  BOOST_TEST(is_close(y.table(), forward(rows).softmax, 1e-12));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(any_axis_of_a_rank_5_array_serves, Exec, Devices) {
  Random random(10);
  Shape const shape{2, 3, 4, 5, 6};
  Table const table = logits(random, shape);
  for (Layout const layout : {Layout::left, Layout::padded_oddly, Layout::strided}) {
    Size outer = 1;
    for (int axis = 0; axis < 5; outer *= shape[axis++]) {
      Array<Exec, float, 5> const x(table, layout);
      Array<Exec, float, 5> const y(table, Layout::padded);
      sporos::softmax(Exec(), y.view(), x.view(), sporos::axis(axis));
      Shape const flat{outer, shape[axis], support::size_of(shape) / outer / shape[axis]};
      BOOST_TEST(is_close(y.table(), forward({{flat, table.data}}).softmax, 1e-5));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(softmax_lengths, *boost::unit_test::label("long"))

BOOST_AUTO_TEST_CASE(lengths_around_each_power_of_two_are_right) {
  Random random(11);
  for (Size power = 2; power <= Size{1} << 22; power *= 2) {
    for (Size const length : {power - 1, power, power + 1}) {
      Rows const rows{logits(random, {std::clamp<Size>(300000 / length, 1, 300), length, 1})};
      Array<Device, float, 3> const x(rows.x);
      sporos::softmax(Device(), x.view(), x.view(), sporos::axis(1));
      BOOST_TEST(is_close(x.table(), forward(rows).softmax, 1e-5));
    }
  }
}

BOOST_AUTO_TEST_CASE(rows_that_fill_a_device_are_right_in_every_form) {
  check_shapes<Device, float>({{9, 200003, 1}, {20, 3000, 16}});
}

BOOST_AUTO_TEST_CASE(a_plan_for_many_scattered_entries_serves) {
  Random random(12);
  Size const length = Size{1} << 24;
  Size const targets = Size{1} << 20;
  Array<Device, int> const indices(random.indices(support::Pattern::uniform, length, targets));
  Array<Device, float> const x(logits(random, {length}));
  Array<Device, float> const direct(filled({targets}, 0));
  Array<Device, float> const planned(filled({targets}, 0));
  sporos::logsumexp(Device(), direct.view(), x.view(), sporos::groups(indices.view(), targets));
  sporos::logsumexp(Device(), planned.view(), x.view(),
                    sporos::groups(sporos::make_plan(Device(), planned.view(), indices.view())));
  BOOST_TEST(support::identical(planned.table(), direct.table()));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace softmax_tests
