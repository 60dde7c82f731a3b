// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Every form in each type, layout and length, against the reference.

#include "softmax/forms.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <vector>

namespace softmax_tests {
namespace {

using support::Device;
using support::Devices;
using support::filled;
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
