// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/erased_call.hpp>
#include <sporos/softmax/detail/full_rule.hpp>
#include <sporos/softmax/options.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

// How a team walks one row in the user's own kernel.

namespace sporos::detail::softmax {

template <class T>
inline constexpr bool holds_doubles = false;

template <InputArray T>
inline constexpr bool holds_doubles<T> = std::same_as<Element<T>, double>;

/// Half precision converts only to and from `float`.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To convert_real(From value) {
  if constexpr (HalfPrecision<To> || HalfPrecision<From>) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// Entry `i` of a row that may have one entry for all, or `otherwise` if there is no row.
template <class Real, class Row>
KOKKOS_FORCEINLINE_FUNCTION Real entry_or(Row const& row, Index i, Real otherwise) {
  if constexpr (InputArray<Row>) otherwise = convert_real<Real>(row(row.extent(0) == 1 ? 0 : i));
  return otherwise;
}

template <class Row, class Real>
KOKKOS_FORCEINLINE_FUNCTION void store_entry(Row const& row, Index i, Real value, bool adds) {
  if constexpr (InputArray<Row>) {
    row(i) = convert_real<Element<Row>>(adds ? value + convert_real<Real>(row(i)) : value);
  }
}

template <class Row>
KOKKOS_FUNCTION bool has_length(Row const& row, Index length, bool may_broadcast = false) {
  if constexpr (InputArray<Row>) {
    static_assert(rank_of<Row> == 1, "sporos: a team's softmax takes rank-1 arrays");
    return static_cast<Index>(row.extent(0)) == length || (may_broadcast && row.extent(0) == 1);
  } else {
    return true;
  }
}

/// Starts at -inf. `Kokkos::Max` does not in every version, nor under every flag.
template <class Real>
struct Largest {
  Real value = minus_infinity<Real>();

  KOKKOS_FORCEINLINE_FUNCTION void join(Largest const& other) {
    if (other.value > value) value = other.value;
  }
};

/// A Kokkos reducer for values that have a `join` of their own.
template <class Value>
struct Joining {
  using reducer = Joining;
  using value_type = Value;
  using result_view_type = Kokkos::View<Value, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

  Value* result;

  KOKKOS_FORCEINLINE_FUNCTION void init(Value& value) const { value = Value{}; }
  KOKKOS_FORCEINLINE_FUNCTION void join(Value& to, Value const& from) const { to.join(from); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value& reference() const { return *result; }
  [[nodiscard]] KOKKOS_FUNCTION result_view_type view() const { return result_view_type(result); }
  [[nodiscard]] KOKKOS_FUNCTION bool references_scalar() const { return true; }
};

/// The inputs of one row. Any of the arrays may be `None`.
template <class Real, class X, class Y, class Dy, class Keep, class Weights>
struct TeamRow {
  FullRule<Real> rule;
  Index length;
  X x;
  Y y;
  Dy dy;
  Keep keep;
  Weights weights;

  KOKKOS_FUNCTION Entry<Real> operator[](Index i) const {
    return {entry_or(keep, i, true), entry_or(weights, i, Real{1}),
            rule.sign * entry_or(x, i, Real{0}), entry_or(y, i, Real{0}), entry_or(dy, i, Real{0})};
  }

  /// `raise(i, max)` brings entry `i` into a maximum.
  template <class Team, class Raise>
  KOKKOS_FUNCTION Real max_of(Team const& team, Raise raise) const {
    Largest<Real> max;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team, length),
        [&](Index i, Largest<Real>& own) { raise(i, own.value); }, Joining<Largest<Real>>{&max});
    return max.value;
  }

  /// It is taken in double, since one thread may add up a whole long row.
  template <class Team, class Term>
  KOKKOS_FUNCTION Real sum_of(Team const& team, Term term) const {
    double sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team, length), [&](Index i, double& part) { part += term(i); },
        sum);
    return static_cast<Real>(sum);
  }

  template <class Team>
  KOKKOS_FUNCTION Real max_of_inputs(Team const& team, bool by_rank) const {
    return max_of(team, [&](Index i, Real& max) { rule.add_to_max(max, (*this)[i], by_rank); });
  }

  template <class Team>
  KOKKOS_FUNCTION Summary<Real> inputs(Team const& team) const {
    Real const max = max_of_inputs(team, false);
    return {max, sum_of(team, [&](Index i) { return rule.term((*this)[i], max); })};
  }

  template <class Team>
  KOKKOS_FUNCTION RowLogarithms<Real> logarithms(Team const& team) const {
    Real const max = max_of_inputs(team, rule.form == Form::logsumexp);
    LeadAndRest terms;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team, length),
        [&](Index i, LeadAndRest& own) { own.join(LeadAndRest{rule.term((*this)[i], max)}); },
        Joining<LeadAndRest>{&terms});
    return rule.logarithms(max, terms);
  }

  template <class Team>
  KOKKOS_FUNCTION Summary<Real> outputs(Team const& team) const {
    auto const alone = [this](Index i) {
      Summary<Real> one;
      rule.add_output(one, (*this)[i]);
      return one;
    };
    return {max_of(team, [&](Index i, Real& max) { max = Kokkos::max(max, alone(i).max); }),
            sum_of(team, [&](Index i) { return alone(i).sum; })};
  }
};

