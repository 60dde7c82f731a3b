// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

// Functions of matrices that never find an eigenvalue: polynomials, series and Newton's iterations.
// They are as smooth at repeated values as elsewhere, so hyper-dual numbers differentiate them.

namespace spectral_reference {

/// A value, its derivatives along two directions, and the mixed one.
struct Hyper {
  long double value = 0, first = 0, second = 0, both = 0;
};

inline Hyper operator+(Hyper const& a, Hyper const& b) {
  return {a.value + b.value, a.first + b.first, a.second + b.second, a.both + b.both};
}

inline Hyper operator*(Hyper const& a, Hyper const& b) {
  return {a.value * b.value, (a.value * b.first) + (a.first * b.value),
          (a.value * b.second) + (a.second * b.value),
          (a.value * b.both) + (a.first * b.second) + (a.second * b.first) + (a.both * b.value)};
}

inline Hyper operator*(long double a, Hyper const& b) {
  return {a * b.value, a * b.first, a * b.second, a * b.both};
}

inline Hyper reciprocal(Hyper const& a) {
  long double const r = 1 / a.value;
  return {r, -a.first * r * r, -a.second * r * r, ((2 * a.first * a.second * r) - a.both) * r * r};
}

struct Square {
  int n;
  Hyper at[3][3]{};

  Square(int n, long double diagonal) : n(n) {
    for (int i = 0; i < n; ++i) at[i][i].value = diagonal;
  }

  template <class F>
  [[nodiscard]] Square with(F const& entry) const {
    Square m(n, 0);
    for (int k = 0; k < n * n; ++k) m.at[k / n][k % n] = entry(k / n, k % n);
    return m;
  }
};

inline Square operator+(Square const& a, Square const& b) {
  return a.with([&](int i, int j) { return a.at[i][j] + b.at[i][j]; });
}

inline Square operator+(Square const& a, long double b) {
  return a + Square(a.n, b);
}

inline Square operator*(long double a, Square const& b) {
  return b.with([&](int i, int j) { return a * b.at[i][j]; });
}

inline Square operator*(Square const& a, Square const& b) {
  return a.with([&](int i, int j) {
    Hyper sum;
    for (int k = 0; k < a.n; ++k) sum = sum + (a.at[i][k] * b.at[k][j]);
    return sum;
  });
}

inline Square transposed(Square const& a) {
  return a.with([&](int i, int j) { return a.at[j][i]; });
}

inline Square symmetric(Square const& a) {
  return 0.5L * (a + transposed(a));
}

inline Hyper trace(Square const& a) {
  return a.at[0][0] + a.at[1][1] + a.at[2][2];
}

inline Square adjugate(Square const& a) {
  if (a.n == 2)
    return a.with([&](int i, int j) { return i == j ? a.at[1 - i][1 - i] : -1 * a.at[i][j]; });
  return a.with([&](int j, int i) {
    auto const at = [&](int down, int right) { return a.at[(i + down) % 3][(j + right) % 3]; };
    return (at(1, 1) * at(2, 2)) + (-1 * at(1, 2) * at(2, 1));
  });
}

inline Hyper det(Square const& a) {
  return (a * adjugate(a)).at[0][0];
}

inline Square inverse(Square const& a) {
  Square const m = adjugate(a);
  Hyper const factor = reciprocal(det(a));
  return a.with([&](int i, int j) { return factor * m.at[i][j]; });
}

/// Newton's iteration, for a positive determinant.
inline Square rotation(Square r) {
  for (int i = 0; i < 8; ++i) r = 0.5L * (r + transposed(inverse(r)));
  return r;
}

/// Taylor's series, for eigenvalues up to 3 in size.
inline Square exp(Square const& a) {
  Square sum(a.n, 1);
  for (int k = 28; k > 0; --k) sum = (1.0L / k) * (a * sum) + 1;
  return sum;
}

/// The series of 2 atanh((a - 1) / (a + 1)), for eigenvalues between 1/4 and 4.
inline Square log(Square const& a) {
  Square const z = (a + -1) * inverse(a + 1), square = z * z;
  Square sum(a.n, 0);
  for (int k = 71; k > 0; k -= 2) sum = square * sum + 2.0L / k;
  return z * sum;
}

/// Denman and Beavers's iteration.
inline Square sqrt(Square y) {
  Square z(y.n, 1);
  for (int i = 0; i < 7; ++i) {
    Square const next = 0.5L * (y + inverse(z));
    z = 0.5L * (z + inverse(y));
    y = next;
  }
  return y;
}

using Energy = std::function<Hyper(Square const&)>;
using Numbers = std::vector<double>;

inline Square square_of(Numbers const& entries) {
  int const n = entries.size() == 4 ? 2 : 3;
  return Square(n, 0).with([&](int i, int j) { return Hyper{entries[(i * n) + j]}; });
}

/// The value, the gradient, and the Hessian times `direction`.
inline std::array<Numbers, 3> derivatives(Energy const& energy, Numbers const& entries,
                                          Numbers const& direction) {
  Square m = square_of(entries);
  for (int k = 0; k < m.n * m.n; ++k) m.at[k / m.n][k % m.n].second = direction[k];
  std::array<Numbers, 3> found;
  for (int k = 0; k < m.n * m.n; ++k) {
    Square moving = m;
    moving.at[k / m.n][k % m.n].first = 1;
    Hyper const y = energy(moving);
    found[0] = {static_cast<double>(y.value)};
    found[1].push_back(static_cast<double>(y.first));
    found[2].push_back(static_cast<double>(y.both));
  }
  return found;
}

/// By Cayley's transform.
inline Square random_rotation(int n, std::mt19937& random) {
  Square const any = Square(n, 0).with(
      [&](int, int) { return Hyper{static_cast<long double>(random()) * 0x1p-31L}; });
  Square const skew = any + (-1 * transposed(any));
  return (skew + 1) * inverse((-1 * skew) + 1);
}

/// The entries of `left * diag(values) * transposed(right)`.
inline Numbers composed(Square const& left, Numbers const& values, Square const& right) {
  Square const m =
      left.with([&](int i, int j) { return values[j] * left.at[i][j]; }) * transposed(right);
  Numbers entries(m.n * m.n);
  for (int k = 0; k < m.n * m.n; ++k)
    entries[k] = static_cast<double>(m.at[k / m.n][k % m.n].value);
  return entries;
}

} // namespace spectral_reference
