// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Chooses how arrays are multiplied.

#include <sporos/expr/detail/erased.hpp>
#include <sporos/expr/detail/tile_kernel.hpp>

#include "expr/matmul/batch.hpp"
#include "expr/tuning.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <concepts>
#include <cstdlib>
#include <variant>

namespace sporos::detail::expr {

template <class T>
struct BlockKernel {
  Products<T> products;
  Divisor row_groups;
  Divisor column_groups;
  Divisor count;
  bool is_batch_fastest;
  bool is_gpu; ///< whose neighbouring lanes take neighbouring rows

  KOKKOS_FUNCTION void operator()(Index block) const {
    auto const split = [&block](Divisor const& by) {
      Index const whole = block;
      block = by.quotient(whole);
      return whole - (block * by.value());
    };
    Index const early = is_batch_fastest ? split(count) : 0;
    Index const i = split(row_groups);
    Index const j = split(column_groups);
    auto const one = products[is_batch_fastest ? early : block];
    multiply_block(one[0], one[1], one[2], products.rows, products.columns, products.inner,
                   is_gpu ? i : i * block_rows, is_gpu ? row_groups.value() : Index{1},
                   j * block_columns, Index{1});
  }
};

template <class T>
void multiply_by_blocks(Context const& context, Products<T> const& products) {
  Index const rows = ceil_div(products.rows, block_rows);
  Index const columns = ceil_div(products.columns, block_columns);
  bool const is_gpu = context.limits().is_gpu;
  bool const is_batch_fastest = is_gpu && products.batch.stride[0][0] == 1;
  for_each(context, "blocks", products.batch.size * rows * columns,
           BlockKernel<T>{products, Divisor(rows), Divisor(columns), Divisor(products.batch.size),
                          is_batch_fastest, is_gpu},
           products.inner);
}

template void multiply_by_blocks(Context const&, Products<float> const&);
template void multiply_by_blocks(Context const&, Products<double> const&);

template <class T>
struct SumStretches {
  Products<T> whole;
  T const* parts;
  Index size;
  Index count;

