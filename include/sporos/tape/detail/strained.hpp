// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/displacements.hpp>

// The adjoint of a virial W(a, b), which is the sum of r[a] dE/dr[b] over the displacements r. With
// G for its gradient, the gradient by r is G dE/dr, plus the Hessian times the direction G^T r. So
// `hvp_sum` gives it, if a list moves its entries that way and adds the first part to what it
// sends.

namespace sporos::detail::tape {

template <class Mode, class List>
struct StrainedList : List {
  using T = typename Mode::T;
  using Real = typename Mode::Real;
  using Entry = typename List::Entry;
  static constexpr int axes = List::entry_leaves;

  Matrix<Real, axes, axes> strain;

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE ad::ListView<StrainedList, Seed> lift(Seed const& seed,
                                                                    int first) const {
    return {*this, seed, first};
  }

  [[nodiscard]] SPOROS_INLINE Entry entry(int j) const {
    Entry const r = List::entry(j);
    Entry moved = r;
    SPOROS_UNROLL_SMALL
    for (int b = 0; b < axes; ++b) {
      auto const& core = core_of(r[b]);
      Real rate = core.tangent(0);
      SPOROS_UNROLL_SMALL
      for (int a = 0; a < axes; ++a) rate += strain(a, b) * static_cast<Real>(primal(r[a]));
      moved[b] = in_place_of(r[b], T(core.value(), 0, rate, rate != 0));
    }
    return moved;
  }

  SPOROS_INLINE void add_entry(int j, T const* derivatives, bool recurs) const {
    T sent[axes];
    SPOROS_UNROLL_SMALL
    for (int a = 0; a < axes; ++a) {
      Real rate = derivatives[a].tangent(0);
      SPOROS_UNROLL_SMALL
      for (int b = 0; b < axes; ++b) rate += strain(a, b) * derivatives[b].value();
      sent[a] = T(0, 0, rate, true);
    }
    List::add_entry(j, sent, recurs);
  }

  SPOROS_INLINE void add(unsigned leaf, T const& derivative) const {
    T derivatives[axes];
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < axes; ++c)
      derivatives[c] = c == static_cast<int>(leaf % axes) ? derivative : T(0);
    add_entry(static_cast<int>(leaf / axes), derivatives, true);
  }
};

/// The gradient of a virial. Its step from term to term is 0 if that is a total.
template <class Number>
struct Strains {
  Number const* data;
  Index term_step;
  Index row_step;
  Index column_step;
};

template <class Mode, class Bound, class Number>
struct BoundStrained : Bound {
  Strains<Number> strains;

  [[nodiscard]] SPOROS_INLINE auto input(ad::Term<Mode> const& term,
                                         ad::TermMemory<Mode> const& memory) const {
    StrainedList<Mode, ad::DisplacementsInput<Mode, Bound>> list{Bound::input(term, memory), {}};
    Number const* const own = strains.data + (term.number * strains.term_step);
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Bound::axes * Bound::axes; ++i) {
      int const a = i / Bound::axes;
      int const b = i % Bound::axes;
      list.strain(a, b) =
          static_cast<typename Mode::Real>(own[(a * strains.row_step) + (b * strains.column_step)]);
    }
    return list;
  }
};

/// `Lists` are `Displacements` with a gradient and a direction.
template <class Lists, class Number>
struct Strained : Lists {
  Strains<Number> strains;

  template <class Mode, class Exec>
  auto bind(ad::SumDriver& sum, Exec const& exec) {
    auto const bound = Lists::template bind<Mode>(sum, exec);
    return BoundStrained<Mode, std::remove_const_t<decltype(bound)>, Number>{bound, strains};
  }
};

template <class Lists, class View>
auto strained(Lists const& lists, View const& gradient) {
  using Number = Leaf<Element<View>>;
  Array const array = describe<typename View::execution_space>(gradient);
  int const rank = array.shape.rank();
  bool const is_total = ad::virial_kind<View>() == ad::VirialKind::total;
  Strains<Number> strains{array.as<Number const>(), is_total ? 0 : array.stride[0], Lists::axes, 1};
  if constexpr (!SmallArray<Element<View>>) {
    strains.row_step = array.stride[rank - 2];
    strains.column_step = array.stride[rank - 1];
  }
  return Strained<Lists, Number>{lists, strains};
}

} // namespace sporos::detail::tape
