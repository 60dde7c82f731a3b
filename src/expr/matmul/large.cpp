// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Large products. Every matrix reaches Kokkos Kernels in one type, since each instance of its
// `gemm` takes long to compile.

#include "expr/matmul/batch.hpp"

#ifdef SPOROS_ENABLE_KOKKOS_KERNELS

#include "core/elementwise.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBlas3_gemm.hpp>

#include <algorithm>
#include <climits>
#include <variant>

namespace sporos::detail::expr {

template <class T>
struct BatchedGemm {
  using Matrix =
      Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
  using Plain = KokkosBatched::Trans::NoTranspose;

  Products<T> p;

  KOKKOS_FUNCTION static Matrix view(Matrices<T, Index> const& of, Index rows, Index columns) {
    return Matrix(of.first, Kokkos::LayoutStride(rows, of.row_step, columns, of.column_step));
  }

  void operator()(Index number) const {
    auto const one = p[number];
    KokkosBatched::SerialGemm<Plain, Plain, KokkosBatched::Algo::Gemm::Blocked>::invoke(
        T{1}, view(one[1], p.rows, p.inner), view(one[2], p.inner, p.columns), T{0},
        view(one[0], p.rows, p.columns));
  }
};

namespace {

/// A matrix as BLAS takes it: by columns, or as the transpose of one that is.
template <class T>
struct ByColumns {
  T* first;
  Index rows;
  Index columns;
  Index lead;
  bool is_transposed;

  /// `first` is null if the strides do not allow it.
  static ByColumns of(Matrices<T, Index> const& matrix, Index rows, Index columns) {
    auto const fits = [](Index height, Index step, Index width, Index lead) {
      return (height == 1 || step == 1) && (width == 1 || (lead >= height && lead <= INT_MAX));
    };
    if (fits(rows, matrix.row_step, columns, matrix.column_step))
      return {matrix.first, rows, columns, columns == 1 ? rows : matrix.column_step, false};
    if (fits(columns, matrix.column_step, rows, matrix.row_step))
      return {matrix.first, columns, rows, rows == 1 ? columns : matrix.row_step, true};
    return {nullptr, rows, columns, rows, false};
  }

  template <class Exec>
  [[nodiscard]] auto view() const {
    using Device = Kokkos::Device<Exec, typename Exec::memory_space>;
    using View = Kokkos::View<T**, Kokkos::LayoutLeft, Device, Kokkos::MemoryUnmanaged>;
    return View(View(first, lead, columns), Kokkos::pair<Index, Index>(0, rows), Kokkos::ALL);
  }
};

template <class T>
Array erased(Matrices<T, Index> const& of, Index rows, Index columns) {
  return {of.first, type_of<T>, {3, {rows, columns, 1}}, {of.row_step, of.column_step, 1}, {}};
}

/// One product. What BLAS cannot take as it is goes through a temporary.
template <class T>
void gemm(Context& context, Products<T> const& p, Index number) {
  Context::Scope const scope(context);
  auto const one = p[number];
  auto const input = [&](Matrices<T, Index> const& matrix, Index rows, Index columns) {
    auto operand = ByColumns<T>::of(matrix, rows, columns);
    if (operand.first == nullptr) {
      operand.first = context.take<T>(rows * columns);
      copy(context, erased<T>({operand.first, 1, rows}, rows, columns),
           erased(matrix, rows, columns));
    }
    return operand;
  };
  auto const a = input(one[1], p.rows, p.inner);
  auto const b = input(one[2], p.inner, p.columns);
  auto out = ByColumns<T>::of(one[0], p.rows, p.columns);
  bool const is_direct = out.first != nullptr && !out.is_transposed;
  if (!is_direct) out = {context.take<T>(p.rows * p.columns), p.rows, p.columns, p.rows, false};
  if (context.is_rehearsing()) return;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        KokkosBlas::gemm(exec, a.is_transposed ? "T" : "N", b.is_transposed ? "T" : "N", T{1},
                         a.template view<Exec>(), b.template view<Exec>(), T{0},
                         out.template view<Exec>());
      },
      context.instance());
  if (!is_direct) {
    copy(context, erased(one[0], p.rows, p.columns),
         erased<T>({out.first, 1, p.rows}, p.rows, p.columns));
  }
}

/// Kokkos Kernels counts in `int`, and its Views have no negative strides.
template <class T>
bool is_within_int(Products<T> const& p) {
  auto const spans = [](Matrices<T, Index> const& of, Index rows, Index columns) {
    return of.row_step >= 0 && of.column_step >= 0 &&
           (rows * of.row_step) + (columns * of.column_step) <= INT_MAX;
  };
  return spans(p.out, p.rows, p.columns) && spans(p.a, p.rows, p.inner) &&
         spans(p.b, p.inner, p.columns);
}

} // namespace

template <class T>
void multiply_large(Context& context, Products<T> const& p) {
  Index const work = p.rows * p.columns * p.inner;
  if (is_for_gemm(p)) {
    for (Index number = 0; number < p.batch.size; ++number) gemm(context, p, number);
  } else if (!context.limits().is_gpu && is_within_int(p)) {
    for_each_run(context, "batched_gemm", p.batch.size, work, [&](Index begin, Index end) {
      for (Index number = begin; number < end; ++number) BatchedGemm<T>{p}(number);
    });
  } else {
    // On a GPU, KokkosBatched gives a thread one entry, with two loads for each multiplication.
    multiply_by_blocks(context, p);
  }
}

#else

namespace sporos::detail::expr {

template <class T>
void multiply_large(Context& context, Products<T> const& products) {
  multiply_by_blocks(context, products);
}

#endif

bool has_gpu_blas() {
#if defined(KOKKOSKERNELS_ENABLE_TPL_CUBLAS) || defined(KOKKOSKERNELS_ENABLE_TPL_ROCBLAS)
  return true;
#else
  return false;
#endif
}

template void multiply_large(Context&, Products<float> const&);
template void multiply_large(Context&, Products<double> const&);

} // namespace sporos::detail::expr
