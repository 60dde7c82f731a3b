// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "small/determinants.hpp"

#include <cmath>
#include <limits>

using namespace ad_test;
using namespace small_test;
using sporos::Matrix;
using sporos::Vector;

namespace {

template <class T, int N>
KOKKOS_FUNCTION constexpr Matrix<T, N, N> diagonal_of(Vector<T, N> const& entries) {
  Matrix<T, N, N> m{};
  for (int i = 0; i < N; ++i) m(i, i) = entries[i];
  return m;
}

static_assert(det(diagonal_of(Vector{0x1p-900, 0x1p800, 0x1p700})) == 0x1p600);
static_assert(inverse(Matrix<float, 4, 4>::identity() * 0x1p40F)(3, 3) == 0x1p-40F);
static_assert(det(diagonal_of(Vector{0x1p900, 0x1p800, 3.0, 0x1p-900, 0x1p-800})) == 3);
static_assert(inverse(diagonal_of(Vector{1.0, 2.0, 4.0, 8.0, 0x1p-1000}))(4, 4) == 0x1p1000);
static_assert(cofactor(diagonal_of(Vector{2, 3, 0, 5, 7}))(2, 2) == 210);

struct Det {
  template <class M>
  KOKKOS_FUNCTION auto operator()(M const& m) const {
    return det(m);
  }
};

struct Cofactor {
  template <class M>
  KOKKOS_FUNCTION auto operator()(M const& m) const {
    return cofactor(m);
  }
};

struct TraceOfInverse {
  template <class M>
  KOKKOS_FUNCTION auto operator()(M const& m) const {
    return trace(inverse(m));
  }
};

struct EntryOfInverse {
  int entry;

