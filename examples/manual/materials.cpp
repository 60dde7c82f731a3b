// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/ad.hpp>

namespace manual {
namespace materials {
namespace {

struct Hencky {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 3> const& sigma, double mu, double lambda) const {
    auto const strain = sporos::log(sigma);
    return mu * squared_norm(strain) + lambda / 2 * sum(strain) * sum(strain);
  }
};

struct Cell {
  template <class Corners, class Rest>
  KOKKOS_FUNCTION auto operator()(Corners const& x, Rest const& rest_inverse) const {
    auto const F = from_columns(x[1] - x[0], x[2] - x[0], x[3] - x[0]) * rest_inverse;
    return sporos::of_singular_values(Hencky{}, F, 1.0, 4.0);
  }
};

void hencky() {
  using Point = sporos::Vector<double, 3>;
  sporos::Vector<Point, 4> const x{Point{}, Point{2, 0, 0}, Point{0, 1, 0}, Point{0, 0, 1}};
  auto const [energy, slopes] =
      sporos::autodiff(Cell{}, sporos::active(x), sporos::Matrix<double, 3, 3>::identity());
  expect("Hencky's energy", energy, 3 * std::log(2) * std::log(2));
  expect("its slope", slopes[1][0], 3 * std::log(2));
}

void factors() {
  sporos::Matrix<double, 2, 2> const F{0, 2, 3, 0}, S{2, 1, 1, 2};

  auto const [U, sigma, V] = sporos::svd(F);
  auto const [values, vectors] = sporos::eigh(S);
  expect("the signed singular value", sigma[1], -2);
  expect("the least eigenvalue", values[0], 1);
}

void rule() {
  auto const volume = sporos::custom_rule([](auto const& F) { return det(F); },
                                          [](auto const& F) { return cofactor(F); });
  expect("the rule", sporos::gradient(volume, sporos::Matrix<double, 2, 2>{1, 2, 3, 4})(0, 1), -3);
}

} // namespace
} // namespace materials

void materials_page(Exec const& /*exec*/) {
  materials::hencky();
  materials::factors();
  materials::rule();
}

} // namespace manual
