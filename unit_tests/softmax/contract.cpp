// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/teams.hpp"
#include "support/events.hpp"
#include "support/messages.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

namespace softmax_tests {

using support::contents;
using support::Device;
using support::Devices;
using support::filled;
using support::infinity;
using support::make_view;
using support::message_of;

template <class Exec, class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutRight, typename Exec::memory_space>;

template <class Exec>
struct TeamWithOptions {
  Kokkos::View<float*, typename Exec::memory_space> y, x, w;
  double scale;

  KOKKOS_FUNCTION void
  operator()(typename Kokkos::TeamPolicy<Exec>::member_type const& team) const {
    sporos::softmax(team, y, x, sporos::scale(scale), sporos::weights(w));
  }
};

/// Entry p is 1 where p is a multiple of 4 and 0 elsewhere, or is checked against that row's
/// softmax.
struct EveryFourth {
  float* data;
  float low;
  float high;

  KOKKOS_FUNCTION void operator()(std::int64_t p) const { data[p] = p % 4 == 0 ? high : low; }

  KOKKOS_FUNCTION void operator()(std::int64_t p, std::int64_t& wrong) const {
    float const expected = p % 4 == 0 ? high : low;
    wrong += Kokkos::abs(data[p] - expected) <= 1e-4F * expected ? 0 : 1;
  }
};

BOOST_AUTO_TEST_SUITE(softmax_edges)

BOOST_AUTO_TEST_CASE_TEMPLATE(two_finite_entries_at_one_end_get_a_half_each, Exec, Devices) {
  for (int const first : {0, 4094}) {
    std::vector<float> row(4096, -INFINITY);
    std::vector<float> expected(4096, 0);
    row[first] = row[first + 1] = -3;
    expected[first] = expected[first + 1] = 0.5F;
    auto const x = make_view<Exec>("x", row);
    sporos::softmax(Exec(), x, x);
    BOOST_TEST(contents(x) == expected);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(short_rows_without_a_finite_maximum_follow_the_rule, Exec, Devices) {
  double const nan = support::not_a_number;
  check_forms<Exec, float>({{{4, 2, 1}, {-infinity, -infinity, 1, infinity, nan, 1, nan, nan}}},
                           {});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(each_entry_of_a_short_row_counts_once, Exec, Devices) {
  support::Random random(8);
  for (support::Size const length : {4, 5, 7, 8, 9, 15, 16, 17, 23, 33, 39}) {
    // Each place is -inf in one row, +inf in another and NaN in a third. The last row is all -inf.
    Rows rows{logits(random, {(3 * length) + 1, length, 1})};
    auto entry = rows.x.data.begin();
    for (double const special : {-infinity, infinity, support::not_a_number}) {
      for (support::Size k = 0; k < length; ++k, entry += length) entry[k] = special;
    }
    std::fill_n(entry, length, -infinity);
    check_forms<Exec, float>(rows, {});
    check_forms<Exec, double>(rows, {});
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(long_rows_without_a_finite_maximum_follow_the_rule, Exec, Devices) {
  for (Size const length : {67, 9001}) {
    Table x = filled({4, length, 1}, -infinity);
    x.data[length + 40] = 2;
    x.data[2 * length] = infinity;
    x.data.back() = support::not_a_number;
    Array<Exec, float, 3> const y(x);
    sporos::softmax(Exec(), y.view(), y.view(), sporos::axis(1));
    BOOST_TEST(is_close(y.table(), forward({x}).softmax, 1e-6));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(large_inputs_lose_no_digits, Exec, Devices) {
  auto const x = make_view<Exec>("x", std::vector<float>(4, 3e9F));
  auto const y = make_view<Exec>("y", std::vector<float>(4));
  sporos::log_softmax(Exec(), y, x, sporos::scale(1.1));
  BOOST_TEST(std::abs(contents(y)[3] + std::log(4.0)) < 1e-6);
  sporos::log_softmax(Exec(), y, x);
  BOOST_TEST(std::abs(contents(y)[0] + std::log(4.0)) < 1e-6);

  Array<Exec, float, 0> const s(support::number(0));
  Array<Exec, float, 0> const ds(support::number(1));
  sporos::logsumexp(Exec(), s.template view_as<Kokkos::LayoutRight>(), x);
  sporos::logsumexp_adjoint(Exec(), y, x, s.template view_as<Kokkos::LayoutRight>(),
                            ds.template view_as<Kokkos::LayoutRight>(), sporos::overwrite);
  BOOST_TEST(s.table().data[0] == 3e9F);
  BOOST_TEST(contents(y) == std::vector<float>(4, 0.25F));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(weights_and_scales_may_be_tiny_or_huge, Exec, Devices) {
  auto const x = make_view<Exec, float>("x", {2, 2, -INFINITY});
  auto const w = make_view<Exec, float>("w", {0x1p-140F, 0x3p-140F, 1});
  std::vector<float> const expected{0.25F, 0.75F, 0};
  for (double const scale : {1.0, 1e-50, 1e50}) {
    auto const y = make_view<Exec, float>("y", {7, 7, 7});
    auto const by_team = make_view<Exec, float>("by_team", {7, 7, 7});
    sporos::softmax(Exec(), y, x, sporos::scale(scale), sporos::weights(w));
    Kokkos::parallel_for(Kokkos::TeamPolicy<Exec>(1, 1),
                         TeamWithOptions<Exec>{by_team, x, w, scale});
    BOOST_TEST(contents(y) == expected, "scale " << scale);
    BOOST_TEST(contents(by_team) == expected, "scale " << scale);
  }
}

// Teams that share a row take a word of all ones for a sum that has not arrived.
BOOST_AUTO_TEST_CASE_TEMPLATE(a_nan_with_every_bit_set_spreads_over_a_long_row, Exec, Devices) {
  std::vector<double> row(400000, 1);
  row[5] = std::bit_cast<double>(~std::uint64_t{0});
  auto const x = make_view<Exec>("x", row);
  sporos::softmax_adjoint(Exec(), x, x, x, sporos::overwrite);
  BOOST_TEST(std::isnan(contents(x).back()));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(half_precision_is_summed_in_float, Exec, Devices) {
  Array<Exec, support::Half> const x(filled({4096}, 0));
  sporos::softmax(Exec(), x.view(), x.view());
  BOOST_TEST(support::matches(x.table(), filled({4096}, 0x1p-12)));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(arrays_may_start_anywhere_in_their_buffers, Exec, Devices) {
  support::Random random(1);
  for (auto const& [length, from] :
       {std::pair{1027, 1}, {1027, 2}, {1027, 3}, {67, 1}, {67, 3}, {9001, 2}}) {
    Rows const rows{logits(random, {3, length, 1})};
    Table const expected = forward(rows).softmax;
    for (int const to : {0, 1, 2, 3}) {
      std::vector<float> input(from, 1e30F);
      input.insert(input.end(), rows.x.data.begin(), rows.x.data.end());
      auto const x = make_view<Exec>("x", input);
      auto const y = make_view<Exec>("y", std::vector<float>((3 * length) + to + 4, 7));
      sporos::softmax(Exec(), Matrix<Exec, float>(y.data() + to, 3, length),
                      Matrix<Exec, float const>(x.data() + from, 3, length));
      std::vector<double> padded(to, 7);
      padded.insert(padded.end(), expected.data.begin(), expected.data.end());
      padded.insert(padded.end(), 4, 7);
      auto const got = contents(y);
      BOOST_TEST(is_close(support::list({got.begin(), got.end()}), support::list(padded), 1e-5));
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(what_is_left_out_may_hold_anything, Exec, Devices) {
  auto const x = make_view<Exec, float>("x", {2, NAN, 2, 500});
  auto const w = make_view<Exec, float>("w", {1, 0, 3, 0});
  auto const keep = make_view<Exec, char>("keep", {1, 0, 1, 0});
  auto const y = make_view<Exec>("y", std::vector<float>(4));
  auto const dy = make_view<Exec, float>("dy", {4, NAN, 0, INFINITY});
  sporos::softmax(Exec(), y, x, sporos::weights(w));
  BOOST_TEST(contents(y) == (std::vector<float>{0.25F, 0, 0.75F, 0}));
  sporos::softmax_adjoint(Exec(), x, y, dy, sporos::weights(w), sporos::overwrite);
  BOOST_TEST(contents(x) == (std::vector<float>{0.75F, 0, -0.75F, 0}));
  sporos::softmax_adjoint(Exec(), dy, y, dy, sporos::mask(keep), sporos::overwrite);
  BOOST_TEST(contents(dy) == contents(x));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(bad_arguments_throw_with_nothing_written, Exec, Devices) {
  using sporos::IndexError;
  using sporos::ShapeError;
  Exec const exec;
  auto const x = make_view<Exec, float>("x", {1, 2, 3, 4});
  auto const y = make_view<Exec, float>("y", {7, 7, 7, 7});
  auto const ints = [](std::vector<int> const& values) { return make_view<Exec>("I", values); };
  auto const with = [&](auto const& option) {
    return [=] { sporos::softmax(exec, y, x, option); };
  };
  BOOST_TEST(message_of<ShapeError>(with(sporos::axis(1))) ==
             "sporos::softmax: axis 1 is not an axis of \"x\" of shape (4)");
  BOOST_CHECK_THROW(with(sporos::axis(-2))(), ShapeError);
  BOOST_TEST(
      message_of<ShapeError>(with(sporos::mask(ints({1, 1})))) ==
      "sporos::softmax: \"I\" has shape (2), which does not broadcast to \"x\" of shape (4)");
  BOOST_TEST(message_of<IndexError>(with(sporos::segments(ints({0, 3, 2, 4})))) ==
             "sporos::softmax: offset 2 at position 2 of \"I\" is less than the one before it, 3");
  BOOST_TEST(
      message_of<IndexError>(with(sporos::segments(ints({0, 5})))) ==
      "sporos::softmax: offset 5 at position 1 of \"I\" is outside \"x\" (axis 0 has 4 entries)");
  BOOST_CHECK_THROW(with(sporos::segments(ints({-1, 4})))(), IndexError);
  BOOST_CHECK_THROW(with(sporos::segments(ints({})))(), ShapeError);
  BOOST_CHECK_THROW(with(sporos::groups(ints({0, 1, 2, 0}), 2))(), IndexError);
  BOOST_CHECK_THROW(with(sporos::groups(ints({0, 1, 0}), 2))(), ShapeError);
  BOOST_CHECK_THROW(with(sporos::groups(ints({0, 1, 0, 0}), -1))(), ShapeError);
  BOOST_CHECK_THROW(with(sporos::groups(sporos::Plan<typename Exec::memory_space>()))(),
                    sporos::Error);
  BOOST_CHECK_THROW(with(sporos::scale(infinity))(), sporos::Error);
  BOOST_CHECK_THROW(with(sporos::scratch_budget(-1))(), sporos::Error);
  BOOST_CHECK_THROW(sporos::logsumexp(exec, y, x, sporos::segments(ints({0, 4}))), ShapeError);
  auto const front = Kokkos::subview(y, Kokkos::pair(0, 3));
  BOOST_CHECK_THROW(sporos::softmax(exec, front, x), ShapeError);
  BOOST_CHECK_THROW(sporos::softmax(exec, front, Kokkos::subview(y, Kokkos::pair(1, 4))),
                    sporos::AliasError);
  BOOST_TEST(contents(y) == std::vector<float>(4, 7));

  // Unchecked offsets are clamped to the axis.
  sporos::softmax(exec, y, x, sporos::segments(ints({-5, 1, 3, 3, 99})), sporos::bounds::skip);
  BOOST_TEST(contents(y)[0] == 1);
  BOOST_TEST(contents(y)[3] == 1);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_warm_call_repeats_its_bits_and_costs_nothing, Exec, Devices) {
  Exec const exec;
  support::Random random(2);
  Size const length = 1 << 20;
  Array<Exec, float> const x(logits(random, {length}));
  Array<Exec, float> const y(filled({length}, 0));
  auto const offsets = make_view<Exec, int>("offsets", {0, 5, 700000, length});
  Array<Exec, int> const indices(random.indices(support::Pattern::zipf, length, 50));
  auto const check = [&](auto... options) {
    sporos::Workspace<typename Exec::memory_space> const workspace;
    auto const call = [&] { sporos::softmax(exec, y.view(), x.view(), workspace, options...); };
    call();
    Table const first = y.table();
    auto const events = support::events_of(call);
    BOOST_TEST(events.costs() == "");
    BOOST_TEST(!events.kernels.empty());
    for (auto const& label : events.kernels)
      BOOST_TEST(label.starts_with("sporos::softmax::"), label);
    BOOST_TEST(support::identical(y.table(), first));
    return workspace.bytes();
  };
  BOOST_TEST(check() < 200000U);
  BOOST_TEST(check(sporos::segments(offsets), sporos::bounds::skip) < 200000U);
  check(sporos::groups(indices.view(), 50), sporos::bounds::skip);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_report_keeps_within_the_device_and_the_budget, Exec, Devices) {
  for (int const length : {0, 1, 100, 4096, 50257, 1 << 22}) {
    Matrix<Exec, float> const unread(nullptr, 500, length);
    for (int const budget : {0, 5000, 40000, 1 << 30}) {
      auto const report =
          sporos::softmax_launch(Exec(), unread, unread, sporos::scratch_budget(budget));
      BOOST_TEST(report.scratch_bytes <= std::min<sporos::Index>(budget, report.scratch_limit),
                 report);
      BOOST_TEST(report.teams_per_multiprocessor >= 1, report);
      BOOST_TEST(report.teams_per_multiprocessor * report.scratch_bytes <=
                     report.scratch_per_multiprocessor,
                 report);
      BOOST_TEST((report.league_size > 0) == (length > 0), report);
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_team_computes_every_form_of_its_row, Exec, Devices) {
  support::Random random(3);
  Size const length = 77;
  Shape const shape{4, length, 1};
  Table keep = random.integers(shape, 0, 1);
  std::fill_n(keep.data.begin(), length, 0);
  Table const weights = random.integers(shape, 0, 3);
  Table const incoming = logits(random, shape);
  check_team_forms<Exec, float, true>({logits(random, shape), -0.5, keep, weights}, incoming, 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(softmax_largest, *boost::unit_test::label("long"))

// Segments that overlap race for their entries, so this is among the tests that sanitizers skip.
BOOST_AUTO_TEST_CASE_TEMPLATE(unchecked_offsets_in_any_order_write_only_the_result, Exec, Devices) {
  support::Random random(4);
  int const length = 50000;
  auto const buffer = make_view<Exec>("buffer", std::vector<float>(length + 8, 7));
  auto const x = Kokkos::subview(buffer, Kokkos::pair(4, length + 4));
  Array<Exec, int> const offsets(random.integers({2000}, -100, length + 100));
  sporos::softmax(Exec(), x, x, sporos::segments(offsets.view()), sporos::bounds::skip);
  auto const got = contents(buffer);
  BOOST_TEST(std::count(got.begin(), got.begin() + 4, 7) == 4);
  BOOST_TEST(std::count(got.end() - 4, got.end(), 7) == 4);
}

// It takes 9 GB, so CPUs run it on a small array of the same form.
BOOST_AUTO_TEST_CASE(more_than_2_to_the_31_elements_on_a_gpu) {
  std::int64_t const size =
      (std::int64_t{1} << (std::same_as<Device, support::Host> ? 18 : 31)) + 65536;
  Kokkos::View<float*> const buffer(Kokkos::view_alloc(Kokkos::WithoutInitializing, "buffer"),
                                    size);
  Kokkos::RangePolicy<Device, Kokkos::IndexType<std::int64_t>> const all(0, size);
  float const e = std::numbers::e_v<float>;
  for (std::int64_t const length : {std::int64_t{8}, std::int64_t{65536}, size}) {
    Matrix<Device, float> const x(buffer.data(), size / length, length);
    for (int const axis : {0, 1}) {
      Kokkos::parallel_for(all, EveryFourth{buffer.data(), 0, 1});
      sporos::softmax(Device(), x, x, sporos::axis(axis));
      float const count =
          axis == 0 ? static_cast<float>(x.extent(0)) : static_cast<float>(length) * (3 + e) / 4;
      std::int64_t wrong = 0;
      Kokkos::parallel_reduce(
          all, EveryFourth{buffer.data(), 1 / count, (axis == 0 ? 1 : e) / count}, wrong);
      BOOST_TEST(wrong == 0, "length " << length << ", axis " << axis);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace softmax_tests
