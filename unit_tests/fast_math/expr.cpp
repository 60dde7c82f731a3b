// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// NaN and infinity in expressions, whose kernels are compiled in the user's file.

#include "expr/views.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <cstring>
#include <vector>

namespace expr_tests {

using sporos::lazy;

struct MaximaInKernel {
  Line out;
  Grid terms;

  KOKKOS_FUNCTION void operator()(int /*only*/) const {
    sporos::reduce(out, terms, sporos::op::max);
  }
};

namespace {

// This file may not name these numbers, so they go in and out of arrays as bits.
using Bits = std::vector<std::uint64_t>;
constexpr std::uint64_t no_number = 0x7ff8ULL << 48U;
constexpr std::uint64_t highest = 0x7ff0ULL << 48U;
constexpr std::uint64_t lowest = 0xfff0ULL << 48U;
constexpr std::uint64_t one = 0x3ff0ULL << 48U;
constexpr std::uint64_t three = 0x4008ULL << 48U;

template <class View, class... Extents>
View from_bits(Bits const& bits, Extents... extents) {
  Values values(bits.size());
  std::memcpy(values.data(), bits.data(), bits.size() * sizeof(double));
  return with_values<View>("values", values, extents...);
}

/// Every NaN becomes `no_number`.
template <class View>
Bits bits_of(View const& view) {
  Bits bits(view.size());
  support::copy_bytes<Kokkos::HostSpace, Device::memory_space>(bits.data(), view.data(),
                                                               bits.size() * sizeof(double));
  for (std::uint64_t& word : bits) word = word << 1U > highest << 1U ? no_number : word;
  return bits;
}

} // namespace

BOOST_AUTO_TEST_SUITE(fast_math_expr)

BOOST_AUTO_TEST_CASE(a_nan_wins_in_reductions) {
  Device const exec;
  // Each row has one value throughout, but for another in the middle.
  Bits const usual{one, lowest, highest, one, highest};
  Bits const middle{no_number, lowest, highest, three, no_number};
  for (int const length : {3, 40, 40'000}) {
    Bits bits;
    for (int row = 0; row < 5; ++row) {
      for (int k = 0; k < length; ++k) bits.push_back(k == length / 2 ? middle[row] : usual[row]);
    }
    auto const terms = from_bits<Grid>(bits, 5, length);
    Line const out("out", 5);
    sporos::reduce(exec, out, terms, sporos::op::min);
    BOOST_TEST(bits_of(out) == (Bits{no_number, lowest, highest, one, no_number}));
    sporos::reduce(exec, out, terms, sporos::op::max);
    BOOST_TEST(bits_of(out) == middle);
    Line const other("other", 5);
    Kokkos::parallel_for(Kokkos::RangePolicy<Device>(0, 1), MaximaInKernel{other, terms});
    BOOST_TEST(bits_of(other) == middle);
  }
}

BOOST_AUTO_TEST_CASE(no_terms_give_an_infinity) {
  Device const exec;
  auto const terms = from_bits<Line>({one, no_number, three}, 3);
  auto const runs = sporos::segments(whole("offsets", {0, 0, 3}));
  Line const out("out", 2);
  sporos::reduce(exec, out, terms, sporos::op::min, runs);
  BOOST_TEST(bits_of(out) == (Bits{highest, no_number}));
  sporos::reduce(exec, out, terms, sporos::op::mean, runs);
  BOOST_TEST(bits_of(out) == (Bits{no_number, no_number}));
  Kokkos::parallel_for(Kokkos::RangePolicy<Device>(0, 1), MaximaInKernel{out, Grid("none", 2, 0)});
  BOOST_TEST(bits_of(out) == (Bits{lowest, lowest}));
}

BOOST_AUTO_TEST_CASE(a_nan_wins_entry_by_entry) {
  Device const exec;
  auto const a = lazy(from_bits<Line>({no_number, one, lowest}, 3));
  auto const b = lazy(from_bits<Line>({one, no_number, three}, 3));
  Line const out("out", 3);
  sporos::assign(exec, out, sporos::max(a, b));
  BOOST_TEST(bits_of(out) == (Bits{no_number, no_number, three}));
  sporos::assign(exec, out, sporos::min(a, b));
  BOOST_TEST(bits_of(out) == (Bits{no_number, no_number, lowest}));
  sporos::assign(exec, out, where(a <= b, b, 1));
  BOOST_TEST(bits_of(out) == (Bits{one, one, three}));
}

BOOST_AUTO_TEST_CASE(a_nan_gradient_is_not_taken_for_zero) {
  Grid const dx("dx", 2, 1);
  sporos::backward(Device(), sum(lazy(Grid("x", 2, 1), dx), sporos::axis(1)),
                   from_bits<Line>({no_number, three}, 2));
  BOOST_TEST(bits_of(dx) == (Bits{no_number, three}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace expr_tests
