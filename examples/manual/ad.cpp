// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "manual.hpp"

#include <sporos/ad.hpp>

/// Its scalar is not the first parameter, and its member is private.
template <int N, class T>
class Frame {
public:
  KOKKOS_FUNCTION explicit Frame(sporos::Matrix<T, N, N> const& basis) : basis_(basis) {}
  KOKKOS_FUNCTION sporos::Matrix<T, N, N> const& basis() const { return basis_; }

private:
  sporos::Matrix<T, N, N> basis_;
};

template <int N, class T>
struct sporos::Structure<Frame<N, T>> {
  template <class F>
  KOKKOS_FUNCTION static auto map(Frame<N, T> const& x, F f) {
    return Frame(f(x.basis()));
  }
};

namespace manual {
namespace derivatives {
namespace {

struct Kinetic {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& mass, sporos::Vector<T, 3> const& v) const {
    return mass * dot(v, v) / 2;
  }
};

template <class T, class Tag>
struct Basis {
  sporos::Matrix<T, 3, 3> const m;
};

struct Volume {
  template <class T, class Tag>
  KOKKOS_FUNCTION T operator()(Basis<T, Tag> const& basis, T const& factor, double offset) const {
    return factor * det(basis.m) + offset;
  }
  template <class T>
  KOKKOS_FUNCTION T operator()(Frame<2, T> const& frame) const {
    return det(frame.basis());
  }
};

/// The sum of the cubes of the positive entries.
struct Cubes {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 3> const& x) const {
    T total = 0;
    for (int i = 0; i < 3; ++i) total += sporos::where(x[i] > 0, x[i] * x[i] * x[i], 0.0);
    return total;
  }
};

struct Square {
  KOKKOS_FUNCTION double operator()(double x) const { return x * x; }
};

struct Slope {
  KOKKOS_FUNCTION double operator()(double x) const { return 2 * x; }
};

struct WithRules {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x) const {
    return sporos::custom_rule(Square{}, Slope{})(x) * sporos::exp(sporos::stop_gradient(x) - 3);
  }
};

void small_arrays() {
  sporos::Vector<double, 3> x{1, 2, 3};
  sporos::Matrix<double, 3, 3> m{1, 0, 0, 0, 1, 0, 0, 0, 1};
  sporos::Labelled<double, "mass", "speed"> p{4, 3};
  auto y = inverse(m + outer(x, x)) * x;
  double mass = sporos::get<"mass">(p / norm(p));
  expect("inverse", y[2], 0.2);
  expect("Labelled", mass + p[0], 4.8);
  expect("products", sum(hadamard(x, x)) + norm(cross(x, 2 * x - x)) + m(1, 1), 15);
}

void calls() {
  sporos::Vector<double, 3> const v{1, 0, 0};

  auto [energy, by_mass, momentum] =
      sporos::autodiff(Kinetic{}, sporos::active(2.0), sporos::active(v));
  expect("autodiff", energy == 1 && by_mass == 0.5 && momentum == 2 * v);

  Cubes const g;
  sporos::Vector<double, 3> const x{2, -1, 1};
  auto [value, dx] = sporos::autodiff(g, sporos::active(x));
  expect("where", value == 9 && dx == sporos::Vector<double, 3>{12, 0, 3});
  expect("gradient", sporos::gradient(g, x) == dx);
  expect("a short tape", sporos::gradient(g, x, sporos::tape<2>) == dx);
  expect("jacobian", sporos::jacobian(g, x)(0, 2), 3);
  expect("jvp", sporos::jvp(g, x, v), 12);
  expect("hessian", sporos::hessian(g, x)(2, 2), 6);
  expect("hvp", sporos::hvp(g, x, v)[0], 12);
  expect("custom_rule", sporos::gradient(WithRules{}, 3.0), 6);
}

void own_types() {
  Basis<double, void> const m{{2, 0, 0, 0, 3, 0, 0, 0, 4}};
  Basis<double, void> dm{};
  auto [value, dy] =
      sporos::autodiff(Volume{}, sporos::duplicated(m, dm), sporos::active(2.0), 1.0);
  expect("an aggregate", value == 49 && dy == 24 && dm.m(0, 0) == 24);
  expect("Structure", sporos::gradient(Volume{}, Frame<2, double>({1, 2, 3, 4})).basis()(0, 1), -3);
}

} // namespace
} // namespace derivatives

void ad_page(Exec const& /*exec*/) {
  using namespace derivatives;
  for (auto* const section : {small_arrays, calls, own_types}) section();
}

} // namespace manual