/// A constant, because device code may not call the host's `constexpr` functions.
template <class Assigns, class... Options>
inline constexpr bool team_takes =
    (Takes<ScaleOption, Masking, Weighting, Assigns>::template check<Options...>(), true);

/// `a` is x or y. Returns the row's logsumexp for that form, and 0 for the others.
template <Form Which, class Team, class Result, class A, class Dy, class... Options>
KOKKOS_FUNCTION double run_on_team(Team const& team, Result const& result, A const& a, Dy const& dy,
                                   double ds, Options const&... options) {
  using Assigns = std::conditional_t<is_adjoint(Which), Overwrite, None>;
  static_assert(team_takes<Assigns, Options...>);
  auto const keep = option_or<Masking>(MaskOption<None>{}, options...).keep;
  auto const w = option_or<Weighting>(WeightsOption<None>{}, options...);
  using Weights = decltype(w.values);
  constexpr bool wants_dw = InputArray<decltype(w.gradient)>;
  static_assert(is_adjoint(Which) || !InputArray<decltype(w.input)>,
                "sporos::weights with a gradient makes no sense for this call");
  require_reals<Result, A, Dy, Weights, decltype(w.gradient), decltype(w.input)>();

  auto const length = static_cast<Index>(a.extent(0));
  if (!has_length(a, length) || !has_length(result, length) || !has_length(dy, length) ||
      !has_length(keep, length, true) || !has_length(w.values, length, !wants_dw) ||
      !has_length(w.gradient, length) || !has_length(w.input, length)) {
    Kokkos::abort("sporos::softmax: the rows of a team's call differ in length");
  }

  using Real = std::conditional_t<holds_doubles<Result> || holds_doubles<A> || holds_doubles<Dy> ||
                                      holds_doubles<Weights>,
                                  double, float>;
  double const factor = option_or<ScaleOption>(ScaleOption{1}, options...).value;
  Scale const scale = split_scale(factor);
  if (!is_finite(factor)) Kokkos::abort("sporos::softmax: the scale must be finite");
  // Rounded to 0 or to infinity, the gain would make NaN of an entry of -inf, or of the maximum.
  double const least = Kokkos::Experimental::norm_min_v<Real>;
  double const most = Kokkos::Experimental::finite_max_v<Real>;
  auto const gain = static_cast<Real>(Kokkos::clamp(scale.gain, least, most));
  FullRule<Real> const rule{{gain}, static_cast<Real>(scale.sign), Which};
  using X = std::conditional_t<reads_output(Which), decltype(w.input), A>;
  using Y = std::conditional_t<reads_output(Which), A, None>;
  TeamRow<Real, X, Y, Dy, std::remove_const_t<decltype(keep)>, Weights> row{
      rule, length, {}, {}, dy, keep, w.values};
  if constexpr (reads_output(Which)) {
    row.x = w.input;
    row.y = a;
  } else {
    row.x = a;
  }

  team.team_barrier();
  double sum = 0;
  if constexpr (is_logarithmic(Which)) {
    RowLogarithms<Real> const logarithms = row.logarithms(team);
    if (Which == Form::logsumexp) {
      sum = rule.log_of_sum(logarithms);
    } else {
      Kokkos::parallel_for(Kokkos::TeamVectorRange(team, length), [&](Index i) {
        store_entry(result, i, rule.log_of_share(row[i], logarithms), false);
      });
    }
  } else {
    Summary<Real> const inputs =
        !reads_output(Which) || wants_dw ? row.inputs(team) : Summary<Real>{};
    Summary<Real> const outputs = reads_output(Which) ? row.outputs(team) : Summary<Real>{};
    auto const incoming = static_cast<Real>(ds);
    auto const normaliser =
        rule.normaliser(Which, reads_output(Which) ? outputs : inputs, incoming);
    bool const adds = is_adjoint(Which) && !has_option<Overwrite, Options...>;
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, length), [&](Index i) {
      Entry<Real> const entry = row[i];
      store_entry(result, i, rule.value(entry, normaliser, inputs, incoming), adds);
      if (wants_dw)
        store_entry(w.gradient, i, rule.weight_gradient(entry, inputs, outputs, incoming), adds);
    });
  }
  if (Which != Form::logsumexp) team.team_barrier();
  return sum;
}

} // namespace sporos::detail::softmax
