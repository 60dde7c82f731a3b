// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The gradient of `prod`: a term's is the product of the others. Dividing the whole product by the
// term would fail at 0 and at infinity, so those are counted instead of multiplied. It would also
// fail where the whole product leaves the range of `double` and the others' does not. So the rest
// is multiplied up to a power of two, which the sum of their logarithms then tells.

#include "core/elementwise.hpp"
#include "indexing/adjoint.hpp"
#include "indexing/operations.hpp"
#include "indexing/rescaled.hpp"

#include <cstdint>

namespace sporos::detail {
namespace {

// A tally has the zeros in its low half and the infinities above. Its top bit is always set in the
// table, so a gathered 0 shows an update that was skipped.
constexpr std::uint64_t one_zero = 1;
constexpr std::uint64_t one_infinity = std::uint64_t{1} << 32;
constexpr std::uint64_t one_nan = one_zero + one_infinity; // which is their product
constexpr std::uint64_t in_table = std::uint64_t{1} << 63;

/// A term, or a product of terms.
template <class T>
struct ProductFactor {
  T digits;     ///< the product of those that are not counted, up to a power of two
  double order; ///< its base-2 logarithm, roughly
  std::uint64_t tally;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double order_of(T x) {
  return Kokkos::log2(Kokkos::abs(x));
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION ProductFactor<T> split(T term) {
  if (term == T(0)) return {T(1), 0, one_zero};
  if constexpr (Complex<T>) {
    if (!Kokkos::isfinite(term.real()) || !Kokkos::isfinite(term.imag())) return {T(1), 0, one_nan};
  } else {
    if (Kokkos::isnan(term)) return {1.0, 0, one_nan};
    if (Kokkos::isinf(term)) return {Kokkos::copysign(1.0, term), 0, one_infinity};
  }
  return {rescaled(term), order_of(term), 0};
}

/// `digits` times the power of two that brings its logarithm nearest to `order`.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T with_order(T digits, double order) {
  constexpr double beyond_range = 4096;
  double const missing = Kokkos::round(order - order_of(digits));
  if (!Kokkos::isfinite(missing)) return digits;
  return times_power_of_two(digits,
                            static_cast<int>(Kokkos::clamp(missing, -beyond_range, beyond_range)));
}

/// `gradient` times the product of the terms other than `term`, conjugated if complex.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T times_others(T gradient, ProductFactor<T> const& all, T term) {
  ProductFactor<T> const own = split(term);
  std::uint64_t const rest = (all.tally & ~in_table) - own.tally;
  T others = rescaled(all.digits / own.digits);
  if (rest % one_infinity != 0) others *= 0.0;
  if (rest >= one_infinity) others *= double{Kokkos::Experimental::infinity_v<double>};
  if constexpr (Complex<T>) others = Kokkos::conj(others);
  return with_order(rescaled(gradient) * others, order_of(gradient) + all.order - own.order);
}

/// An array of factors, as three temporaries with the same strides.
struct FactorArrays {
  Array digits;
  Array orders;
  Array tallies;
};

template <class T>
struct ProductFactors {
  explicit ProductFactors(FactorArrays const& arrays)
      : digits(arrays.digits.as<T>()), orders(arrays.orders.as<double>()),
        tallies(arrays.tallies.as<std::uint64_t>()) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ProductFactor<T> get(Index i) const {
    return {digits[i], orders[i], tallies[i]};
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(Index i, ProductFactor<T> const& factor) const {
    digits[i] = factor.digits;
    orders[i] = factor.order;
    tallies[i] = factor.tally;
  }

  T* digits;
  double* orders;
  std::uint64_t* tallies;
};

FactorArrays factors_like(Context& context, Type type, Array const& model) {
  return {temporary_like(context, type, model), temporary_like(context, Type::float64, model),
          temporary_like(context, Type::uint64, model)};
}

template <class T>
void split_all(Context const& context, Array const& terms, FactorArrays const& into) {
  Scalars const term(terms);
  ProductFactors<T> const factors(into);
  for_each_element(
      context, "split_factors",
      KOKKOS_LAMBDA(Offsets<2> at) { factors.set(at[0], split(term.get<T>(at[1]))); }, into.digits,
      terms);
}

/// Multiplies each gradient by the product of the other terms, unless its update was skipped.
template <class T>
void weigh(Context const& context, Array const& gradients, FactorArrays const& of_cells,
           Array const& terms) {
  Scalars const gradient(gradients);
  Scalars const term(terms);
  ProductFactors<T> const products(of_cells);
  for_each_element(
      context, "weigh_by_others",
      KOKKOS_LAMBDA(Offsets<3> at) {
        ProductFactor<T> const all = products.get(at[0]);
        if (all.tally == 0) return;
        gradient.set(at[1], times_others(gradient.get<T>(at[1]), all, term.get<T>(at[2])));
      },
      of_cells.digits, gradients, terms);
}

/// Gives each old value its gradient, and then makes it one more factor of its cell.
template <class T>
void join_old_values(Context const& context, AdjointWork const& work,
                     FactorArrays const& of_cells) {
  Scalars const gradient(work.gradient);
  Scalars const before(work.before);
  ProductFactors<T> const products(of_cells);
  for_each_element(
      context, "join_old_values",
      KOKKOS_LAMBDA(Offsets<3> at) {
        ProductFactor<T> const all = products.get(at[0]);
        gradient.set(at[1], times_others(gradient.get<T>(at[1]), all, T(1)));
        ProductFactor<T> const old = split(before.get<T>(at[2]));
        products.set(at[0], {rescaled(all.digits * old.digits), all.order + old.order,
                             all.tally + old.tally});
      },
      of_cells.digits, work.gradient, work.before);
}

template <class T>
void adjoint_in(Context& context, AdjointWork const& work) {
  FactorArrays const products = factors_like(context, type_of<T>, work.gradient);
  fill(context, products.digits, 1);
  fill(context, products.orders, 0);
  fill(context, products.tallies, in_table);
  for_each_part(context, work, [&](Region const& box) {
    Array const terms = box.of(work.values);
    FactorArrays const own = factors_like(context, type_of<T>, terms);
    split_all<T>(context, terms, own);
    accumulate_part(context, work, box, products.digits, own.digits, Operation::rescaled_prod);
    accumulate_part(context, work, box, products.orders, own.orders, Operation::sum);
    accumulate_part(context, work, box, products.tallies, own.tallies, Operation::sum);
  });

  // The values need the result's gradient, so it is kept while the old values' takes its place.
  Array const incoming = converted(context, work.gradient.type, work.gradient);
  if (work.options.include_old) {
    join_old_values<T>(context, work, products);
  } else {
    int const zero = 0;
    fill_hit_rows(context, work.gradient, hits_of(context, work, work.gradient), 1,
                  describe<void>(zero));
  }
  if (!work.d_values) return;
  for_each_part(context, work, [&](Region const& box) {
    auto const of_updates = [&](Array const& table) { return gathered(context, work, box, table); };
    Array const part = of_updates(incoming);
    weigh<T>(
        context, part,
        {of_updates(products.digits), of_updates(products.orders), of_updates(products.tallies)},
        box.of(work.values));
    deliver(context, work, box, part);
  });
}

} // namespace

void adjoint_of_product(Context& context, AdjointWork const& work) {
  if (is_complex(work.gradient.type)) {
    adjoint_in<Kokkos::complex<double>>(context, work);
  } else {
    adjoint_in<double>(context, work);
  }
}

} // namespace sporos::detail
