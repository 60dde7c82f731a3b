// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "sparse/positive_part.hpp"

#include <sporos/small/matrix.hpp>

#include <cmath>

// A term that does not change when all its corners move together has a null vector for each leaf of
// a node. The reflection that takes (1, ..., 1) to the last corner is orthogonal, and clears that
// corner's rows. So a tetrahedron's eigenvalues are those of 9 rows, and not of 12.

namespace sporos::detail::sparse {

struct CornerShape {
  int count;
  int block;
  double root; ///< 1 / sqrt(count)
  double
      shear; ///< but for translations, the reflection takes this much of the last from each other

  static CornerShape of(int count, int block) {
    double const root = 1 / std::sqrt(count);
    return {count, block, root, root / (1 + root)};
  }

  /// The rows of all but the last.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int rest() const { return (count - 1) * block; }
};

/// It goes by tiles of `Side` rows, which divides the block, so that loads overlap and share the
/// work on their addresses. A lane takes whole rows of tiles.
template <int Side, int Width, int Stride>
struct Translations {
  using Tile = Matrix<double, Side, Side>;

  CornerShape corners;
  warp::Lanes<Width> lanes;
  Interleaved<Stride> h;

  /// Whether no translation changes the gradient by more than `tolerance`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool are_free(double tolerance) const {
    int moves = 0;
    for_own_tiles(0, corners.rest() + corners.block, [&](int row, int leaf) {
      Tile const sum = sum_over_corners(row, leaf, corners.count);
      SPOROS_UNROLL_SMALL
      for (int k = 0; k < Side * Side; ++k)
        moves |= Kokkos::abs(sum.entries[k]) <= tolerance ? 0 : 1;
    });
    return lanes.largest(moves) == 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void remove() const { add_last_corner(-corners.shear); }

  /// Undoes `remove`, from the leading rows alone.
  KOKKOS_FORCEINLINE_FUNCTION void restore() const {
    int const last = corners.rest();
    SPOROS_NO_UNROLL
    for (int first = 0; first <= last; first += last) { // the border, and from that its corner
      for_own_tiles(first, first + (first == 0 ? last : corners.block), [&](int row, int leaf) {
        if (row <= last + leaf)
          put(last + leaf, row,
              transpose(sum_over_corners(row, leaf, corners.count - 1)) * -corners.root);
      });
    }
    for_own_tiles(0, last, [&](int row, int leaf) {
      Tile const corner = tile(last + leaf, last + (row % corners.block));
      put(last + leaf, row, below(last + leaf, row) + (corner * corners.shear));
    });
    add_last_corner(corners.shear);
  }

private:
  /// Calls `f(row, leaf)` for the tiles of the rows from `begin` to `end`, and those of a block.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_own_tiles(int begin, int end, F const& f) const {
    SPOROS_NO_UNROLL
    for (int row = begin + (Side * lanes.lane()); row < end; row += Side * Width) {
      SPOROS_NO_UNROLL
      for (int leaf = 0; leaf < corners.block; leaf += Side) f(row, leaf);
    }
    lanes.barrier();
  }

  /// A tile on or below the diagonal, with zeros for what lies above it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Tile below(int row, int column) const {
    return tabulate_matrix<Side, Side>([&](int i, int j) {
      return j <= i || column < row ? h.from(triangle_size(row + i) + column)[j] : 0;
    });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Tile tile(int row, int column) const {
    Tile const stored = below(row < column ? column : row, row < column ? row : column);
    return tabulate_matrix<Side, Side>(
        [&](int i, int j) { return row + i < column + j ? stored(j, i) : stored(i, j); });
  }

  /// For a tile on or below the diagonal.
  KOKKOS_FORCEINLINE_FUNCTION void put(int row, int column, Tile const& values) const {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < Side * Side; ++k) {
      if (k % Side <= k / Side || column < row)
        h.from(triangle_size(row + (k / Side)) + column)[k % Side] = values.entries[k];
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Tile sum_over_corners(int row, int leaf,
                                                                  int count) const {
    Tile sum{};
    SPOROS_NO_UNROLL
    for (int corner = 0; corner < count; ++corner)
      sum += tile(row, (corner * corners.block) + leaf);
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_last_corner(double factor) const {
    int const last = corners.rest();
    for_own_tiles(0, last, [&](int row, int leaf) {
      int const own = last + (row % corners.block);
      Tile const common =
          transpose(below(last + leaf, row)) - (tile(own, last + leaf) * corners.shear);
      SPOROS_NO_UNROLL
      for (int column = leaf; column <= row; column += corners.block)
        put(row, column, below(row, column) + ((common + below(own, column)) * factor));
    });
  }
};

/// Calls `use(translations)` with the largest tiles that suit.
template <int Width, int Stride, class Use>
KOKKOS_FORCEINLINE_FUNCTION void with_translations(CornerShape const& corners,
                                                   warp::Lanes<Width> lanes, Interleaved<Stride> h,
                                                   Use const& use) {
  if (corners.block % 3 == 0) {
    use(Translations<3, Width, Stride>{corners, lanes, h});
  } else if (corners.block % 2 == 0) {
    use(Translations<2, Width, Stride>{corners, lanes, h});
  } else {
    use(Translations<1, Width, Stride>{corners, lanes, h});
  }
}

} // namespace sporos::detail::sparse