  KOKKOS_FUNCTION void operator()(Index i) const {
    double sum = 0;
    SPOROS_UNROLL_BY_4
    for (Index part = 0; part < count; ++part) sum += parts[(part * size) + i];
    Index const row = i / whole.columns;
    auto const out = whole[row / whole.rows][0];
    out.first[(row % whole.rows * out.row_step) + (i % whole.columns * out.column_step)] =
        static_cast<T>(sum);
  }
};

namespace {

template <class T>
bool multiply_in_tiles(Context& context, Products<T> const& p) {
  if (p.batch.rank > 1) return false;
  auto const array = [&](Matrices<T, Index> const& of, int n, Index rows, Index columns) {
    Strided<T, 3> all{of.first};
    all.set(0, p.batch.size, p.batch.stride[0][n]);
    all.set(1, rows, of.row_step);
    all.set(2, columns, of.column_step);
    return all;
  };
  Product<Stored<T, 3>, Stored<T, 3>> const node{
      {}, stored(array(p.a, 1, p.rows, p.inner)), stored(array(p.b, 2, p.inner, p.columns))};
  return std::visit(
      [&](auto const& exec) {
        return compute_in_tiles(exec, context, array(p.out, 0, p.rows, p.columns), node, node);
      },
      context.instance());
}

template <class T>
bool suits_slabs(Context const& context, Products<T> const& p) {
  return context.limits().is_gpu && std::min(p.rows, p.columns) >= tuning::least_slab_side;
}

/// A long `float` sum drifts, and a long product of few entries would leave most of a GPU idle.
template <class T>
bool needs_stretches(Context const& context, Products<T> const& p) {
  if (p.inner <= 2 * tuning::product_stretch) return false;
  if (std::same_as<T, float> && p.rows * p.columns <= small_table) return true;
  Index const teams = p.batch.size * ceil_div(p.rows, slab_side) * ceil_div(p.columns, slab_side);
  return suits_slabs(context, p) && !has_gpu_blas() && teams < context.limits().multiprocessors;
}

/// Stretches of the inner axis are products of their own, which are then summed in `double`.
template <class T>
void multiply_in_stretches(Context& context, Products<T> const& whole) {
  Context::Scope const scope(context);
  constexpr Index length = tuning::product_stretch;
  Index const count = ceil_div(whole.inner, length);
  Index const size = whole.batch.size * whole.rows * whole.columns;
  auto* const parts = context.take<T>(count * size);
  auto const multiply_stretches = [&](Products<T> const& p) {
    suits_slabs(context, p) ? multiply_by_slabs(context, p) : multiply_by_blocks(context, p);
  };

  Products<T> p = whole;
  p.out = {parts, p.columns, 1};
  Index matrices = p.rows * p.columns;
  for (int axis = 0; axis < p.batch.rank; matrices *= p.batch.extent[axis++].value())
    p.batch.stride[axis][0] = matrices;
  Index const full = whole.inner / length;
  if (full < count) {
    Products<T> last = p;
    last.inner -= full * length;
    last.out.first += full * size;
    last.a.first += full * length * p.a.column_step;
    last.b.first += full * length * p.b.row_step;
    multiply_stretches(last);
  }
  p.inner = length;
  p.batch.append(full, {size, length * p.a.column_step, length * p.b.row_step});
  multiply_stretches(p);
  for_each(context, "stretches", size, SumStretches<T>{whole, parts, size, count}, count);
}

template <class T>
Products<T> products_of(Array const& out, Array const& a, Array const& b) {
  int const row = out.shape.rank() - 2;
  auto const batched = [&](Array const& operand) {
    Shape shape = out.shape;
    for (int r = 0; r < 2; ++r)
      shape.extent[row + r] = operand.shape.extent[operand.shape.rank() - 2 + r];
    return operand.broadcast(shape);
  };
  auto const matrices = [&](Array const& array) {
    return Matrices<T, Index>{array.as<T>(), array.stride[row], array.stride[row + 1]};
  };
  Array const all_a = batched(a);
  Array const all_b = batched(b);
  return {
      matrices(out),
      matrices(all_a),
      matrices(all_b),
      out.shape.extent[row],
      out.shape.extent[row + 1],
      all_a.shape.extent[row + 1],
      {out.shape, memory_order(out, (1U << row) - 1), {out.stride, all_a.stride, all_b.stride}}};
}

/// A vendor's `gemm` is faster, but takes one product a call.
template <class T>
bool goes_by_slabs(Context const& context, Products<T> const& p) {
  return suits_slabs(context, p) && !(has_gpu_blas() && is_for_gemm(p));
}

template <class T>
void multiply_as(Context& context, Products<T> p) {
  if (multiply_in_tiles(context, p)) return;
  if (needs_stretches(context, p)) return multiply_in_stretches(context, p);
  if (goes_by_slabs(context, p)) return multiply_by_slabs(context, p);
  if (p.rows == 1 || (p.columns > 1 && std::abs(p.out.column_step) < std::abs(p.out.row_step)))
    p.transpose();
  multiply_large(context, p);
}

template <class T>
bool add_by_slabs(Context const& context, Products<T> const& p, Factor gradient) {
  if (std::max(p.rows, p.columns) < slab_side || needs_stretches(context, p) ||
      !goes_by_slabs(context, p))
    return false;
  multiply_by_slabs(context, p, gradient);
  return true;
}

} // namespace

void multiply(Context& context, Array const& out, Array const& a, Array const& b) {
  if (out.shape.size() == 0) return;
  if (a.shape.size() == 0) {
    fill_with(context, out, 0);
  } else if (out.type == Type::float32) {
    multiply_as(context, products_of<float>(out, a, b));
  } else {
    multiply_as(context, products_of<double>(out, a, b));
  }
}

bool try_add_product(Context const& context, Array const& out, Array const& a, Array const& b,
                     Factor gradient) {
  bool const repeats = std::ranges::any_of(row_major_order(out.shape),
                                           [&](int axis) { return out.stride[axis] == 0; });
  if (out.shape.size() == 0 || a.shape.size() == 0 || repeats) return false;
  return out.type == Type::float32
             ? add_by_slabs(context, products_of<float>(out, a, b), gradient)
             : add_by_slabs(context, products_of<double>(out, a, b), gradient);
}

} // namespace sporos::detail::expr
