// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/special_values.hpp>
#include <sporos/expr/detail/erased.hpp>
#include <sporos/expr/detail/tiling.hpp>

#include "core/grid.hpp"
#include "expr/tuning.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <utility>

namespace sporos::detail::expr {

/// Products `out = a b`, none of which is empty.
template <class T>
struct Products {
  Matrices<T, Index> out;
  Matrices<T, Index> a;
  Matrices<T, Index> b;
  Index rows;
  Index columns;
  Index inner;
  Grid<3> batch; ///< the offsets of a product in `out`, `a` and `b`

  /// Product `number` alone.
  [[nodiscard]] KOKKOS_FUNCTION Kokkos::Array<Matrices<T, Index>, 3>
  operator[](Index number) const {
    auto const offsets = batch(number);
    Kokkos::Array<Matrices<T, Index>, 3> one{{out, a, b}};
    for (int n = 0; n < 3; ++n) one[n].first += offsets[n];
    return one;
  }

  /// Makes them `out^T = b^T a^T`.
  void transpose() {
    std::swap(a, b);
    std::swap(rows, columns);
    for (auto* const of : {&out, &a, &b}) std::swap(of->row_step, of->column_step);
    for (auto& steps : batch.stride) std::swap(steps[1], steps[2]);
  }
};

/// One entry of a product, without the terms in which `sparse` is 0.
template <class T>
KOKKOS_FUNCTION T sum_without_zeros(T const* sparse, Index sparse_step, T const* other,
                                    Index other_step, Index inner) {
  // One running sum of `float` would lose digits that the product's own blocks keep.
  double total = 0;
  for (Index k = 0; k < inner && !is_nan(total); ++k) {
    T const weight = sparse[k * sparse_step];
    if (weight != 0) total += weight * other[k * other_step];
  }
  return static_cast<T>(total);
}

/// Whether the products are large or few enough for a call of `gemm` each.
template <class T>
bool is_for_gemm(Products<T> const& p) {
  return (p.rows * p.columns * p.inner >= tuning::gemm_work ||
          p.batch.size <= tuning::gemm_batch) &&
         std::max({p.rows, p.columns, p.inner}) <= INT_MAX;
}

/// Whether Kokkos Kernels has a vendor's `gemm` for the GPU.
bool has_gpu_blas();

inline constexpr int slab_side = 64;

/// On a GPU, through team scratch. With a `gradient` it adds to `out`, and leaves out the terms in
/// which that factor is 0.
template <class T>
void multiply_by_slabs(Context const& context, Products<T> products,
                       std::optional<Factor> gradient = {});

/// For products too large for a tile: by Kokkos Kernels where the build has it. In the strides of
/// `out`, a column is at least as close together as a row.
template <class T>
void multiply_large(Context& context, Products<T> const& products);

/// By blocks in registers, straight from memory.
template <class T>
void multiply_by_blocks(Context const& context, Products<T> const& products);

} // namespace sporos::detail::expr
