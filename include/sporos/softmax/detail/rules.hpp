// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/fast_math_guards.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

// The arithmetic of every form, edge cases included. Kernels differ only in how they walk a row.

namespace sporos::detail::softmax {

enum class Form : std::uint8_t {
  softmax,
  log_softmax,
  logsumexp,
  logsumexp_adjoint,
  softmax_adjoint,
  log_softmax_adjoint
};

/// Whether a form reads `y` and `dy`. The others read `x`.
KOKKOS_INLINE_FUNCTION constexpr bool reads_output(Form form) {
  return form >= Form::softmax_adjoint;
}

KOKKOS_INLINE_FUNCTION constexpr bool is_adjoint(Form form) {
  return form >= Form::logsumexp_adjoint;
}

/// Whether a form takes the logarithm of a row's sum.
KOKKOS_INLINE_FUNCTION constexpr bool is_logarithmic(Form form) {
  return form == Form::log_softmax || form == Form::logsumexp;
}

/// Part of a row, reduced. Of `x`: its maximum, and the sum of exp(x - maximum). Of `y` and `dy`:
/// 0 if any entry took part in the forward call, and the sum that the adjoint subtracts.
///
/// A logarithmic form keeps that sum's *excess* over 1, the maximum's own term. Beside the 1,
/// small terms would be rounded away, and they are all that the maximum's result consists of.
template <class Real>
struct Summary {
  Real max = minus_infinity<Real>();
  Real sum = 0;
};

/// Terms on their way into an excess.
template <class Real>
struct Tally {
  Real total = 0;
  Real rest = 0; ///< of the terms that are not 1

  KOKKOS_FORCEINLINE_FUNCTION static Real unless_one(Real term) {
    return term == 1 ? Real{0} : term;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Real term) {
    total += term;
    rest += unless_one(term);
  }

  /// For terms without weights. It is 0 for none.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real excess() const {
    Real const less_one = total - 1;
    return total < Real{1.5} ? rest : less_one;
  }
};

/// An exponential as `factor * (1 + excess)`. The factor is 1 where the argument is near 0.
template <class Real>
struct ExpParts {
  Real factor;
  Real excess;
};

/// The Taylor series of exp from term `K` to term `Last`, over x^K, by Horner's rule.
template <int K, int Last, std::int64_t Factorial = 1, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp_series(Real x) {
  auto sum = static_cast<Real>(1.0 / Factorial);
  if constexpr (K < Last) sum += x * exp_series<K + 1, Last, Factorial*(K + 1)>(x);
  return sum;
}

/// What each result of a row needs of the whole row.
template <class Real>
struct Normaliser {
  Real shift;
  Real factor;
};

/// A scale as `sign * gain`. The gain is positive, so it can be applied after the maximum is
/// subtracted, where it neither overflows nor rounds large inputs together.
struct Scale {
  double sign = 1;
  double gain = 1;
};

KOKKOS_INLINE_FUNCTION Scale split_scale(double scale) {
  if (scale == 0) return {0, 1};
  return {scale < 0 ? -1.0 : 1.0, Kokkos::abs(scale)};
}

