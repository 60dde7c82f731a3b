// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/spectral/invariants.hpp>
#include <sporos/ad/detail/spectral/matrix_function.hpp>
#include <sporos/ad/detail/spectral/rotation.hpp>

// Functions of a `Matrix` of 2 x 2 or 3 x 3 `float` or `double`, or of AD scalars for those. Their
// first and second derivatives hold at repeated singular values and eigenvalues too.

namespace sporos {

/// The nearest rotation, also where `det(f)` is negative: {{0, -3}, {2, 0}} gives {{0, -1}, {1,
/// 0}}. If several are equally near, as for a reflection, it is one of them.
template <class T, int Rows, int Columns>
SPOROS_INLINE Matrix<T, Rows, Columns> rotation(Matrix<T, Rows, Columns> const& f) {
  detail::small::require_decomposable<Matrix<T, Rows, Columns>>();
  if constexpr (detail::small::is_decomposable<Matrix<T, Rows, Columns>>) {
    return detail::ad::nearest_rotation(f);
  } else {
    return f;
  }
}

/// `psi(sigma, arguments...)` for the `Vector` of singular values that `svd(f)` gives. `psi` is
/// generic, symmetric in them, and returns a number. If that is their sum, {{0, 2}, {3, 0}}
/// gives 1. What is differentiated must be an argument, as for the body of `sum_over`.
template <class Psi, class T, int Rows, int Columns, class... Arguments>
SPOROS_INLINE auto of_singular_values(Psi const& psi, Matrix<T, Rows, Columns> const& f,
                                      Arguments const&... arguments) {
  using namespace detail::ad;
  return invariant<Spectrum::singular_values>(psi, f, arguments...);
}

/// The same for the eigenvalues of the symmetric part of `s`. If `psi` is their product,
/// {{2, 2}, {0, 2}} gives 3.
template <class Psi, class T, int Rows, int Columns, class... Arguments>
SPOROS_INLINE auto of_eigenvalues(Psi const& psi, Matrix<T, Rows, Columns> const& s,
                                  Arguments const&... arguments) {
  using namespace detail::ad;
  return invariant<Spectrum::eigenvalues>(psi, s, arguments...);
}

/// The symmetric part of `s`, with each eigenvalue `x` replaced by `f(x)`. For `f(x)` = `x * x`,
/// {{2, 1}, {1, 2}} gives {{5, 4}, {4, 5}}. `f` is generic, and may capture constants.
template <class F, class T, int Rows, int Columns>
SPOROS_INLINE Matrix<T, Rows, Columns> matrix_function(F const& f,
                                                       Matrix<T, Rows, Columns> const& s) {
  detail::small::require_decomposable<Matrix<T, Rows, Columns>>();
  if constexpr (detail::small::is_decomposable<Matrix<T, Rows, Columns>>) {
    return detail::ad::function_of_matrix(f, s);
  } else {
    return s;
  }
}

/// `matrix_function` of `log`: the identity gives 0. It is NaN with a negative eigenvalue.
template <class T, int Rows, int Columns>
SPOROS_INLINE Matrix<T, Rows, Columns> matrix_log(Matrix<T, Rows, Columns> const& s) {
  return matrix_function(detail::ad::ByRule<detail::rule::Log>{}, s);
}

/// `matrix_function` of `exp`: 0 gives the identity.
template <class T, int Rows, int Columns>
SPOROS_INLINE Matrix<T, Rows, Columns> matrix_exp(Matrix<T, Rows, Columns> const& s) {
  return matrix_function(detail::ad::ByRule<detail::rule::Exp>{}, s);
}

/// `matrix_function` of `sqrt`: {{5, 4}, {4, 5}} gives {{2, 1}, {1, 2}}. It is NaN with an
/// eigenvalue that is negative by more than rounding.
template <class T, int Rows, int Columns>
SPOROS_INLINE Matrix<T, Rows, Columns> matrix_sqrt(Matrix<T, Rows, Columns> const& s) {
  using Real = detail::Primal<T>;
  Real const noise = sum(abs(primal(s)) * (8 * detail::small::rounding<Real>));
  return matrix_function(detail::ad::RootOfEigenvalue<Real>{noise}, s);
}

} // namespace sporos
