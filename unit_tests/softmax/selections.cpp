// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Masks and weights in every kernel, and the gradient of weights.

#include "softmax/forms.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <vector>

namespace softmax_tests {
namespace {

using support::Devices;
using support::filled;
using support::infinity;
using support::not_a_number;
using support::Random;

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

BOOST_AUTO_TEST_SUITE(softmax_selections)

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

BOOST_AUTO_TEST_SUITE_END()

} // namespace softmax_tests
