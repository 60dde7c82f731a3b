// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/fast_math_guards.hpp>
#include <sporos/softmax/detail/rules.hpp>

#include <Kokkos_Core.hpp>

// The arithmetic of rows with a mask, weights and a scale of any sign, one entry at a time.

namespace sporos::detail::softmax {

/// One entry with all that any form and option may need. `x` is multiplied by the scale's sign.
template <class Real>
struct Entry {
  bool kept = true;
  Real weight = 1;
  Real x = 0;
  Real y = 0;
  Real dy = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool counts() const {
    return kept && !equals_zero(weight);
  }
};

/// A sum with its largest term kept apart, so that the others are not rounded away beside it.
struct LeadAndRest {
  double lead = 0;
  double rest = 0;

  KOKKOS_FORCEINLINE_FUNCTION void join(LeadAndRest const& other) {
    bool const is_overtaken = !is_nan(other.lead) && Kokkos::abs(other.lead) > Kokkos::abs(lead);
    rest = (rest + other.rest) + (is_overtaken ? lead : other.lead);
    if (is_overtaken) lead = other.lead;
  }
};

/// What the logarithmic forms need of a whole row.
template <class Real>
struct RowLogarithms {
  Real shift = 0;
  Real of_sum = 0;  ///< of the terms; 0 in an empty row
  Real of_lead = 0; ///< the log_softmax of the largest term, if that `dominates`
  bool dominates = false;
  bool is_empty = false;
};

template <class Real>
struct FullRule : Rule<Real> {
  Real sign;
  Form form;

  /// NaN is no candidate for the maximum. It spreads through the sum. A logsumexp goes
  /// `by_rank`.
  KOKKOS_FORCEINLINE_FUNCTION void add_to_max(Real& max, Entry<Real> const& entry,
                                              bool by_rank) const {
    if (!entry.counts() || (assumes_finite_math && is_nan(entry.x))) return;
    bool const has_rank = by_rank && entry.weight != 1;
    Real const x = has_rank ? this->weighted_rank(entry.x, entry.weight) : entry.x;
    if (x > max) max = x;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real term(Entry<Real> const& entry, Real max) const {
    return entry.counts() ? entry.weight * this->decay(entry.x, this->shift_for(max)) : Real{0};
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_output(Summary<Real>& row, Entry<Real> const& entry) const {
    if (entry.counts()) this->add(form, row.max, row.sum, entry.y, entry.dy);
  }

  KOKKOS_FORCEINLINE_FUNCTION RowLogarithms<Real> logarithms(Real max,
                                                             LeadAndRest const& terms) const {
    auto const lead = static_cast<Real>(terms.lead);
    auto const rest = static_cast<Real>(terms.rest);
    Real const shift = this->shift_for(max);
    if (equals_zero(lead) && equals_zero(rest)) return {.is_empty = true};
    if (!is_finite(lead + rest) || 4 * Kokkos::abs(rest) >= lead)
      return {.shift = shift, .of_sum = Kokkos::log(lead + rest)};
    Real const over_lead = Kokkos::log1p(rest / lead);
    return {shift, Kokkos::log(lead) + over_lead, 0 - over_lead, true};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real log_of_sum(RowLogarithms<Real> const& row) const {
    return row.is_empty ? minus_infinity<Real>() : (this->gain * row.shift) + row.of_sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real log_of_share(Entry<Real> const& entry,
                                                RowLogarithms<Real> const& row) const {
    if (!entry.counts() || row.is_empty) return minus_infinity<Real>();
    Real const plain = this->result(Form::log_softmax, entry.x, 0, {row.shift, row.of_sum});
    Real const value = entry.weight == 1 ? plain : as_written(plain) + Kokkos::log(entry.weight);
    // The logarithms of the leading entry cancel, and leave only enough digits to recognise it.
    bool const leads =
        row.dominates && is_finite(value) && Kokkos::abs(value - row.of_lead) < Real{0x1p-12};
    return leads ? row.of_lead : value;
  }

  /// The result of any form that is not `is_logarithmic`.
  KOKKOS_FORCEINLINE_FUNCTION Real value(Entry<Real> const& entry, Normaliser<Real> row,
                                         Summary<Real> const& inputs, Real ds) const {
    if (!entry.counts()) return 0;
    if (reads_output(form)) return sign * this->result(form, entry.y, entry.dy, row);
    Real const share = this->share(entry.x, entry.weight, inputs);
    if (form == Form::softmax) return share;
    return is_minus_infinity(entry.x) ? Real{0} : sign * this->gain * ds * as_written(share);
  }

  /// `inputs` sums up `x`, and `outputs` sums up `y` and `dy`.
  KOKKOS_FORCEINLINE_FUNCTION Real weight_gradient(Entry<Real> const& entry,
                                                   Summary<Real> const& inputs,
                                                   Summary<Real> const& outputs, Real ds) const {
    if (!entry.kept || this->is_empty(inputs)) return 0;
    Real const share = this->decay(entry.x, this->shift_for(inputs.max)) / inputs.sum;
    if (form == Form::log_softmax_adjoint) {
      if (equals_zero(entry.weight)) return 0 - (share * outputs.sum);
      if (entry.y > this->near_zero)
        return this->less_share(entry.y, entry.dy, outputs.sum) / entry.weight;
      return (entry.dy / entry.weight) - (share * outputs.sum);
    }
    if (is_minus_infinity(entry.x)) return 0;
    return share * (form == Form::softmax_adjoint ? entry.dy - outputs.sum : ds);
  }
};

} // namespace sporos::detail::softmax
