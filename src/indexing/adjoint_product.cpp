// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The gradient of `prod`: a term's is the product of the others. Dividing the whole product by the
// term would fail at 0 and at infinity, so those are counted instead of multiplied. The rest is
// multiplied in double precision, where products of `float` terms neither vanish nor overflow
// early.

#include "core/elementwise.hpp"
#include "indexing/adjoint.hpp"
#include "indexing/operations.hpp"

#include <cstdint>

namespace sporos::detail {
namespace {

// A tally has the zeros in its low half and the infinities above. Its top bit is always set in the
// table, so a gathered 0 shows an update that was skipped.
constexpr std::uint64_t one_zero = 1;
constexpr std::uint64_t one_infinity = std::uint64_t{1} << 32;
constexpr std::uint64_t in_table = std::uint64_t{1} << 63;

template <class T>
struct Factor {
  T regular;
  std::uint64_t tally;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Factor<T> split(T term) {
  if (term == T(0)) return {T(1), one_zero};
  if constexpr (!Complex<T>) {
    if (Kokkos::isinf(term)) return {Kokkos::copysign(1.0, term), one_infinity};
  }
  return {term, 0};
}

/// `gradient` times the product of the terms other than `term`, conjugated if complex.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T times_others(T gradient, T product, std::uint64_t tally, T term) {
  Factor<T> const own = split(term);
  std::uint64_t const rest = (tally & ~in_table) - own.tally;
  bool const has_zero = rest % one_infinity != 0;
  T others = product / own.regular;
  if constexpr (Complex<T>) {
    return gradient * Kokkos::conj(has_zero ? others * 0.0 : others);
  } else {
    // A product that has overflowed is still a finite number beside a zero.
    if (has_zero && !Kokkos::isnan(others)) others = 0;
    if (rest >= one_infinity) others *= Kokkos::Experimental::infinity_v<double>;
    return gradient * others;
  }
}

/// Splits each term into a temporary of regular factors and one of tallies.
template <class T>
void split_all(Context const& context, Array const& terms, Array const& regulars,
               Array const& tallies) {
  Scalars const term(terms);
  T* const regular = regulars.as<T>();
  auto* const tally = tallies.as<std::uint64_t>();
  for_each_element(
      context, "split_factors",
      KOKKOS_LAMBDA(Offsets<2> at) {
        Factor<T> const factor = split(term.get<T>(at[1]));
        regular[at[0]] = factor.regular;
        tally[at[0]] = factor.tally;
      },
      regulars, terms);
}

/// Multiplies each gradient by the product of the other terms, unless its update was skipped.
template <class T>
void weigh(Context const& context, Array const& gradients, Array const& products,
           Array const& tallies, Array const& terms) {
  Scalars const gradient(gradients);
  Scalars const term(terms);
  T const* const product = products.as<T>();
  auto const* const tally = tallies.as<std::uint64_t>();
  for_each_element(
      context, "weigh_by_others",
      KOKKOS_LAMBDA(Offsets<3> at) {
        if (tally[at[0]] == 0) return;
        gradient.set(at[1], times_others(gradient.get<T>(at[1]), product[at[0]], tally[at[0]],
                                         term.get<T>(at[2])));
      },
      products, gradients, terms);
}

/// Gives each old value its gradient, and then makes it one more factor of its cell.
template <class T>
void join_old_values(Context const& context, AdjointWork const& work, Array const& products,
                     Array const& tallies) {
  Scalars const gradient(work.gradient);
  Scalars const before(work.before);
  T* const product = products.as<T>();
  auto* const tally = tallies.as<std::uint64_t>();
  for_each_element(
      context, "join_old_values",
      KOKKOS_LAMBDA(Offsets<3> at) {
        gradient.set(at[1],
                     times_others(gradient.get<T>(at[1]), product[at[0]], tally[at[0]], T(1)));
        Factor<T> const old = split(before.get<T>(at[2]));
        product[at[0]] *= old.regular;
        tally[at[0]] += old.tally;
      },
      products, work.gradient, work.before);
}

template <class T>
void adjoint_in(Context& context, AdjointWork const& work) {
  Array const products = temporary_like(context, type_of<T>, work.gradient);
  Array const tallies = temporary_like(context, Type::uint64, work.gradient);
  fill(context, products, 1);
  fill(context, tallies, in_table);
  for_each_part(context, work, [&](Region const& box) {
    Array const terms = box.of(work.values);
    Array const regulars = temporary_like(context, type_of<T>, terms);
    Array const counted = temporary_like(context, Type::uint64, terms);
    split_all<T>(context, terms, regulars, counted);
    accumulate_part(context, work, box, products, regulars, Operation::prod);
    accumulate_part(context, work, box, tallies, counted, Operation::sum);
  });

  // The values need the result's gradient, so it is kept while the old values' takes its place.
  Array const incoming = converted(context, work.gradient.type, work.gradient);
  if (work.options.include_old) {
    join_old_values<T>(context, work, products, tallies);
  } else {
    int const zero = 0;
    fill_hit_rows(context, work.gradient, hits_of(context, work, work.gradient), 1,
                  describe<void>(zero));
  }
  if (!work.d_values) return;
  for_each_part(context, work, [&](Region const& box) {
    Array const part = gathered(context, work, box, incoming);
    weigh<T>(context, part, gathered(context, work, box, products),
             gathered(context, work, box, tallies), box.of(work.values));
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
