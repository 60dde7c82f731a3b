// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Plain atomics: as fast as anything while targets are spread out, and serial where they collide.

#include "indexing/strategies/strategies.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <variant>

namespace sporos::detail {
namespace {

template <class Op>
struct AtomicScatter {
  Op op;
  Batch batch;
  bool by_rows;
  Divisor fastest; ///< the width or the count
  Divisor copy_count;
  Index copy_size;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    Index const slow = fastest.quotient(i);
    Index const fast = i - (slow * fastest.value());
    Index const k = by_rows ? slow : fast;
    Index const row = batch.index(k);
    if (row < 0) return;
    auto const column = batch.columns(by_rows ? fast : slow);
    auto const value = batch.value<typename Op::Value>((k * batch.value_stride) + column[1]);
    auto* const cell =
        static_cast<typename Op::Total*>(batch.table) + (row * batch.row_stride) + column[0];
    Index const group = k / 32; // neighbours share a copy, so their atomics share cache lines
    Index const copy = group - (copy_count.quotient(group) * copy_count.value());
    apply_shared(op, cell + (copy * copy_size), op.lift(cell)(value));
  }
};

} // namespace

void scatter_atomic(Context const& context, Batch const& batch, Reduction const& reduction,
                    Copies copies) {
  bool const by_rows = batch.width() == 1 || batch.values_are_by_rows();
  std::visit(
      [&]<class Op>(Op const& op) {
        if constexpr (Op::has_atomics) {
          for_each(context, "atomic", batch.count() * batch.width(),
                   AtomicScatter<Op>{op, batch, by_rows,
                                     Divisor(by_rows ? batch.width() : batch.count()),
                                     Divisor(copies.count), copies.size});
        }
      },
      reduction);
}

} // namespace sporos::detail