  template <class M>
  KOKKOS_FUNCTION auto operator()(M const& m) const {
    return inverse(m).entries[entry];
  }
};

/// Each result over the right one.
struct FarFromOne {
  KOKKOS_FUNCTION Vector<double, 8> operator()() const {
    auto const large = Matrix<float, 3, 3>::identity() * 1e8F;
    auto const mixed = diagonal_of(Vector{1e-30F, 1e20F, 1e20F});
    // The products of its entries overflow, and their differences do not.
    Matrix<float, 3, 3> const near{1, 0, 0, 0, 0x1p70F, 0x1p70F, 0, 0x1p70F, 0x1.0001p70F};
    return {inverse(Matrix<float, 4, 4>::identity() * 2e11F)(1, 1) / 5e-12,
            sporos::gradient(TraceOfInverse{}, large)(0, 0) / -1e-16,
            sporos::gradient(TraceOfInverse{}, large, sporos::tape<64>)(2, 2) / -1e-16,
            sporos::hessian(TraceOfInverse{}, large)(4, 4) / 2e-24,
            det(mixed) / 1e10,
            inverse(mixed)(0, 0) / 1e30,
            cofactor(near)(0, 0) / 0x1p124,
            sporos::gradient(Det{}, near)(0, 0) / 0x1p124};
  }
};

struct ColumnsInProportion {
  KOKKOS_FUNCTION Vector<double, 2> operator()() const {
    Matrix<double, 5, 5> const m{1, .1, 0, 0, 0, 3, .3, 1, 0, 0, 7, .7, 0,
                                 1, 0,  0, 0, 0, 0, 1,  0, 0, 1, 2, 0};
    auto const second = sporos::hessian(Det{}, m);
    return {second(1, 11), second(0, 6)};
  }
};

template <class T, int N>
void check_values_at_all_scales() {
  for (unsigned seed = 0; seed < 120; ++seed) {
    BOOST_TEST_INFO_SCOPE(N << " rows of " << sizeof(T) << " bytes, seed " << seed);
    Square const a = well_conditioned(N, seed);
    Scales const scales(N, (std::numeric_limits<T>::max_exponent - 30) / (1 + seed % 5), seed);
    auto const m = matrix_of<T, N>(a, scales);
    BOOST_CHECK(close_in_range<T>({det(m)}, {a.det()}, [&](int) { return scales.of_det(); }));
    BOOST_CHECK(close_in_range<T>(entries_of(cofactor(m)), a.cofactors(),
                                  [&](int k) { return scales.of_det() - scales.of_entry(k); }));
    BOOST_CHECK(close_in_range<T>(entries_of(inverse(m)), a.inverse().entries,
                                  [&](int k) { return scales.of_inverse(k); }));
  }
}

template <class T, int N, class... Tape>
void check_derivatives_at_all_scales(Tape const&... tape) {
  constexpr int count = N * N;
  for (unsigned seed = 0; seed < 24; ++seed) {
    BOOST_TEST_INFO_SCOPE(N << " rows of " << sizeof(T) << " bytes, seed " << seed);
    Square const a = well_conditioned(N, seed), x = a.inverse();
    Scales const scales(N, std::numeric_limits<T>::max_exponent / 3, seed);
    auto const m = matrix_of<T, N>(a, scales);
    EntryOfInverse const f{static_cast<int>(seed % count)};
    int const i = f.entry / N, j = f.entry % N;
    Numbers first, second;
    for (int k = 0; k < count; ++k) {
      first.push_back(-x.at(i, k / N) * x.at(k % N, j));
      for (int l = 0; l < count; ++l) {
        second.push_back(x.at(i, k / N) * x.at(k % N, l / N) * x.at(l % N, j) +
                         x.at(i, l / N) * x.at(l % N, k / N) * x.at(k % N, j));
      }
    }
    auto const by_one = [&](int k) { return scales.of_inverse(f.entry) - scales.of_entry(k); };
    BOOST_CHECK(close_in_range<T>(entries_of(sporos::gradient(f, m, tape...)), first, by_one));
    BOOST_CHECK(close_in_range<T>(entries_of(sporos::hessian(f, m, tape...)), second, [&](int k) {
      return by_one(k / count) - scales.of_entry(k % count);
    }));
  }
}

template <int N>
void check_every_rank() {
  for (int rank = 0; rank <= N; ++rank) {
    for (double const noise : {0.0, 1e-15, 1e-8}) {
      BOOST_TEST_INFO_SCOPE(N << " rows of rank " << rank << ", noise " << noise);
      Square a = of_rank(N, rank, rank, noise);
      // The second pivot is then tiny by rounding, whatever the rank.
      for (int i = 0; i < N && rank % 2 == 0; ++i) a.entries[(i * N) + 1] = a.at(i, 0) / 10;
      auto const m = matrix_of<double, N>(a);
      auto const [value, slopes] = sporos::autodiff(Det{}, sporos::active(m));
      BOOST_TEST(value == det(m));
      BOOST_CHECK(close({value}, {a.det()}));
      BOOST_CHECK(close(entries_of(slopes), a.cofactors()));
      BOOST_CHECK(close(entries_of(cofactor(m)), a.cofactors()));
      if constexpr (N <= 5) {
        BOOST_CHECK(close(entries_of(sporos::hessian(Det{}, m)), a.hessian_of_det()));
        BOOST_CHECK(close(entries_of(sporos::jacobian(Cofactor{}, m)), a.hessian_of_det()));
      }
    }
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(small_inverses)

BOOST_AUTO_TEST_CASE(results_in_range_are_right_although_the_steps_to_them_are_not) {
  check_everywhere<FarFromOne>(Numbers(8, 1), 1e-6);
}

BOOST_AUTO_TEST_CASE(rows_and_columns_may_have_any_scales) {
  check_values_at_all_scales<float, 2>();
  check_values_at_all_scales<float, 3>();
  check_values_at_all_scales<float, 4>();
  check_values_at_all_scales<float, 5>();
  check_values_at_all_scales<double, 2>();
  check_values_at_all_scales<double, 3>();
  check_values_at_all_scales<double, 4>();
  check_values_at_all_scales<double, 6>();
}

BOOST_AUTO_TEST_CASE(derivatives_of_an_inverse_hold_at_any_scales) {
  check_derivatives_at_all_scales<float, 3>();
  check_derivatives_at_all_scales<float, 2>(sporos::tape<0>);
  check_derivatives_at_all_scales<double, 5>();
}

BOOST_AUTO_TEST_CASE(determinants_and_their_derivatives_hold_at_every_rank) {
  check_everywhere<ColumnsInProportion>({0, 1});
  check_every_rank<3>();
  check_every_rank<5>();
  check_every_rank<6>();
}

BOOST_AUTO_TEST_CASE(the_inverse_of_a_triangular_matrix_is_triangular) {
  Square a = of_rank(6, 6, 1);
  for (int k = 0; k < 36; ++k) a.entries[k] *= k / 6 < k % 6 ? 0 : k % 7 == 0 ? 1 : 1e10;
  auto const m = matrix_of<double, 6>(a);
  auto const lower = inverse(m), upper = inverse(transpose(m));
  for (int k = 0; k < 36; ++k) {
    if (k / 6 < k % 6) BOOST_TEST((lower(k / 6, k % 6) == 0 && upper(k % 6, k / 6) == 0));
  }
}

BOOST_AUTO_TEST_CASE(complex_matrices_may_have_any_scale) {
  using Complex = Kokkos::complex<float>;
  Complex const entry(0, 0x1p60F), reciprocal(0, -0x1p-60F);
  BOOST_CHECK(inverse(Matrix<Complex, 3, 3>::identity() * entry)(1, 1) == reciprocal);
  BOOST_CHECK(inverse(Matrix<Complex, 5, 5>::identity() * entry)(1, 1) == reciprocal);
}

BOOST_AUTO_TEST_CASE(nan_spreads_and_what_is_out_of_range_is_infinite) {
  auto small = Matrix<double, 3, 3>::identity() * 1e200;
  auto large = Matrix<double, 6, 6>::identity() * 1e100;
  BOOST_TEST((std::isinf(det(small)) && std::isinf(det(large))));
  small(0, 0) = large(0, 0) = 0;
  BOOST_TEST((det(small) == 0 && det(large) == 0));
  BOOST_TEST((!std::isfinite(inverse(small)(0, 0)) && !std::isfinite(inverse(large)(0, 0))));
  small(1, 1) = large(1, 1) = std::nan("");
  BOOST_TEST((std::isnan(det(small)) && std::isnan(det(large))));
}

BOOST_AUTO_TEST_SUITE_END()
