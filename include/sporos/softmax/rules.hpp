// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

// The arithmetic of every form, edge cases included. Kernels differ only in how they walk a row.

namespace sporos::detail::rowwise {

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

template <class Real>
inline constexpr Real minus_infinity = -Kokkos::Experimental::infinity_v<Real>;

/// Part of a row, reduced. Of `x`: its maximum, and the sum of exp(x - maximum). Of `y` and `dy`:
/// 0 if any entry took part in the forward call, and the sum that the adjoint subtracts.
template <class Real>
struct Summary {
  Real max = minus_infinity<Real>;
  Real sum = 0;
};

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
  static constexpr Real lowest = minus_infinity<Real>;
  Real gain;

  KOKKOS_FORCEINLINE_FUNCTION static Real absent(Form form) {
    return form == Form::softmax_adjoint ? Real{0} : lowest;
  }

  /// The result for an entry that is left out.
  KOKKOS_FORCEINLINE_FUNCTION static Real nothing(Form form) {
    return form == Form::log_softmax ? lowest : Real{0};
  }

  /// Subtracting a maximum of -inf would give NaN.
  KOKKOS_FORCEINLINE_FUNCTION static Real shift_for(Real max) {
    return max == lowest ? Real{0} : max;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real decay(Real x, Real shift) const {
    return Exp::of_product(x - shift, gain);
  }

  /// Restates a summary of `x` for a maximum that is no less than its own.
  KOKKOS_FORCEINLINE_FUNCTION void raise(Summary<Real>& summary, Real max) const {
    summary.sum *= decay(summary.max, shift_for(max));
    summary.max = max;
  }

  /// Adds an entry to a summary of `y` and `dy`.
  KOKKOS_FORCEINLINE_FUNCTION static void add(Form form, Real& max, Real& sum, Real y, Real dy) {
    if (form == Form::softmax_adjoint) {
      sum += y == 0 ? Real{0} : y * dy;
    } else {
      sum += dy;
      max = y == lowest ? max : Real{0};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool is_empty(Summary<Real> const& row) {
    return row.max == lowest && row.sum == 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real logsumexp(Summary<Real> const& row) const {
    return (gain * shift_for(row.max)) + Kokkos::log(row.sum);
  }

  /// The softmax of an entry with a weight. It divides, because the weights of a smooth cut-off can
  /// be so small that their sum has no reciprocal.
  KOKKOS_FORCEINLINE_FUNCTION Real share(Real x, Real weight, Summary<Real> const& row) const {
    Real const value = Exp::quotient(weight * decay(x, shift_for(row.max)), row.sum);
    return weight == 0 || is_empty(row) ? Real{0} : value;
  }

  /// `ds` is the row's incoming gradient, which only `logsumexp_adjoint` has.
  KOKKOS_FORCEINLINE_FUNCTION Normaliser<Real> normaliser(Form form, Summary<Real> const& row,
                                                          Real ds = 1) const {
    if (form == Form::softmax_adjoint) return {row.sum, gain};
    if (form == Form::log_softmax_adjoint) return {row.sum, row.max == lowest ? Real{0} : gain};
    if (is_empty(row)) return {0, 0};
    if (form == Form::log_softmax) return {shift_for(row.max), Kokkos::log(row.sum)};
    Real const inverse = Exp::reciprocal(row.sum);
    return {shift_for(row.max), form == Form::softmax ? inverse : gain * ds * inverse};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real result(Form form, Real a, Real b, Normaliser<Real> row) const {
    if (form == Form::softmax) return decay(a, row.shift) * row.factor;
    if (form == Form::log_softmax) return ((a - row.shift) * gain) - row.factor;
    if (form == Form::softmax_adjoint) return a == 0 ? Real{0} : row.factor * a * (b - row.shift);
    if (form == Form::log_softmax_adjoint) {
      Real const share = a == lowest ? Real{0} : Exp::of_product(a, Real{1}) * row.shift;
      return row.factor == 0 ? Real{0} : row.factor * (b - share);
    }
    return a == lowest ? Real{0} : decay(a, row.shift) * row.factor;
  }
};

/// One entry with all that any form and option may need. `x` is multiplied by the scale's sign.
template <class Real>
struct Entry {
  bool kept = true;
  Real weight = 1;
  Real x = minus_infinity<Real>;
  Real y = 0;
  Real dy = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool counts() const { return kept && weight != 0; }
};

/// Rows with a mask, weights and a scale of any sign.
template <class Real>
struct FullRule : Rule<Real> {
  Real sign;
  Form form;

  /// NaN is no candidate for the maximum. It spreads through the sum.
  KOKKOS_FORCEINLINE_FUNCTION static void add_to_max(Real& max, Entry<Real> const& entry) {
    if (entry.counts() && entry.x > max) max = entry.x;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real term(Entry<Real> const& entry, Real max) const {
    return entry.counts() ? entry.weight * this->decay(entry.x, this->shift_for(max)) : Real{0};
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_output(Summary<Real>& row, Entry<Real> const& entry) const {
    if (entry.counts()) this->add(form, row.max, row.sum, entry.y, entry.dy);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real value(Entry<Real> const& entry, Normaliser<Real> row,
                                         Summary<Real> const& inputs, Real ds) const {
    if (!entry.counts()) return this->nothing(form);
    if (reads_output(form)) return sign * this->result(form, entry.y, entry.dy, row);
    if (form == Form::log_softmax) {
      Real const plain = this->result(form, entry.x, 0, row);
      return entry.weight == 1 ? plain : plain + Kokkos::log(entry.weight);
    }
    Real const share = this->share(entry.x, entry.weight, inputs);
    if (form == Form::softmax) return share;
    return entry.x == minus_infinity<Real> ? Real{0} : sign * this->gain * ds * share;
  }

  /// `inputs` sums up `x`, and `outputs` sums up `y` and `dy`.
  KOKKOS_FORCEINLINE_FUNCTION Real weight_gradient(Entry<Real> const& entry,
                                                   Summary<Real> const& inputs,
                                                   Summary<Real> const& outputs, Real ds) const {
    if (!entry.kept || this->is_empty(inputs)) return 0;
    Real const share = this->decay(entry.x, this->shift_for(inputs.max)) / inputs.sum;
    if (form == Form::log_softmax_adjoint) {
      return (entry.weight == 0 ? Real{0} : entry.dy / entry.weight) - (share * outputs.sum);
    }
    if (entry.x == minus_infinity<Real>) return 0;
    return share * (form == Form::softmax_adjoint ? entry.dy - outputs.sum : ds);
  }
};

} // namespace sporos::detail::rowwise
