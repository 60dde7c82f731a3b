// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Every call that adds gives what a serial loop does, on any indices and with any strategy.

#include "accumulate/calls.hpp"

#include <algorithm>
#include <random>
#include <vector>

namespace {

using support::Device;

enum class Hits : std::uint8_t { uniform, skewed, sorted };

/// The values are small whole numbers, so that every order of adding gives the same.
template <class... Options>
void check(int terms, int entries, Hits hits, Options const&... options) {
  std::mt19937 random(terms + entries);
  std::vector<int> indices(terms);
  std::vector<float> values(terms);
  for (int& index : indices) {
    index = static_cast<int>(random() % entries);
    if (hits == Hits::skewed && random() % 4 > 0) index %= 3;
  }
  if (hits == Hits::sorted) std::ranges::sort(indices);
  std::vector<float> expected(entries);
  for (int k = 0; k < terms; ++k)
    expected[indices[k]] += values[k] = static_cast<float>(random() % 7) - 3;

  BOOST_TEST_CONTEXT(terms << " terms into " << entries << ", pattern " << static_cast<int>(hits)) {
    adding::through_every_call<float>(
        {support::make_view<Device>("I", indices), support::make_view<Device>("v", values)},
        entries, [&](auto const& table) { BOOST_TEST(support::contents(table) == expected); },
        options...);
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(every_call)

BOOST_AUTO_TEST_CASE(adds_by_default) {
  for (int const entries : {1, 257, 4096, 5003}) {
    for (Hits const hits : {Hits::uniform, Hits::skewed, Hits::sorted})
      check(20'011, entries, hits);
  }
  check(0, 5, Hits::uniform);
  check(33, 5, Hits::uniform);
}

BOOST_AUTO_TEST_CASE(takes_a_strategy) {
  for (int const entries : {7, 5003}) {
    check(20'011, entries, Hits::skewed, sporos::strategy::atomic);
    check(20'011, entries, Hits::skewed, sporos::strategy::duplicated);
  }
}

BOOST_AUTO_TEST_SUITE_END()
