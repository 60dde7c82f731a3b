// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/support.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

// A reference for determinants and inverses, and matrices to try them on.

namespace small_test {

using ad_test::Numbers;

/// A matrix of any size, row by row.
struct Square {
  int n;
  Numbers entries;

  [[nodiscard]] double at(int i, int j) const { return entries[(i * n) + j]; }

  /// The sum over all permutations.
  [[nodiscard]] double det() const {
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    long double total = 0;
    do {
      long double product = 1;
      for (int i = 0; i < n && product != 0; ++i) {
        product *= at(i, order[i]);
        for (int j = 0; j < i; ++j) product *= order[j] > order[i] ? -1 : 1;
      }
      total += product;
    } while (std::next_permutation(order.begin(), order.end()));
    return static_cast<double>(total);
  }

  /// The determinant is linear in each row, so that of this matrix is its derivative by `entry`.
  [[nodiscard]] Square by(int entry) const {
    Square result = *this;
    std::fill_n(result.entries.begin() + (entry / n * n), n, 0);
    result.entries[entry] = 1;
    return result;
  }

  [[nodiscard]] Numbers cofactors() const {
    Numbers result;
    for (int k = 0; k < n * n; ++k) result.push_back(by(k).det());
    return result;
  }

  [[nodiscard]] Numbers hessian_of_det() const {
    Numbers result;
    for (int k = 0; k < n * n; ++k) {
      for (int l = 0; l < n * n; ++l) result.push_back(k / n == l / n ? 0 : by(k).by(l).det());
    }
    return result;
  }

  [[nodiscard]] Square inverse() const {
    Square result{n, {}};
    double const whole = det();
    for (int k = 0; k < n * n; ++k)
      result.entries.push_back(by((k % n * n) + (k / n)).det() / whole);
    return result;
  }
};

/// A sum of `rank` outer products, and of `noise` times a full matrix.
inline Square of_rank(int n, int rank, unsigned seed, double noise = 0) {
  Numbers const u = ad_test::random_numbers(n * n, seed), v = ad_test::random_numbers(n * n, ~seed);
  Square m{n, ad_test::scaled(ad_test::random_numbers(n * n, seed + 1000), noise)};
  for (int k = 0; k < n * n; ++k) {
    for (int r = 0; r < rank; ++r) m.entries[k] += u[(k / n * n) + r] * v[(k % n * n) + r];
  }
  return m;
}

/// Well conditioned, with its rows shuffled. Some entries are 0 and some nearly so, and all are
/// exact in `float`.
inline Square well_conditioned(int n, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<int> large(n);
  std::iota(large.begin(), large.end(), 0);
  for (int i = 1; i < n; ++i) std::swap(large[i], large[random() % (i + 1)]);
  Square m{n, ad_test::random_numbers(n * n, seed)};
  for (int k = 0; k < n * n; ++k) {
    double const entry = std::round(m.entries[k] * 64) / 64 / n;
    unsigned const kind = random() % 8;
    m.entries[k] = static_cast<float>(k % n == large[k / n] ? entry + 1.5
                                      : kind < seed % 6     ? 0
                                      : kind == 7           ? entry * 0x1p-18
                                                            : entry);
  }
  return m;
}

/// Row `i` is multiplied by 2^rows[i], and column `j` by 2^columns[j].
struct Scales {
  std::vector<int> rows;
  std::vector<int> columns;

  /// Each sum of two is within `most`. They are all alike, vary by row or by column, or both.
  Scales(int n, int most, unsigned seed) {
    std::mt19937 random(seed);
    auto const draw = [&](int limit) {
      return static_cast<int>(random() % (2 * limit + 1)) - limit;
    };
    int const common = draw(most);
    for (int i = 0; i < n; ++i) {
      unsigned const kind = seed % 4;
      rows.push_back(kind == 0 ? common : kind == 1 ? draw(most) : kind == 2 ? 0 : draw(most / 2));
      columns.push_back(kind < 2 ? 0 : draw(kind == 2 ? most : most / 2));
    }
  }

  [[nodiscard]] int of_entry(int k) const {
    return rows[k / rows.size()] + columns[k % rows.size()];
  }

  [[nodiscard]] int of_inverse(int k) const {
    return -rows[k % rows.size()] - columns[k / rows.size()];
  }

  [[nodiscard]] int of_det() const {
    return std::reduce(rows.begin(), rows.end()) + std::reduce(columns.begin(), columns.end());
  }
};

template <class T, int N>
sporos::Matrix<T, N, N> matrix_of(Square const& m, Scales const& scales = {N, 0, 0}) {
  sporos::Matrix<T, N, N> result{};
  for (int k = 0; k < N * N; ++k)
    result.entries[k] = static_cast<T>(std::ldexp(m.entries[k], scales.of_entry(k)));
  return result;
}

template <class T, int Rows, int Columns>
Numbers entries_of(sporos::Matrix<T, Rows, Columns> const& m) {
  return {m.entries, m.entries + (Rows * Columns)};
}

/// Compares `got[k]` with `expected[k] * 2^scale(k)`, wherever that scale is in the range of `T`.
template <class T, class Scale>
boost::test_tools::predicate_result close_in_range(Numbers got, Numbers const& expected,
                                                   Scale const& scale) {
  using Limits = std::numeric_limits<T>;
  for (int k = 0; k < std::ssize(got); ++k) {
    bool const is_in_range = std::abs(scale(k)) < Limits::max_exponent - 8;
    got[k] = is_in_range ? std::ldexp(got[k], -scale(k)) : expected[k];
  }
  return ad_test::close(got, expected, 100 * Limits::epsilon());
}

} // namespace small_test
