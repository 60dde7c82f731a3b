// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "expr/cases.hpp"

#include "expr/problem.hpp"

#include <sporos/expr.hpp>
#include <sporos/indexing.hpp>

#ifdef SPOROS_ENABLE_KOKKOS_KERNELS
#include <KokkosBlas3_gemm.hpp>
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

namespace perf::expr {

using sporos::lazy;
using Native = Kokkos::View<float**, Memory>;

namespace {

enum class Body : std::uint8_t { sporos, by_hand, range_policy };

void square_sums(Body body, Native const& out, Native const& A) {
  auto const a = lazy(A);
  int const rows = A.extent_int(0);
  int const columns = A.extent_int(1);
  if (body == Body::sporos) {
    sporos::map(
        Exec(), {rows, columns}, KOKKOS_LAMBDA(int i, int j) {
          float const x = (a + a)(i, j);
          out(i, j) = x * x;
        });
  } else if (body == Body::by_hand) {
    sporos::map(
        Exec(), {rows, columns}, KOKKOS_LAMBDA(int i, int j) {
          float const x = A(i, j) + A(i, j);
          out(i, j) = x * x;
        });
  } else {
    Kokkos::parallel_for(
        "perf::square_sums", Range(0, rows * columns), KOKKOS_LAMBDA(int p) {
          float const x = A.data()[p] + A.data()[p];
          out.data()[p] = x * x;
        });
  }
}

void product_entries(Body body, Native const& out, Native const& A, Native const& B) {
  auto const a = lazy(A);
  auto const b = lazy(B);
  if (body == Body::sporos) {
    sporos::map(
        Exec(), {out.extent(0), out.extent(1)},
        KOKKOS_LAMBDA(int i, int j) { out(i, j) = sporos::matmul(a, b)(i, j); });
  } else {
    sporos::map(
        Exec(), {out.extent(0), out.extent(1)}, KOKKOS_LAMBDA(int i, int j) {
          float total = 0;
          for (int k = 0; k < A.extent_int(1); ++k) total += A(i, k) * B(k, j);
          out(i, j) = total;
        });
  }
}

struct Setup {
  std::string name;
  Change change;
  int scale;

