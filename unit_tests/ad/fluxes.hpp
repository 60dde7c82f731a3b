// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/support.hpp"

#include <numeric>

namespace ad_test {

template <class T>
using Ends = sporos::Vector<sporos::Vector<T, 2>, 2>;

/// Shallow water, with a dissipation that has a kink where both ends are alike.
struct Flux {
  template <class T>
  KOKKOS_FUNCTION Ends<T> operator()(Ends<T> const& u, double width) const {
    auto const carried = [](auto const& v) {
      return sporos::Vector<T, 2>{v[1], (v[1] * v[1] / v[0]) + (v[0] * v[0] / 2)};
    };
    T const speed = sporos::max(sporos::sqrt(u[0][0]), sporos::sqrt(u[1][0]));
    auto const flux = (carried(u[0]) + carried(u[1]) - ((u[1] - u[0]) * speed)) * width;
    return {flux, flux * -0.5};
  }
};

/// Random faces between cells, of which some have one cell at both ends.
struct Faces {
  int cells;
  int count;
  std::vector<int> ends;
  Numbers u;
  Numbers widths;

  Faces(int cells, int count, unsigned seed)
      : cells(cells), count(count), u(random_numbers(std::size_t{2} * cells, seed, 1, 1.04)),
        widths(random_numbers(count, seed + 1)) {
    for (double const x : random_numbers(std::size_t{2} * count, seed + 2, 0, cells))
      ends.push_back(static_cast<int>(x));
    for (std::size_t i = 0; i < u.size(); ++i) u[i] += 0.05 * static_cast<double>(i);
  }

  /// By a plain loop.
  [[nodiscard]] Numbers residual(Numbers const& at) const {
    Numbers r(at.size());
    for (std::size_t k = 0; k < widths.size(); ++k) {
      std::size_t const a = std::size_t{2} * ends[2 * k], b = std::size_t{2} * ends[(2 * k) + 1];
      auto const flux = Flux{}(Ends<double>{{{at[a], at[a + 1]}, {at[b], at[b + 1]}}}, widths[k]);
      for (int c = 0; c < 2; ++c) {
        r[a + c] += flux[0][c];
        r[b + c] += flux[1][c];
      }
    }
    return r;
  }

  [[nodiscard]] auto array(std::string const& label, Numbers const& numbers = {}) const {
    return view_of<double**, Kokkos::LayoutLeft>(label, numbers, cells, 2);
  }

  [[nodiscard]] auto indices() const { return view_of<int**>("faces", ends, count, 2); }
  [[nodiscard]] auto each_width() const {
    return sporos::each(view_of<double*>("widths", widths, count));
  }
};

/// By differences, in row-major order.
inline Numbers jacobian_of(std::function<Numbers(Numbers const&)> const& f, Numbers const& x) {
  Numbers matrix(f(x).size() * x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    Numbers const column = slope([&](double step) {
      Numbers moved = x;
      moved[j] += step;
      return f(moved);
    });
    for (std::size_t i = 0; i < column.size(); ++i) matrix[(i * x.size()) + j] = column[i];
  }
  return matrix;
}

inline Numbers jacobian_of(Faces const& faces) {
  return jacobian_of([&](Numbers const& u) { return faces.residual(u); }, faces.u);
}

inline Numbers times(Numbers const& matrix, Numbers const& v) {
  Numbers product(matrix.size() / v.size());
  for (std::size_t i = 0; i < matrix.size(); ++i)
    product[i / v.size()] += matrix[i] * v[i % v.size()];
  return product;
}

inline Numbers transposed_times(Numbers const& matrix, Numbers const& w) {
  Numbers product(matrix.size() / w.size());
  for (std::size_t i = 0; i < matrix.size(); ++i)
    product[i % product.size()] += matrix[i] * w[i / product.size()];
  return product;
}

inline Numbers joined(Numbers a, Numbers const& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

} // namespace ad_test
