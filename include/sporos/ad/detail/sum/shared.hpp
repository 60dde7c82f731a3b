// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/layers/outer_products.hpp>
#include <sporos/ad/detail/small_view.hpp>
#include <sporos/ad/detail/sum/source.hpp>

namespace sporos::detail::ad {

template <class Mode, class Bound>
struct WeightsInput {
  using Real = typename Mode::Real;
  using View = decltype(Bound::view);
  using Entry = typename decltype(Bound::reader)::template Result<View>;
  static constexpr int leaves = 0;
  static constexpr bool is_shared = true;

  Bound const& bound;
  Term<Mode> const& term;

  [[nodiscard]] SPOROS_INLINE int size() const { return bound.size; }

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE auto lift(Seed const& seed, int first) const {
    return LiftedView<WeightsInput, Seed>(*this, seed, first);
  }

  [[nodiscard]] SPOROS_INLINE View const& array() const { return bound.view; }

  [[nodiscard]] SPOROS_INLINE auto const& reader() const { return bound.reader; }

  [[nodiscard]] SPOROS_INLINE Entry read(auto... i) const {
    return bound.reader.read(bound.view, i...);
  }

  [[nodiscard]] SPOROS_INLINE int entry_count() const { return bound.view.extent_int(0); }

  [[nodiscard]] SPOROS_INLINE Entry entry(int j) const {
    static_assert(axes_of<View> == 1, "sporos::sum_over runs over a View of rank 1");
    return read(j);
  }

  SPOROS_INLINE void add_entry(int j, typename Mode::T const* derivatives, bool /*recurs*/) const {
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < leaves_in<Entry>; ++c) add((j * leaves_in<Entry>)+c, derivatives[c]);
  }

  /// The lanes of a warp mostly reach the same weight at the same time.
  SPOROS_INLINE void add(int leaf, typename Mode::T const& derivative) const {
    term.template add<shared_ways<false, 1>>(bound.to, 0, leaf, term.share(derivative));
  }

  SPOROS_INLINE void add_products(int first, TapedLayer<typename Mode::T> const& layer) const {
    add_outer_products<Mode::reproducible>(term, bound.to, first, layer);
  }
};

template <class Mode, class View, class Reader, bool Varies>
struct BoundWeights : Argument {
  View view;
  Reader reader;
  RowWriter to;
  int size;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term) const {
    using Input = WeightsInput<Mode, BoundWeights>;
    if constexpr (Varies) {
      return Input{*this, term};
    } else {
      return Held<typename Mode::T, Input>{{*this, term}};
    }
  }
};

/// An argument that is the same for every term, and a constant.
template <class X>
struct ConstantArgument : Argument {
  X value;

  template <class Exec>
  void announce(SumDriver& sum) {
    if constexpr (Kokkos::is_view_v<X>) sum.reads(describe_any<Exec>(value));
  }

  template <class Mode>
  [[nodiscard]] ConstantArgument bind(SumDriver& /*sum*/, auto const& /*exec*/) const {
    return *this;
  }

  [[nodiscard]] SPOROS_INLINE Fixed<X const&> input(auto const& /*term*/) const { return {value}; }
};

template <class From>
struct Shared : From {
  using View = decltype(From::values);
  static constexpr bool is_weights = From::varies;

  template <class Exec>
  void announce(SumDriver& sum) {
    static_assert(axes_of<View> < max_rank, "sporos::shared takes a View of at most 5 axes");
    this->template announce_arrays<Exec>(sum);
    sum.require_countable(describe_any<Exec>(this->values), size());
    if constexpr (From::varies && !From::holds_structs) sum.expect_weights(this->target);
  }

  template <class Mode, class Exec>
  auto bind(SumDriver& sum, Exec const& exec) {
    this->template prepare_target<Mode>(sum, exec, 1, size());
    if constexpr (From::holds_structs) sum.expect_weights(this->target);
    return BoundWeights<Mode, View, decltype(this->template reader<Mode>()), From::varies>{
        {},
        this->values,
        this->template reader<Mode>(),
        From::varies ? sum.open(as_one_row(this->target)) : RowWriter{},
        static_cast<int>(size())};
  }

private:
  [[nodiscard]] Index size() const { return this->values.size() * From::entry_leaves; }
};

} // namespace sporos::detail::ad