struct LibraryExp {
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real of_product(Real x, Real gain) {
    return Kokkos::exp(x * gain);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real reciprocal(Real sum) {
    return 1 / sum;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real quotient(Real term, Real sum) {
    return term / sum;
  }
};

/// An entry is `a` (x or y) and `b` (dy); one that is left out is `absent`.
template <class Real, class Exp = LibraryExp>
struct Rule {
  /// Above this, 1 - exp(y) would lose over three bits.
  static constexpr Real near_zero = -0.125;

  Real gain;

  KOKKOS_FORCEINLINE_FUNCTION static Real absent(Form form) {
    return form == Form::softmax_adjoint ? Real{0} : minus_infinity<Real>();
  }

  /// The result for an entry that is left out.
  KOKKOS_FORCEINLINE_FUNCTION static Real nothing(Form form) {
    return form == Form::log_softmax ? minus_infinity<Real>() : Real{0};
  }

  /// Subtracting a maximum of -inf would give NaN.
  KOKKOS_FORCEINLINE_FUNCTION static Real shift_for(Real max) {
    return is_minus_infinity(max) ? Real{0} : max;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real decay(Real x, Real shift) const {
    return Exp::of_product(as_written(x - shift), gain);
  }

  /// Restates a summary of `x` for a maximum that is no less than its own.
  KOKKOS_FORCEINLINE_FUNCTION void raise(Summary<Real>& summary, Real max) const {
    summary.sum *= decay(summary.max, shift_for(max));
    summary.max = max;
  }

  /// Joins two summaries that hold an excess. Their order does not matter, even to the last bit.
  KOKKOS_FORCEINLINE_FUNCTION void join_excess(Summary<Real>& row, Summary<Real> part) const {
    bool const leads = part.max > row.max || (part.max == row.max && part.sum > row.sum);
    Summary<Real> const high = leads ? part : row;
    Summary<Real> const low = leads ? row : part;
    row = {high.max, high.sum + (decay(low.max, shift_for(high.max)) * (1 + low.sum))};
  }

  /// What stands for `x` in the maximum of a weighted logsumexp: about x + log(weight) if the
  /// weight is small. So a large `x` that hardly counts does not set the shift, which would cancel.
  KOKKOS_FORCEINLINE_FUNCTION Real weighted_rank(Real x, Real weight) const {
    constexpr bool is_float = sizeof(Real) == 4;
    constexpr int sixteenth = (is_float ? 127 : 1023) - 4;
    constexpr int most_halvings = is_float ? 50 : 400; // keeps the terms far from overflow
    int const exponent =
        static_cast<int>(FloatBits<Real>::magnitude_of(weight) >> (is_float ? 23 : 52));
    int const halvings = Kokkos::min(Kokkos::max(sixteenth - exponent, 0), +most_halvings);
    return x - (static_cast<Real>(halvings) * (Real{0.6931471805599453} / (gain + Real{1e-25})));
  }

  /// A summary with an excess, of weighted terms. A total far below 1 moves into the maximum.
  KOKKOS_FORCEINLINE_FUNCTION Summary<Real> weighted_excess(Real max, Tally<Real> terms) const {
    constexpr Real half = 0.5;
    if (terms.total == 0) return {};
    if (terms.total < half) {
      return {max + (Kokkos::log(Kokkos::abs(terms.total)) / gain),
              terms.total < 0 ? Real{-2} : Real{0}};
    }
    bool const has_one_lead = Kokkos::abs((terms.total - terms.rest) - 1) < half;
    return {max, has_one_lead ? terms.rest : terms.total - 1};
  }

  /// Adds an entry to a summary of `y` and `dy`.
  KOKKOS_FORCEINLINE_FUNCTION static void add(Form form, Real& max, Real& sum, Real y, Real dy) {
    if (form == Form::softmax_adjoint) {
      sum += equals_zero(y) ? Real{0} : y * dy;
    } else {
      sum += dy;
      max = is_minus_infinity(y) ? max : Real{0};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool is_empty(Summary<Real> const& row) {
    return is_minus_infinity(row.max) && equals_zero(row.sum);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real logsumexp(Summary<Real> const& row) const {
    return (gain * row.max) + Kokkos::log1p(row.sum);
  }

  /// The softmax of an entry with a weight. It divides, because the weights of a smooth cut-off can
  /// be so small that their sum has no reciprocal.
  KOKKOS_FORCEINLINE_FUNCTION Real share(Real x, Real weight, Summary<Real> const& row) const {
    Real const value = Exp::quotient(weight * decay(x, shift_for(row.max)), row.sum);
    return equals_zero(weight) || is_empty(row) ? Real{0} : value;
  }

  /// The result of `softmax` or `logsumexp_adjoint` for an entry with a weight.
  KOKKOS_FORCEINLINE_FUNCTION Real weighted_result(Form form, Real x, Real weight,
                                                   Summary<Real> const& row, Real ds) const {
    Real const value = share(x, weight, row);
    if (form == Form::softmax) return value;
    return equals_zero(weight) || is_minus_infinity(x) ? Real{0} : gain * ds * as_written(value);
  }

  /// `ds` is the row's incoming gradient, which only `logsumexp_adjoint` has.
  KOKKOS_FORCEINLINE_FUNCTION Normaliser<Real> normaliser(Form form, Summary<Real> const& row,
                                                          Real ds = 1) const {
    if (form == Form::softmax_adjoint) return {row.sum, gain};
    if (form == Form::log_softmax_adjoint)
      return {row.sum, is_minus_infinity(row.max) ? Real{0} : gain};
    if (form == Form::log_softmax) return {shift_for(row.max), log_of_excess(row.sum)};
    if (is_empty(row)) return {0, 0};
    Real const inverse = Exp::reciprocal(row.sum);
    return {shift_for(row.max), form == Form::softmax ? inverse : gain * ds * inverse};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real result(Form form, Real a, Real b, Normaliser<Real> row) const {
    if (form == Form::softmax) return decay(a, row.shift) * row.factor;
    if (form == Form::log_softmax) return as_written(as_written(a - row.shift) * gain) - row.factor;
    if (form == Form::softmax_adjoint)
      return equals_zero(a) ? Real{0} : row.factor * a * (b - row.shift);
    if (form == Form::log_softmax_adjoint) {
      Real const gradient = less_share(a, b, row.shift);
      return equals_zero(row.factor) ? Real{0} : row.factor * (is_minus_infinity(a) ? b : gradient);
    }
    return is_minus_infinity(a) ? Real{0} : decay(a, row.shift) * row.factor;
  }

  /// dy - exp(y) * sum, which keeps its digits where exp(y) rounds to 1.
  KOKKOS_FORCEINLINE_FUNCTION static Real less_share(Real y, Real dy, Real sum) {
    ExpParts<Real> const parts = exp_in_parts(y);
    Real const most = parts.factor * sum;
    return as_written(dy - most) - (parts.excess * most);
  }

  KOKKOS_FORCEINLINE_FUNCTION static ExpParts<Real> exp_in_parts(Real y) {
    if constexpr (requires { Exp::in_parts(y); }) {
      return Exp::in_parts(y);
    } else {
      if (Kokkos::abs(y) < -near_zero)
        return {1, y * exp_series<1, (sizeof(Real) == 4 ? 5 : 10)>(y)};
      return {Exp::of_product(y, Real{1}), 0};
    }
  }

  /// log(1 + excess), for an excess of -1/4 or more.
  KOKKOS_FORCEINLINE_FUNCTION static Real log_of_excess(Real excess) {
    if constexpr (requires { Exp::log1p(excess); }) {
      return Exp::log1p(excess);
    } else {
      return Kokkos::log1p(excess);
    }
  }
};

} // namespace sporos::detail::softmax
