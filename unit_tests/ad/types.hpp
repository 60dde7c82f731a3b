// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad.hpp>

// Types and functions such as users write.

namespace ad_test {

using sporos::Matrix;
using sporos::Vector;

struct Covariant {};

template <class T, class Tag>
struct Basis {
  Matrix<T, 3, 3> const m;
};

/// It has a constructor and a private member, and its scalar is not its first parameter.
template <int N, class T>
class Frame {
public:
  KOKKOS_FUNCTION explicit Frame(Matrix<T, N, N> const& basis) : basis_(basis) {}
  [[nodiscard]] KOKKOS_FUNCTION Matrix<T, N, N> const& basis() const { return basis_; }

private:
  Matrix<T, N, N> const basis_;
};

/// Two members in the parentheses of a constructor are converted in the compiler's own order.
template <class T>
class Spring {
public:
  KOKKOS_FUNCTION Spring(T const& stiffness, T const& rest) : stiffness(stiffness), rest(rest) {}
  T stiffness;
  T rest;
};

template <class T>
struct Particle {
  Vector<T, 2> position;
  T moments[2];
  int kind;
  double charge;
};

struct NeoHookean {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<Vector<T, 3>, 4> const& x,
                               Matrix<double, 3, 3> const& rest_inverse) const {
    auto const f = from_columns(x[1] - x[0], x[2] - x[0], x[3] - x[0]) * rest_inverse;
    T const log_j = sporos::log(det(f));
    return (dot(f, f) - 3) / 2 - log_j + 2 * log_j * log_j;
  }
};

} // namespace ad_test

template <int N, class T>
struct sporos::Structure<ad_test::Frame<N, T>> {
  template <class F>
  KOKKOS_FUNCTION static auto map(ad_test::Frame<N, T> const& x, F f) {
    return ad_test::Frame(f(x.basis()));
  }
};

template <class T>
struct sporos::Structure<ad_test::Spring<T>> {
  template <class F>
  KOKKOS_FUNCTION static auto map(ad_test::Spring<T> const& x, F f) {
    return ad_test::Spring(f(x.stiffness), f(x.rest));
  }
};
