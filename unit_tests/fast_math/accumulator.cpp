// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/indexing.hpp>

#include "support/array.hpp"

#include <boost/test/unit_test.hpp>

#include <bit>
#include <cstdint>
#include <vector>

namespace {

using support::Device;
using Bits = std::vector<std::uint32_t>;

/// Adds each number to a target of its own. The host handles only their bits.
Bits accumulated_with_bound(Bits const& bits) {
  Device const exec;
  auto const words = support::make_view<Device>("words", bits);
  Kokkos::View<float const*> const terms(reinterpret_cast<float const*>(words.data()), bits.size());
  Kokkos::View<float*> const sums("sums", bits.size());
  sporos::Accumulator const accumulator(exec, sums, sporos::reproducible, sporos::bound(4));
  Kokkos::parallel_for(
      "add", Kokkos::RangePolicy<Device>(exec, 0, bits.size()),
      KOKKOS_LAMBDA(int k) { accumulator.access()(k) += terms(k); });
  accumulator.contribute(exec);
  return support::contents(
      Kokkos::View<std::uint32_t*>(reinterpret_cast<std::uint32_t*>(sums.data()), bits.size()));
}

} // namespace

BOOST_AUTO_TEST_SUITE(fast_math_accumulator)

BOOST_AUTO_TEST_CASE(a_nan_or_a_term_over_the_bound_makes_its_target_nan) {
  constexpr std::uint32_t nan = 0x7FC00000;
  constexpr std::uint32_t negative_nan = 0xFFC00000;
  constexpr std::uint32_t infinity = 0x7F800000;
  auto const bound = std::bit_cast<std::uint32_t>(-4.0F);
  BOOST_TEST(accumulated_with_bound({nan, negative_nan, infinity, bound, bound + 1}) ==
             (Bits{nan, nan, nan, bound, nan}));
}

BOOST_AUTO_TEST_SUITE_END()
