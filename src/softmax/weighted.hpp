// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/rules.hpp>

#include "softmax/vector_exp.hpp"

#include <Kokkos_Core.hpp>

// The sums of a row with weights, for `softmax` and for `log_softmax`. A kernel calls `bound` for
// each entry, then `add` for each, and then writes what `results` gives for each. Threads that
// share a row call `share_bounds` before they add and `share_terms` after, or else `join` whole
// sums. An entry of weight 0 counts for nothing, whatever it holds.

namespace sporos::detail::softmax {

template <class Real, class Exp>
struct WeightedSum {
  using Arithmetic = Rule<Real, Exp>;

  Summary<Real> row;

  KOKKOS_FORCEINLINE_FUNCTION void bound(Real x, Real weight) {
    row.max = weight != 0 && x > row.max ? x : row.max;
  }

  /// `other(value)` is that of another thread.
  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION void share_bounds(Other other) {
    row.max = Kokkos::fmax(row.max, other(row.max));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Arithmetic const& rule, Real x, Real weight) {
    Real const term = weight * rule.decay(x, rule.shift_for(row.max));
    row.sum += weight == 0 ? Real{0} : term;
  }

  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION void share_terms(Other other) {
    row.sum += other(row.sum);
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(Arithmetic const& rule, WeightedSum part) {
    Real const max = Kokkos::fmax(row.max, part.row.max);
    rule.raise(row, max);
    rule.raise(part.row, max);
    row.sum += part.row.sum;
  }

  struct Results {
    Summary<Real> row;

    KOKKOS_FORCEINLINE_FUNCTION Real operator()(Arithmetic const& rule, Real x, Real weight) const {
      return rule.share(x, weight, row);
    }
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Results results() const { return {row}; }
};

/// The largest term is kept apart from the rest, since its result consists of their ratio alone.
/// Weights are taken relative to the heaviest, so a factor common to all of them costs no digits.
template <class Real, class Exp>
struct WeightedLogSum {
  using Arithmetic = Rule<Real, Exp>;
  using Format = RealFormat<Real>;

  Real max = minus_infinity<Real>();
  Real heaviest = 0;
  Real lead = 0; ///< this and `rest` are multiplied by `boost()`
  Real rest = 0;

  KOKKOS_FORCEINLINE_FUNCTION void bound(Real x, Real weight) {
    max = weight != 0 && x > max ? x : max;
    heaviest = larger(heaviest, Kokkos::abs(weight));
  }

  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION void share_bounds(Other other) {
    max = Kokkos::fmax(max, other(max));
    heaviest = Kokkos::fmax(heaviest, other(heaviest));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Arithmetic const& rule, Real x, Real weight) {
    Real const term = (weight * boost()) * rule.decay(x, rule.shift_for(max));
    add_term(weight == 0 ? Real{0} : term);
  }

  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION void share_terms(Other other) {
    Real const other_lead = other(lead);
    add_terms(other_lead, other(rest));
  }

  /// Restates the terms for bounds that are no less than their own.
  KOKKOS_FORCEINLINE_FUNCTION void raise(Arithmetic const& rule, Real new_max, Real new_heaviest) {
    Real const unit = inverse_power(boost());
    Real const decay = rule.decay(max, rule.shift_for(new_max));
    max = new_max;
    heaviest = new_heaviest;
    Real const factor = decay * (unit * boost());
    lead *= factor;
    rest *= factor;
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(Arithmetic const& rule, WeightedLogSum part) {
    raise(rule, larger(max, part.max), larger(heaviest, part.heaviest));
    part.raise(rule, max, heaviest);
    add_terms(part.lead, part.rest);
  }

  /// Adds those of a sum with the same bounds.
  KOKKOS_FORCEINLINE_FUNCTION void add_terms(Real other_lead, Real other_rest) {
    rest += other_rest;
    add_term(other_lead);
  }

  /// Gives log(value * power) for a power of two, also where the product is not a normal number.
  struct ScaledLog {
    static constexpr Real lift = 0x1p60;

    Real power;
    Real of_tiny; ///< log(power / lift)

    KOKKOS_FORCEINLINE_FUNCTION static ScaledLog by(Real power) {
      return {power, Exp::log(power) - Real{60 * 0.6931471805599453}};
    }

    KOKKOS_FORCEINLINE_FUNCTION Real operator()(Real value) const {
      Real const product = value * power;
      bool const is_tiny = product < Format::least_normal;
      return Exp::log(is_tiny ? value * lift : product) + (is_tiny ? of_tiny : Real{0});
    }
  };

  struct Results {
    Real shift;
    ScaledLog scale; ///< of the weights
    Real of_sum;     ///< the logarithm of the sum with such weights
    Real of_lead;    ///< the result of the largest term if that dominates, and otherwise infinite

    KOKKOS_FORCEINLINE_FUNCTION Real operator()(Arithmetic const& rule, Real x, Real weight) const {
      Real const value = ((x - shift) * rule.gain) + (scale(weight) - of_sum);
      // The logarithms of the leading entry cancel, and leave only enough digits to recognise it.
      Real const result = Kokkos::abs(value - of_lead) < Real{0x1p-12} ? of_lead : value;
      return weight == 0 ? minus_infinity<Real>() : result;
    }
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Results results() const {
    Real const scale = inverse_power(heaviest);
    Real const of_sum = ScaledLog::by(scale < 1 ? scale : Real{1})(lead + rest);
    Real const ratio = Exp::quotient(rest, lead);
    Real const of_lead = 0 - Arithmetic::log_of_excess(larger(Real{-0.25}, ratio));
    Real const infinity = -minus_infinity<Real>();
    bool const is_empty = lead == 0 && rest == 0;
    return {Arithmetic::shift_for(max), ScaledLog::by(scale), is_empty ? infinity : of_sum,
            ratio > Real{-0.25} && ratio < Real{0.5} ? of_lead : infinity};
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static Real larger(Real most, Real x) { return x > most ? x : most; }

  /// A NaN goes to the rest.
  KOKKOS_FORCEINLINE_FUNCTION void add_term(Real term) {
    rest += term > lead ? lead : term;
    lead = larger(lead, term);
  }

  /// The normal power of two that brings `size` nearest to [1, 2).
  KOKKOS_FORCEINLINE_FUNCTION static Real inverse_power(Real size) {
    using Bits = typename Format::Bits;
    constexpr Real least = Format::least_normal;
    Real const normal = size < 1 / least ? larger(least, size) : 1 / least;
    return with_bits_of<Real>((Bits{2 * Format::bias} << Format::fraction_bits) -
                              (with_bits_of<Bits>(normal) & FloatBits<Real>::infinity));
  }

  /// It never makes a term smaller, since that of the heaviest weight may be no part of the sum.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real boost() const {
    return larger(Real{1}, inverse_power(heaviest));
  }
};

} // namespace sporos::detail::softmax
