// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad.hpp>

// Each energy as a user writes it, and its stress as derived by hand.

namespace perf::ad {

using Point = sporos::Vector<double, 3>;
using Tensor = sporos::Matrix<double, 3, 3>;

template <class T>
using Corners = sporos::Vector<sporos::Vector<T, 3>, 4>;

template <class T>
KOKKOS_INLINE_FUNCTION auto deformation(Corners<T> const& x, Tensor const& rest_inverse) {
  return from_columns(x[1] - x[0], x[2] - x[0], x[3] - x[0]) * rest_inverse;
}

struct NeoHookean {
  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    auto const f = deformation(x, rest_inverse);
    T const log_j = sporos::log(det(f));
    return (dot(f, f) - 3) / 2 - log_j + 2 * log_j * log_j;
  }

  KOKKOS_FUNCTION static double by_hand(Tensor const& f, Tensor& stress) {
    Tensor const minors = cofactor(f);
    double const j = dot(f.row(0), minors.row(0));
    double const log_j = Kokkos::log(j);
    stress = f + minors * ((4 * log_j - 1) / j);
    return (dot(f, f) - 3) / 2 - log_j + 2 * log_j * log_j;
  }
};

/// Stiffer when it is compressed. It branches by `where`, or by `if`.
template <bool WithIf>
struct TwoSided {
  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    using sporos::pow;
    auto const f = deformation(x, rest_inverse);
    T const j = det(f);
    T energy = pow(sporos::sqrt(dot(f, f) / 3) - 1, 2);
    if constexpr (WithIf) {
      if (j < 1) {
        energy += 10 * pow(1 - j, 3);
        energy += dot(f, f) * pow(1 - j, 2);
      } else {
        energy += pow(j - 1, 2);
      }
      return energy;
    } else {
      return energy +
             sporos::where(j < 1, 10 * pow(1 - j, 3) + dot(f, f) * pow(1 - j, 2), pow(j - 1, 2));
    }
  }

  KOKKOS_FUNCTION static double by_hand(Tensor const& f, Tensor& stress) {
    Tensor const minors = cofactor(f);
    double const gap = 1 - dot(f.row(0), minors.row(0));
    double const squares = dot(f, f);
    double const stretch = Kokkos::sqrt(squares / 3);
    double const by_j = gap > 0 ? -30 * gap * gap - 2 * squares * gap : -2 * gap;
    stress =
        f * (2 * (stretch - 1) / (3 * stretch) + (gap > 0 ? 2 * gap * gap : 0)) + minors * by_j;
    return (stretch - 1) * (stretch - 1) + gap * gap * (gap > 0 ? 10 * gap + squares : 1);
  }
};

/// The gradients of the four shape functions.
KOKKOS_INLINE_FUNCTION Corners<double> shape_gradients(Tensor const& rest_inverse) {
  Point const a = rest_inverse.row(0), b = rest_inverse.row(1), c = rest_inverse.row(2);
  return {-(a + b + c), a, b, c};
}

template <class Energy>
KOKKOS_INLINE_FUNCTION double gradient_by_hand(Corners<double> const& x, Tensor const& rest_inverse,
                                               Corners<double>& gradient) {
  Tensor stress;
  double const energy = Energy::by_hand(deformation(x, rest_inverse), stress);
  for (int a = 1; a < 4; ++a) gradient[a] = stress * rest_inverse.row(a - 1);
  gradient[0] = -(gradient[1] + gradient[2] + gradient[3]);
  return energy;
}

/// The derivatives by hand inside `autodiff_sum`, which shows what those of Sporos cost.
template <class Energy>
struct ByRule {
  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    Corners<double> g;
    double const energy = gradient_by_hand<Energy>(sporos::primal(x), rest_inverse, g);
    return sporos::custom_rule([&](auto...) { return energy; },
                               [&](auto...) {
                                 return sporos::Vector{g[0][0], g[0][1], g[0][2], g[1][0],
                                                       g[1][1], g[1][2], g[2][0], g[2][1],
                                                       g[2][2], g[3][0], g[3][1], g[3][2]};
                               })(x[0][0], x[0][1], x[0][2], x[1][0], x[1][1], x[1][2], x[2][0],
                                  x[2][1], x[2][2], x[3][0], x[3][1], x[3][2]);
  }
};

/// The neo-Hookean Hessian of a cell, by hand.
class Stiffness {
public:
  KOKKOS_FUNCTION Stiffness(Corners<double> const& x, Tensor const& rest_inverse)
      : rest_(shape_gradients(rest_inverse)) {
    Tensor const f = deformation(x, rest_inverse);
    double const j = det(f);
    pressure_ = 4 * Kokkos::log(j) - 1;
    Tensor const pull = cofactor(f) * (1 / j);
    for (int a = 0; a < 4; ++a) now_[a] = pull * rest_[a];
  }

  /// Column `c` of the block of corners `a` and `b`. Selecting keeps the arrays in registers.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point column(int a, int b, int c) const {
    auto const at = [](auto const& entries, int i) {
      auto found = entries[0];
      for (int k = 1; k < entries.size(); ++k) found = sporos::where(k == i, entries[k], found);
      return found;
    };
    Point const other = at(now_, b);
    Point const unit{c == 0 ? 1.0 : 0.0, c == 1 ? 1.0 : 0.0, c == 2 ? 1.0 : 0.0};
    return unit * dot(rest_[a], at(rest_, b)) + now_[a] * (4 * at(other, c)) -
           other * (pressure_ * at(now_[a], c));
  }

private:
  Corners<double> rest_;
  Corners<double> now_{};
  double pressure_;
};

} // namespace perf::ad
