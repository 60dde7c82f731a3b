// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/checks.hpp"
#include "ad/elements.hpp"

#include <algorithm>
#include <concepts>
#include <vector>

// A cube of elements, and the kernels that a user would write for it by hand.

namespace perf::ad {

template <class Element>
struct ElementMesh {
  static constexpr bool has_hexahedra = std::same_as<Element, Hexahedron>;

  int side; ///< in cubes, each of which is one hexahedron or six tetrahedra
  int count;
  int line; ///< the nodes along an edge
  Array<double* [3]> rest, x, dx, expected, direction;
  Array<int * [Element::nodes]> cells;
  Array<Frames<Element>*> frames;
  Array<double> energy;

  explicit ElementMesh(int side)
      : side(side), count((has_hexahedra ? 1 : 6) * side * side * side),
        line(((has_hexahedra ? 1 : 2) * side) + 1), rest(lattice(line, 2)), x(lattice(line, 2)),
        dx("dX", x.extent(0)), expected("expected", x.extent(0)), direction("V", x.extent(0)),
        cells("cells", count), frames("frames", count), energy("energy") {
    add_noise(flat(x), Stream::indices, 0.1);
    add_noise(flat(direction), Stream::old_values, 1);
    Kokkos::parallel_for("perf::cells", Range(0, count), *this);
  }

  KOKKOS_FUNCTION void operator()(int cell) const {
    int const strides[] = {line * line, line, 1};
    int const cube = has_hexahedra ? cell : cell / 6;
    int const origin =
        (cube / side / side * strides[0]) + (cube / side % side * strides[1]) + (cube % side);
    int const first = cell % 6 / 2;
    int const second = (first + 1 + (cell % 2)) % 3;
    int const path[] = {0, strides[first], strides[first] + strides[second],
                        strides[0] + strides[1] + strides[2]};
    for (int a = 0; a < Element::nodes; ++a) {
      if constexpr (has_hexahedra) {
        cells(cell, a) = origin + (a % 2 * strides[0]) + (a / 2 % 2 * strides[1]) + (a / 4);
      } else {
        cells(cell, a) = (2 * origin) + path[Element::end_of(a, 0)] + path[Element::end_of(a, 1)];
      }
    }
    for (int point = 0; point < Element::points; ++point)
      frames(cell)[point] = frame_at<Element>(nodes(rest, cell), point);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Nodes<Element, double>
  nodes(Array<double* [3]> const& of, int cell) const {
    Nodes<Element, double> found;
    for (int a = 0; a < Element::nodes; ++a) {
      for (int c = 0; c < 3; ++c) found[a][c] = of(cells(cell, a), c);
    }
    return found;
  }

  [[nodiscard]] double bytes(bool reads_frames) const {
    return (4.0 * static_cast<double>(cells.size())) + (3.0 * 8 * static_cast<double>(x.size())) +
           (reads_frames ? 1.0 * sizeof(Frames<Element>) * count
                         : 8.0 * static_cast<double>(x.size()));
  }
};

/// `Rubber` by hand. Its stress is `f + pressure * pull`, where `pull` is the inverse of the
/// transpose of `f`, and `bulk` is the slope of the pressure by the logarithm of the volume.
template <bool WithIf>
struct Response {
  Tensor pull;
  double energy, pressure, bulk;

  KOKKOS_FORCEINLINE_FUNCTION explicit Response(Tensor const& f) : pull(cofactor(f)) {
    double const j = dot(f.row(0), pull.row(0));
    double const log_j = Kokkos::log(j);
    pull *= 1 / j;
    energy = (dot(f, f) - 3) / 2 - log_j + 2 * log_j * log_j;
    pressure = 4 * log_j - 1;
    bulk = 4;
    if (WithIf && j < 1) {
      energy += 10 * (1 - j) * (1 - j) * (1 - j);
      pressure -= 30 * j * (1 - j) * (1 - j);
      bulk += 30 * j * (1 - j) * (3 * j - 1);
    }
  }
};

/// The gradient or, if `Moves`, its derivative along the mesh's direction.
template <class Element, bool WithIf, bool ReadsFrames, bool Moves>
struct ElementsByHand {
  static constexpr bool reads_frames = ReadsFrames;

  ElementMesh<Element> mesh;
  Array<double* [3]> result;

