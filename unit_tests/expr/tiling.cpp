// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How small products are laid out in the scratch of GPUs, none of which need be there.

#include <sporos/expr/detail/tiling.hpp>

#include "core/devices.hpp"

#include <boost/test/unit_test.hpp>

namespace {

using sporos::Index;
using sporos::detail::expr::Tiling;
using sporos::detail::expr::tiling_for;

bool has_room(Tiling const& tiling, Tiling::Part const& part, int rows, int columns, int end) {
  return part.row_step >= columns && part.matrix_step >= rows * part.row_step &&
         part.first + (tiling.matrices[0] * part.matrix_step) <= end;
}

bool is_sound(sporos::DeviceLimits const& device, Tiling const& tiling, Index batch, int bytes) {
  constexpr int registers = 96;
  sporos::KernelNeeds const needs{tiling.threads, registers, Index{tiling.elements} * bytes};
  return sporos::occupancy(device, needs).teams_per_multiprocessor > 0 &&
         tiling.threads % device.warp_size == 0 &&
         ((tiling.tiles - 1) * tiling.matrices[0]) + tiling.matrices[1] == batch &&
         has_room(tiling, tiling.a, tiling.rows, tiling.inner, tiling.b.first) &&
         has_room(tiling, tiling.b, tiling.inner, tiling.columns, tiling.product.first) &&
         has_room(tiling, tiling.product, tiling.rows, tiling.columns, tiling.elements);
}

} // namespace

BOOST_AUTO_TEST_SUITE(expr_tiling)

BOOST_AUTO_TEST_CASE(every_tile_fits_every_device) {
  using namespace devices;
  constexpr Index batch = 1001;
  for (auto const& device : {t4, v100, l40s, a100, h100, mi250x}) {
    for (int const bytes : {4, 8}) {
      for (Index side = 1; side <= 36; ++side) {
        for (Index const stride : {Index{1}, side * side}) {
          auto const tiling = tiling_for(device, batch, stride, side, side + 1, side + 2, bytes);
          BOOST_TEST((tiling && is_sound(device, *tiling, batch, bytes)),
                     "side " << side << ", stride " << stride << ", " << bytes << " bytes");
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(interleaved_matrices_go_in_larger_tiles_and_teams) {
  auto const tile = [](Index stride) {
    return tiling_for(devices::h100, 1000, stride, 32, 32, 32, 8).value_or(Tiling{});
  };
  BOOST_TEST(tile(1024).matrices[0] == 1);
  BOOST_TEST(tile(1024).threads == 128);
  BOOST_TEST(tile(1).matrices[0] == 8);
  BOOST_TEST(tile(1).threads == 512);
}

BOOST_AUTO_TEST_SUITE_END()
