// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Keeps what a gradient leaves out of a product from spreading as 0 times NaN or infinity.

#include <sporos/core/detail/special_values.hpp>
#include <sporos/expr/detail/erased.hpp>

#include "core/elementwise.hpp"
#include "expr/matmul/batch.hpp"

namespace sporos::detail::expr {

template <class T>
struct SumWithoutZeros {
  T* out;
  T const* sparse;
  T const* other;
  Index sparse_step;
  Index other_step;
  Index inner;

  KOKKOS_FUNCTION void operator()(Offsets<3> const& at) const {
    if (!is_nan(out[at[0]])) return;
    out[at[0]] = sum_without_zeros(sparse + at[1], sparse_step, other + at[2], other_step, inner);
  }
};

void leave_out_zeros(Context const& context, Array const& out, Array const& a, Array const& b,
                     Factor sparse) {
  if (a.shape.size() == 0 || b.shape.size() == 0) return;
  struct Operand {
    Array first; ///< the first term of each sum
    Index step;
  };
  auto const along = [](Array const& array, int axis) {
    return Operand{array.slice(axis, 0, 1), array.stride[axis]};
  };
  Operand const left = along(a, a.shape.rank() - 1);
  Operand const right = along(b, b.shape.rank() - 2);
  Operand const& weights = sparse == Factor::left ? left : right;
  Operand const& other = sparse == Factor::left ? right : left;
  auto const correct = [&]<class T>(T* sums) {
    for_each_element(context, "leave_out_zeros",
                     SumWithoutZeros<T>{sums, weights.first.as<T>(), other.first.as<T>(),
                                        weights.step, other.step,
                                        a.shape.extent[a.shape.rank() - 1]},
                     out, weights.first, other.first);
  };
  if (out.type == Type::float32) {
    correct(out.as<float>());
  } else {
    correct(out.as<double>());
  }
}

} // namespace sporos::detail::expr