  void run() const {
    Kokkos::parallel_reduce("perf::by_hand",
                            Kokkos::Experimental::require(
                                Kokkos::RangePolicy<Exec, Kokkos::LaunchBounds<128>>(0, mesh.count),
                                Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                            *this, mesh.energy);
  }

  KOKKOS_FUNCTION void operator()(int cell, double& energy) const {
    auto const x = mesh.nodes(mesh.x, cell);
    auto const other = mesh.nodes(Moves ? mesh.direction : mesh.rest, cell);
    Nodes<Element, double> sum{};
    for (int point = 0; point < Element::points; ++point) {
      Frame const frame = ReadsFrames ? mesh.frames(cell)[point] : frame_at<Element>(other, point);
      Tensor const f = gradient_at<Element>(x, point) * frame.inverse;
      Response<WithIf> const r(f);
      energy += frame.volume * r.energy;
      Tensor stress = f + r.pull * r.pressure;
      if constexpr (Moves) {
        Tensor const rate = gradient_at<Element>(other, point) * frame.inverse;
        stress = rate + r.pull * (r.bulk * dot(r.pull, rate)) -
                 r.pull * transpose(rate) * r.pull * r.pressure;
      }
      Tensor const flux = stress * transpose(frame.inverse) * frame.volume;
      for (int a = 0; a < Element::nodes; ++a) sum[a] += flux * Element::shape_gradient(a, point);
    }
    for (int a = 0; a < Element::nodes; ++a) {
      for (int c = 0; c < 3; ++c) Kokkos::atomic_add(&result(mesh.cells(cell, a), c), sum[a][c]);
    }
  }
};

/// The pattern of a cube of hexahedra, in which a node meets those of the 27 that exist around it.
struct GridMatrix {
  struct {
    Array<int*> row_map, entries;
  } graph;
  Array<double*> values;

  explicit GridMatrix(int line) {
    std::vector<int> ends{0};
    std::vector<int> columns;
    for (int row = 0; row < 3 * line * line * line; ++row) {
      for (int step = 0; step < 81; ++step) {
        int const to[] = {(row / 3 / line / line) + (step / 27) - 1,
                          (row / 3 / line % line) + (step / 9 % 3) - 1,
                          (row / 3 % line) + (step / 3 % 3) - 1};
        if (std::ranges::min(to) >= 0 && std::ranges::max(to) < line)
          columns.push_back((3 * ((((to[0] * line) + to[1]) * line) + to[2])) + (step % 3));
      }
      ends.push_back(static_cast<int>(columns.size()));
    }
    using OnHost = Kokkos::View<int*, Kokkos::LayoutRight, Kokkos::HostSpace>;
    graph = {Array<int*>("row_map", ends.size()), Array<int*>("entries", columns.size())};
    Kokkos::deep_copy(graph.row_map, OnHost(ends.data(), ends.size()));
    Kokkos::deep_copy(graph.entries, OnHost(columns.data(), columns.size()));
    values = Array<double*>("values", columns.size());
  }

  // NOLINTBEGIN(readability-identifier-naming): as in Kokkos Kernels
  [[nodiscard]] int numRows() const { return graph.row_map.extent_int(0) - 1; }
  [[nodiscard]] int numCols() const { return numRows(); }
  // NOLINTEND(readability-identifier-naming)
};

/// A thread takes the three rows of one node of an element, and searches once for each block.
template <bool WithIf>
struct StiffnessByHand {
  ElementMesh<Hexahedron> mesh;
  GridMatrix matrix;

  void run() const {
    Kokkos::parallel_for(
        "perf::by_hand",
        Kokkos::Experimental::require(Range(0, 8 * mesh.count),
                                      Kokkos::Experimental::WorkItemProperty::HintLightWeight),
        *this);
  }

  KOKKOS_FUNCTION void operator()(int work) const {
    int const cell = work / 8;
    auto const x = mesh.nodes(mesh.x, cell);
    Tensor blocks[8] = {};
    for (int point = 0; point < 8; ++point) {
      Frame const frame = mesh.frames(cell)[point];
      Response<WithIf> const r(gradient_at<Hexahedron>(x, point) * frame.inverse);
      Point const own = Hexahedron::shape_gradient(work % 8, point) * frame.inverse * frame.volume;
      Point const pulled = r.pull * own;
      for (int b = 0; b < 8; ++b) {
        Point const other = Hexahedron::shape_gradient(b, point) * frame.inverse;
        Point const now = r.pull * other;
        blocks[b] += outer(pulled * r.bulk, now) - outer(now, pulled * r.pressure);
        for (int c = 0; c < 3; ++c) blocks[b](c, c) += dot(own, other);
      }
    }
    int const begin = matrix.graph.row_map(3 * mesh.cells(cell, work % 8));
    int const length = matrix.graph.row_map((3 * mesh.cells(cell, work % 8)) + 1) - begin;
    for (int b = 0; b < 8; ++b) {
      int at = begin;
      for (int rest = length / 3; rest > 1; rest -= rest / 2) {
        int const middle = at + (3 * (rest / 2));
        at = matrix.graph.entries(middle) <= 3 * mesh.cells(cell, b) ? middle : at;
      }
      for (int k = 0; k < 9; ++k)
        Kokkos::atomic_add(&matrix.values(at + (k / 3 * length) + (k % 3)), blocks[b].entries[k]);
    }
  }
};

} // namespace perf::ad
