// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The arithmetic of warps of 32 and 64 lanes, against loops over the lanes on the host.

#include <sporos/accumulate/detail/runs.hpp>
#include <sporos/core/backend/tile_product.hpp>

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

namespace warp = sporos::detail::warp;

namespace {

bool has_lane(warp::Mask mask, int lane) {
  return ((mask >> lane) & 1U) != 0;
}

int reach_by_steps(warp::Mask followers, int lane, int stride, int warp_size) {
  int next = lane + stride;
  while (next < warp_size && has_lane(followers, next)) next += stride;
  return std::min(next, warp_size) - lane;
}

int left_factor(int row, int k) {
  return (10 * row) + k + 1;
}

int right_factor(int k, int column) {
  return (k * k) - (7 * column);
}

/// Each entry of the product is held by one lane, which finds it from what the others bring.
template <int Lanes>
void check_tile() {
  using Layout = warp::TileLayout<Lanes>;
  std::set<std::pair<int, int>> entries;
  for (int lane = 0; lane < Lanes; ++lane) {
    Layout const own{lane};
    for (int i = 0; i < Layout::held; ++i) {
      int found = 0;
      int expected = 0;
      for (int k = 0; k < Layout::depth; ++k) {
        Layout const left{own.row_source(k)};
        Layout const right{own.column_source(i, k)};
        BOOST_TEST_REQUIRE(std::max(left.lane, right.lane) < Lanes);
        found +=
            left_factor(left.row(), left.layer()) * right_factor(right.layer(), right.column());
        expected += left_factor(own.row(), k) * right_factor(k, own.column_of_sum(i));
      }
      BOOST_TEST(found == expected);
      BOOST_TEST(std::max(own.row(), own.column_of_sum(i)) < 8);
      entries.emplace(own.row(), own.column_of_sum(i));
    }
  }
  BOOST_TEST(entries.size() == 64);
  BOOST_TEST(Lanes * Layout::held == 64);
}

} // namespace

BOOST_AUTO_TEST_SUITE(lanes)

BOOST_AUTO_TEST_CASE(a_group_of_neighbours_has_its_own_bits_alone) {
  for (int count = 1; count <= warp::mask_bits; count *= 2) {
    for (int first = 0; first < warp::mask_bits; first += count) {
      for (int lane = 0; lane < warp::mask_bits; ++lane) {
        BOOST_TEST_REQUIRE(has_lane(warp::neighbours(first, count), lane) ==
                           (lane >= first && lane < first + count));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_run_ends_at_the_first_lane_that_does_not_follow) {
  std::mt19937_64 random(64);
  for (int size = 32; size <= warp::mask_bits; size *= 2) {
    for (int stride = 1; stride <= size; ++stride) {
      // From half of the lanes following to nearly all.
      warp::Mask followers = 0;
      for (int round = 0; round < 8; ++round) {
        followers |= random() & warp::neighbours(0, size);
        warp::Mask const multiples = sporos::detail::multiples_of(stride, size);
        for (int lane = 0; lane < size; ++lane) {
          BOOST_TEST_REQUIRE(sporos::detail::reach_of_run(followers, multiples, lane, size) ==
                             reach_by_steps(followers, lane, stride, size));
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_lanes_of_a_tile_make_the_whole_product) {
  check_tile<32>();
  check_tile<64>();
}

BOOST_AUTO_TEST_SUITE_END()