  [[nodiscard]] int part(int count) const { return std::max(count / scale, 1); }
  [[nodiscard]] int odd() const { return change == Change::odd ? 1 : 0; }
  [[nodiscard]] int rows() const { return part(8192) - (scale < 8192 ? odd() : 0); }
  [[nodiscard]] int columns() const { return 16384 - odd(); }
};

template <class T>
void sum_case(Case& run, Setup const& s) {
  Arrays arrays(s.change);
  auto const a = lazy(arrays.make<T**>(Stream::values, s.rows(), s.columns()));
  auto const b = lazy(arrays.make<T**>(Stream::old_values, s.rows(), s.columns()));
  auto const call = [&] { return sporos::sum(Exec(), (a + a) * (a + a) + b); };
  std::int64_t const total = total_of({Formula::term}, s.rows() * s.columns());
  run.check(call() == static_cast<T>(total) ? 0 : 1);
  run.label = description(s.name, "sum", {1, s.rows(), s.columns()}, total);
  run.time(2.0 * a.size() * sizeof(T), call);
}

template <class T>
void polynomial_case(Case& run, Setup const& s) {
  Arrays arrays(s.change);
  auto const a = lazy(arrays.make<T**>(Stream::values, s.rows(), s.columns()));
  auto const b = lazy(arrays.make<T**>(Stream::old_values, s.rows(), s.columns()));
  auto const out = arrays.make<T**>(Stream::indices, s.rows(), s.columns());
  auto const call = [&] { sporos::assign(Exec(), out, (a + a) * (a + a) * b + a); };
  call();
  Expected const expected{Formula::polynomial};
  run.check(count_wrong(flatten(out), expected));
  run.label = description(s.name, "polynomial", {1, s.rows(), s.columns()},
                          checksum(s.rows() * s.columns(), expected));
  run.time(3.0 * a.size() * sizeof(T), call);
}

template <int Side>
void batched_case(Case& run, Setup const& s) {
  int const side = Side - (Side > 3 ? s.odd() : 0);
  int const batch = (s.part(1 << 26) / (side * side)) | s.odd();
  Arrays arrays(s.change);
  auto const make = [&](Stream stream) {
    return arrays.make<double***>(stream, batch, side, side);
  };
  auto const e =
      sporos::matmul(make(Stream::values), make(Stream::old_values)) + make(Stream::indices);
  auto const out = make(Stream::values);
  auto const call = [&] { sporos::assign(Exec(), out, e); };
  call();
  Expected const expected{Formula::product_plus, side, side, side};
  run.check(count_wrong(flatten(out), expected));
  run.label =
      description(s.name, "batched", {batch, side, side}, checksum(batch * side * side, expected));
  run.time(4.0 * e.size() * sizeof(double), call);
}

enum class Fused : std::uint8_t { scatter, adjoint, planned };

/// rows-uniform, with the values gathered from as many rows and weighted. Its adjoint is the same
/// work with the roles of the two index arrays swapped.
template <class T, Fused Way = Fused::scatter>
void fused_case(Case& run, Setup const& s) {
  int const nodes = s.part(1 << 18);
  int const edges = s.part(1 << 22);
  int const width = 128 - s.odd();
  Arrays arrays(s.change);
  Graph const graph = make_graph(nodes, edges);
  auto const x = arrays.make<T**>(Stream::values, nodes, width);
  auto const w = arrays.make<T**>(Stream::old_values, edges, 1);
  auto const out = arrays.make<T**>(Stream::indices, nodes, width);
  sporos::Workspace<Memory> const workspace;
  auto const from = sporos::make_plan(Exec(), x, graph.from);
  auto const to = sporos::make_plan(Exec(), out, graph.to);
  auto const call = [&] {
    auto const messages = sporos::take(x, graph.from, sporos::bounds::skip);
    if constexpr (Way == Fused::planned) {
      sporos::scatter_add(Exec(), out, to, sporos::take(x, from) * w, workspace);
    } else if constexpr (Way == Fused::adjoint) {
      sporos::backward(Exec(), take(lazy(x, out), graph.to, sporos::bounds::skip) * w, messages,
                       workspace);
    } else {
      sporos::scatter_add(Exec(), out, graph.to, messages * w, sporos::bounds::skip, workspace);
    }
  };
  call();
  Tabulated const expected = messages_of(graph, nodes, width);
  run.check(count_wrong(flatten(out), expected));
  run.label =
      description(s.name, "fused", {edges, nodes, width}, checksum(nodes * width, expected));
  run.time((3.0 * nodes * width * sizeof(T)) + (edges * (8.0 + sizeof(T))), call);
}

/// The sums of `(A+A)^2 + B` along an axis, by `reduce` or as the gradient of a broadcast.
template <int Axis, bool IsAdjoint>
void axis_case(Case& run, Setup const& s) {
  Arrays arrays(s.change);
  auto const a = lazy(arrays.make<float**>(Stream::values, s.rows(), s.columns()));
  auto const b = lazy(arrays.make<float**>(Stream::old_values, s.rows(), s.columns()));
  int const count = Axis == 0 ? s.columns() : s.rows();
  Array<float*> const out("out", count);
  Array<float**> const kept(out.data(), Axis == 0 ? 1 : count, Axis == 0 ? count : 1);
  Array<float**> const unread("unread", kept.layout());
  sporos::Workspace<Memory> const workspace;
  auto const call = [&] {
    auto const e = (a + a) * (a + a) + b;
    if constexpr (IsAdjoint) {
      sporos::backward(Exec(), lazy(unread, kept), e);
    } else {
      sporos::reduce(Exec(), out, e, sporos::axis(Axis), workspace);
    }
  };
  call();
  run.check(count_wrong(flatten(out), sums_of({Formula::term}, s.rows() * s.columns(),
                                              Axis == 0 ? 1 : s.columns(), count)));
  run.time(2.0 * a.size() * sizeof(float), call);
}

void transpose_case(Case& run, Setup const& s) {
  Arrays arrays(s.change);
  auto const a = arrays.make<float**>(Stream::values, s.rows(), s.columns());
  auto const out = arrays.make<float**>(Stream::indices, s.columns(), s.rows());
  auto const call = [&] { sporos::assign(Exec(), out, sporos::transpose(a)); };
  call();
  run.check(count_wrong(flatten(out), Expected{Formula::transposed, s.columns(), 1, s.rows()}));
  run.time(2.0 * a.size() * sizeof(float), call);
}

Native native(Stream stream, int rows, int columns) {
  Native const view(Kokkos::view_alloc(Kokkos::WithoutInitializing, "native"), rows, columns);
  fill_small(flatten(view), stream);
  return view;
}

template <Body Which>
void map_case(Case& run, Setup const& s) {
  Native const a = native(Stream::values, s.rows(), s.columns());
  Native const out = native(Stream::indices, s.rows(), s.columns());
  square_sums(Which, out, a);
  run.check(count_wrong(flatten(out), Expected{Formula::square}));
  run.time(2.0 * a.size() * sizeof(float), [&] { square_sums(Which, out, a); });
}

template <Body Which>
void map_product_case(Case& run, Setup const& s) {
  int const inner = 20;
  int const columns = 2048;
  Native const a = native(Stream::values, s.rows(), inner);
  Native const b = native(Stream::old_values, inner, columns);
  Native const out = native(Stream::indices, s.rows(), columns);
  product_entries(Which, out, a, b);
  run.check(count_wrong(flatten(out), Expected{Formula::product, s.rows(), inner, columns}));
  run.time(1.0 * out.size() * sizeof(float), [&] { product_entries(Which, out, a, b); });
}

template <Body Which>
void gemm_case(Case& run, Setup const& s) {
  auto const side = static_cast<int>(4096 / std::sqrt(s.scale));
  Arrays arrays(Change::left);
  auto const make = [&](Stream stream) {
    return Array<double**, Kokkos::LayoutLeft>(arrays.make<double**>(stream, side, side).data(),
                                               side, side);
  };
  auto const a = make(Stream::values);
  auto const b = make(Stream::old_values);
  auto const out = make(Stream::indices);
  auto const call = [&] {
    if constexpr (Which == Body::sporos) sporos::assign(Exec(), out, sporos::matmul(a, b));
#ifdef SPOROS_ENABLE_KOKKOS_KERNELS
    if constexpr (Which == Body::by_hand) KokkosBlas::gemm(Exec(), "N", "N", 1.0, a, b, 0.0, out);
#endif
  };
  call();
  run.check(count_wrong(flatten(out), Expected{Formula::product, side, side, side}));
  run.time(3.0 * out.size() * sizeof(double), call);
}

} // namespace

void add_cases(Suite& suite) {
  using Run = void (*)(Case&, Setup const&);
  auto const add = [&](std::string const& name, Run body, Change change = Change::none) {
    suite.add(name,
              [body, setup = Setup{name, change, suite.scale()}](Case& run) { body(run, setup); });
  };
  auto const add_family = [&](std::string const& name, Run body, Run in_double = nullptr) {
    add("expr/" + name + "/sporos", body);
    add("expr_near/" + name + "/left", body, Change::left);
    add("expr_near/" + name + "/unaligned", body, Change::unaligned);
    add("expr_near/" + name + "/odd", body, Change::odd);
    if (in_double != nullptr) add("expr_near/" + name + "/double", in_double);
  };
  add_family("sum", sum_case<float>, sum_case<double>);
  add_family("polynomial", polynomial_case<float>, polynomial_case<double>);
  add_family("batched-3", batched_case<3>);
  add_family("batched-8", batched_case<8>);
  add_family("batched-32", batched_case<32>);
  add_family("fused-rows", fused_case<float>, fused_case<double>);
  add_family("planned-rows", fused_case<float, Fused::planned>);
  add("expr/backward-rows/sporos", fused_case<float, Fused::adjoint>);
  add("expr/reduce-rows/sporos", axis_case<1, false>);
  add("expr/reduce-columns/sporos", axis_case<0, false>);
  add("expr/backward-column/sporos", axis_case<1, true>);
  add("expr/backward-row/sporos", axis_case<0, true>);
  add("expr/transpose/sporos", transpose_case);
  add("expr/map/sporos", map_case<Body::sporos>);
  add("expr/map/by_hand", map_case<Body::by_hand>);
  add("expr/map/range_policy", map_case<Body::range_policy>);
  add("expr/map-matmul/sporos", map_product_case<Body::sporos>);
  add("expr/map-matmul/by_hand", map_product_case<Body::by_hand>);
  add("expr/gemm/sporos", gemm_case<Body::sporos>);
#ifdef SPOROS_ENABLE_KOKKOS_KERNELS
  add("expr/gemm/by_hand", gemm_case<Body::by_hand>);
#endif
}

} // namespace perf::expr
