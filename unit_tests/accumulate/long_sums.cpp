// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// 10^7 equal `float` terms. Summed one after another in `float`, they are off by up to 12%.

#include "accumulate/calls.hpp"

#include <cmath>
#include <vector>

namespace {

using adding::Line;
using support::Device;

constexpr int terms = 10'000'000;
constexpr float term = 0.1F;

/// The terms go to the first `hit` entries in turn.
adding::Updates in_turn(int hit) {
  adding::Updates updates{Line<int>("I", terms), Line<float>("v", terms)};
  sporos::assign(Device{}, updates.indices, sporos::generate({terms}, adding::Position{}) % hit);
  Kokkos::deep_copy(updates.values, term);
  return updates;
}

auto has_sums(int hit, double tolerance) {
  return [=](auto const& table) {
    auto const sums = support::contents(table);
    for (int i = 0; i < hit; ++i)
      BOOST_TEST(std::abs((sums[i] / (double{term} * terms / hit)) - 1) < tolerance);
  };
}

template <class T>
void check_product(double tolerance) {
  using namespace sporos;
  using Grid = Kokkos::View<float**, Device::memory_space>;
  Grid const x("x", terms, 1);
  Grid const w("w", 1, 2);
  Kokkos::View<T**, Device::memory_space> const dw("dw", 1, 2);
  Kokkos::deep_copy(x, term);
  backward(Device{}, matmul(x, lazy(w, dw)), 1);
  has_sums(2, tolerance)([&] {
    Line<double> halves("halves", 2);
    assign(Device{}, halves, lazy(Kokkos::subview(dw, 0, Kokkos::ALL)) / 2);
    return halves;
  }());
}

} // namespace

BOOST_AUTO_TEST_SUITE(long_sums, *boost::unit_test::label("long"))

BOOST_AUTO_TEST_CASE(a_small_table_keeps_its_digits) {
  adding::through_every_call<float>(in_turn(1), 1, has_sums(1, 1e-4));
  adding::through_every_call<float>(in_turn(2), 4096, has_sums(2, 1e-4));
}

BOOST_AUTO_TEST_CASE(a_double_table_of_any_size_is_summed_in_double) {
  adding::through_every_call<double>(in_turn(2), 5000, has_sums(2, 1e-6));
}

BOOST_AUTO_TEST_CASE(a_double_gradient_keeps_its_digits_in_ordered_sums) {
  auto const [indices, values] = in_turn(1);
  Line<float> const one = support::make_view<Device>("x", std::vector{1.0F});
  Line<double> const dx("dx", 1);
  auto const add = [&](auto const& where, auto const&... options) {
    Kokkos::deep_copy(dx, 1e9 + 0.01);
    sporos::autodiff_sum(Device{}, terms, adding::HalfSquare{}, sporos::gathered<1>(one, dx, where),
                         sporos::each(values), options...);
    return support::contents(dx)[0] - (1e9 + 0.01) - (double{term} * terms);
  };
  BOOST_TEST(std::abs(add(indices, sporos::reproducible)) < 1e-6);
  BOOST_TEST(std::abs(add(sporos::make_plan(Device{}, one, indices))) < 1e-6);
}

BOOST_AUTO_TEST_CASE(an_entry_may_be_several_numbers) {
  using Pair = sporos::Vector<float, 2>;
  Line<Pair> const table("table", 4096);
  sporos::scatter_add(Device{}, table, in_turn(2).indices, Pair{term, term});
  has_sums(2, 1e-4)(Line<float>(reinterpret_cast<float*>(table.data()), 2));
}

BOOST_AUTO_TEST_CASE(a_weighted_sample_keeps_its_digits) {
  Kokkos::View<float***, Device::memory_space> const points("points", 1, terms, 1);
  Kokkos::View<float**, Device::memory_space> const weights("weights", 1, terms);
  Kokkos::deep_copy(weights, term);
  Line<float> const out("out", 1);
  sporos::sample(Device{}, out, support::make_view<Device>("image", std::vector{1.0F}), points,
                 sporos::Sampler{}, sporos::weights(weights));
  has_sums(1, 1e-4)(out);
}

BOOST_AUTO_TEST_CASE(the_gradient_of_a_product_keeps_its_digits) {
  check_product<float>(1e-4);
  check_product<double>(1e-7);
}

BOOST_AUTO_TEST_SUITE_END()
