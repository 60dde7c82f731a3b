// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Files with one call each, for scripts/compile_time, which picks one by defining its CASE_ macro.
// Each includes only its part's header.

#include <Kokkos_Core.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using List = Kokkos::View<double*>;
using Table = Kokkos::View<double**>;
using Indices = Kokkos::View<int*>;
using Cells = Kokkos::View<int**>;

#if defined(CASE_SCATTER_ADD)
#include <sporos/indexing.hpp>
void call(Exec const& exec, List const& A, Indices const& I, List const& v) {
  sporos::scatter_add(exec, A, I, v);
}

#elif defined(CASE_ACCUMULATOR)
#include <sporos/indexing.hpp>
void call(Exec const& exec, List const& A, Indices const& I, List const& v) {
  sporos::Accumulator acc(exec, A);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, v.size()),
      KOKKOS_LAMBDA(int k) { acc.access()(I(k)) += v(k); });
  acc.contribute(exec);
}

#elif defined(CASE_SOFTMAX)
#include <sporos/softmax.hpp>
void call(Exec const& exec, Table const& y, Table const& x) {
  sporos::softmax(exec, y, x);
}

#elif defined(CASE_SAMPLE)
#include <sporos/stack.hpp>
void call(Exec const& exec, List const& out, sporos::Stack<double**> const& stack,
          Indices const& which, Table const& coords) {
  sporos::sample(exec, out, stack, which, coords, sporos::Sampler{});
}

#elif defined(CASE_INTERPOLATE)
#include <sporos/stack.hpp>
void call(Exec const& exec, List const& out, Table const& image, sporos::Sampler sampler) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, out.size()),
      KOKKOS_LAMBDA(int k) { out(k) = sporos::interpolate(image, sampler, 0.3 * k, 0.5 * k); });
}

#elif defined(CASE_ASSIGN)
#include <sporos/expr.hpp>
void call(Exec const& exec, Table const& B, Table const& A) {
  auto const a = sporos::lazy(A);
  sporos::assign(exec, B, (a + a) * (a + a));
}

#elif defined(CASE_REDUCE)
#include <sporos/expr.hpp>
void call(Exec const& exec, List const& out, Table const& A) {
  sporos::reduce(exec, out, sporos::lazy(A) * A, sporos::op::max, sporos::axis(1));
}

#elif defined(CASE_MATMUL)
#include <sporos/expr.hpp>
void call(Exec const& exec, Table const& D, Table const& A, Table const& B, Table const& C) {
  sporos::assign(exec, D, sporos::matmul(A, B) + C);
}

#elif defined(CASE_BACKWARD)
#include <sporos/expr.hpp>
void call(Exec const& exec, Table const& A, Table const& dA, Indices const& I, Table const& w,
          Table const& dy) {
  sporos::backward(exec, sporos::take(sporos::lazy(A, dA), I) * w, dy);
}

#elif defined(CASE_INVERSE)
#include <sporos/small.hpp>
void call(Exec const& exec, Kokkos::View<sporos::Matrix<double, 3, 3>*> const& m) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, m.size()),
      KOKKOS_LAMBDA(int k) { m(k) = sporos::inverse(m(k)); });
}

#elif defined(CASE_AUTODIFF)
#include "energies.hpp"
void call(Exec const& exec, Kokkos::View<Corners<double>*> const& x) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, x.size()), KOKKOS_LAMBDA(int k) {
        auto const [value, dx] = sporos::autodiff(Volume{}, sporos::active(x(k)));
        x(k) = value * dx;
      });
}

#elif defined(CASE_AUTODIFF_SUM)
#include "energies.hpp"
void call(Exec const& exec, Table const& X, Table const& dX, Cells const& cells) {
  sporos::autodiff_sum(exec, cells.extent(0), Volume{}, sporos::gathered<4, 3>(X, dX, cells));
}

#elif defined(CASE_RAGGED_SUM)
#include "energies.hpp"
void call(Exec const& exec, Table const& X, Table const& dX, Indices const& neighbors,
          Indices const& offsets) {
  sporos::autodiff_sum(exec, X.extent(0), Pairs{}, sporos::each<3>(X, dX),
                       sporos::ragged<3>(X, dX, neighbors, offsets));
}

#elif defined(CASE_HESSIAN_SUM)
#include "energies.hpp"
#include <sporos/sparse.hpp>
void call(Exec const& exec, List const& D, Table const& X, Cells const& cells) {
  sporos::hessian_sum(exec, sporos::diagonal(D), cells.extent(0), Volume{},
                      sporos::gathered<4, 3>(X, cells));
}

#elif defined(CASE_MPI_SCATTER_ADD)
#include <sporos/mpi.hpp>
void call(Exec const& exec, List const& A, sporos::mpi::Plan<> const& plan, List const& v) {
  sporos::scatter_add(exec, A, plan, v);
}

#else
// NOLINTNEXTLINE(misc-use-internal-linkage): nothing calls it, and it must still be compiled
void call(Exec const& exec, List const& y, List const& x) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, y.size()), KOKKOS_LAMBDA(int k) { y(k) += 2 * x(k); });
}
#endif
