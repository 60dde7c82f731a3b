// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/reduction.hpp>
#include <sporos/expr/take.hpp>

namespace sporos::detail::expr {

template <class A, class B>
struct Product
    : Expression<Product<A, B>, ResultOf<ByRule<rule::Multiply>, A, B>, highest_rank<A, B>> {
  static constexpr int axes = highest_rank<A, B>;
  static constexpr bool has_gradient = passes_gradient<ByRule<rule::Multiply>, A, B>;
  static constexpr int products = 1;
  static constexpr Contents contents = (A::contents + B::contents).folded();

  A a;
  B b;

  /// The same node on other operands of these shapes.
  template <class OtherA, class OtherB>
  [[nodiscard]] SPOROS_INLINE static Product<OtherA, OtherB> over(OtherA const& left,
                                                                  OtherB const& right) {
    return {{}, left, right};
  }

  [[nodiscard]] SPOROS_INLINE Index inner_extent() const { return a.extent(rank_of<A> - 1); }

  [[nodiscard]] SPOROS_INLINE Index extent(int axis) const {
    Index const of_a = aligned_extent<axes>(a, axis);
    Index const of_b = aligned_extent<axes>(b, axis);
    return axis == axes - 1 || (axis != axes - 2 && of_a == 1) ? of_b : of_a;
  }

  SPOROS_MAY_CALL_HOST
  template <int L, class Binder>
  SPOROS_INLINE auto bind(AxisMap<axes, L> const& frame, Binder& binder) const {
    return binder.fold(*this, frame);
  }

  /// The frame of an operand, of which axis `Inner` from the end follows one more variable.
  template <class E, int Inner, int L>
  SPOROS_INLINE static AxisMap<rank_of<E>, L + 1> operand_axes(AxisMap<axes, L> const& frame) {
    AxisMap<rank_of<E>, L + 1> inner;
    SPOROS_UNROLL
    for (int r = 0; r < rank_of<E>; ++r) {
      if (r != rank_of<E> - Inner) inner.axis[r].add(1, frame.axis[axes - rank_of<E> + r]);
    }
    inner.axis[rank_of<E> - Inner].step[L] = 1;
    return inner;
  }

  template <int L, class Binder>
  SPOROS_INLINE auto fold(AxisMap<axes, L> const& frame, Binder& binder) const {
    auto terms = applied(ByRule<rule::Multiply>{}, a.bind(operand_axes<A, 1>(frame), binder),
                         b.bind(operand_axes<B, 2>(frame), binder));
    return Fold<Operation::sum, typename Product::value_type, decltype(terms), Constant<Index>, L>{
        terms, {{}, {}, inner_extent()}};
  }

  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& visitor, bool /*in_place*/) const {
    a.inspect(visitor, false);
    b.inspect(visitor, false);
  }
};

template <class A, class B>
SPOROS_INLINE auto product_of(A const& a, B const& b) {
  constexpr int inner_of_b = rank_of<B> > 1 ? rank_of<B> - 2 : 0;
  require_fit(a.extent(rank_of<A> - 1) == b.extent(inner_of_b), "matmul", a, b,
              "differ in their inner extents");
  require_fit(broadcast_together<2>(a, b), "matmul", a, b, "have batches that do not broadcast");
  if constexpr (rank_of<B> == 1) {
    return along_axis<Operation::sum>(widened<Index, true>(a * b), rank_of<A> - 1);
  } else if constexpr (rank_of<A> == 1) {
    return along_axis<Operation::sum>(widened<Index, true>(a * sporos::transpose(b)),
                                      rank_of<B> - 1);
  } else if constexpr (Widens<Index, true, Product<A, B>>) {
    return widened<Index, true>(Product<A, B>{{}, a, b});
  } else {
    return Product<A, B>{{}, a, b};
  }
}

} // namespace sporos::detail::expr
