// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A warm call that does not fence can be captured in a CUDA graph. Other back ends check what that
// rests on: that it neither allocates nor fences.

#include "ad/fluxes.hpp"
#include "sparse/matrices.hpp"
#include "support/events.hpp"

#include <sporos/sparse.hpp>
#include <sporos/sporos.hpp>

using namespace ad_test;
using namespace sporos;

namespace {

using Table = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;

struct Squares {
  template <class T>
  KOKKOS_FUNCTION T operator()(Ends<T> const& u) const {
    return squared_norm(u[0] - u[1]);
  }
};

struct Replays {
  Exec exec = Kokkos::Experimental::partition_space(Exec{}, std::vector<int>{1})[0];
  Workspace<Memory> ws;

  /// `call` reads `input`, which changes after the capture, and writes to `output`.
  template <class Output>
  void check(char const* name, Table const& input, Output const& output,
             std::function<void()> const& call) const {
    Kokkos::fence();
    BOOST_TEST_INFO_SCOPE(name);
    std::function<void()> const replay = captured(call);
    Kokkos::deep_copy(input, view_of<double**>("changed", scaled(numbers_of(input), 0.5, 0.7),
                                               input.extent(0), input.extent(1)));
    auto const result_of = [&](std::function<void()> const& run) {
      Kokkos::deep_copy(output, 0);
      run();
      exec.fence();
      return numbers_of(output);
    };
    Numbers const replayed = result_of(replay);
    BOOST_TEST(std::ranges::count(replayed, 0) < std::ssize(replayed));
    BOOST_CHECK(close(replayed, result_of(call), 1e-11));
  }

  [[nodiscard]] std::function<void()> captured(std::function<void()> const& call) const {
#ifdef KOKKOS_ENABLE_CUDA
    call();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t made = nullptr;
    BOOST_TEST_REQUIRE(cudaStreamBeginCapture(exec.cuda_stream(), cudaStreamCaptureModeGlobal) ==
                       0);
    BOOST_CHECK_NO_THROW(call());
    BOOST_TEST_REQUIRE(cudaStreamEndCapture(exec.cuda_stream(), &graph) == 0);
    BOOST_TEST_REQUIRE(cudaGraphInstantiate(&made, graph) == 0);
    cudaGraphDestroy(graph);
    return [this, runnable = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
      BOOST_TEST(cudaGraphLaunch(runnable.get(), exec.cuda_stream()) == 0);
    };
#else
    BOOST_TEST(support::warm_costs(call) == "");
    exec.fence();
    return call;
#endif
  }
};

Table random_table(int rows, int columns) {
  return view_of<double**>(
      "table", random_numbers(static_cast<std::size_t>(rows) * columns, 1, 1, 2), rows, columns);
}

auto random_indices(int count, int end) {
  return view_of<int*>("indices", random_numbers(count, 2, 0, end), count);
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(graphs, Replays)

BOOST_AUTO_TEST_CASE(scatters_and_gathers) {
  for (auto const& sizes : {Vector{100, 10, 1}, Vector{70'001, 50'000, 1}, Vector{9000, 200, 64}}) {
    Table const v = random_table(sizes[0], sizes[2]), A = random_table(sizes[1], sizes[2]),
                y("y", sizes[0], sizes[2]);
    auto const I = random_indices(sizes[0], sizes[1]);
    auto const plan = make_plan(exec, A, I);
    check("scatter_add", v, A, [&] { scatter_add(exec, A, I, v, bounds::skip, ws); });
    check("sorted", v, A, [&] { scatter_add(exec, A, I, v, bounds::skip, strategy::sorted, ws); });
    check("reproducible", v, A,
          [&] { scatter_add(exec, A, I, v, bounds::skip, reproducible, ws); });
    check("plan", v, A, [&] { scatter(exec, A, plan, v, op::max, ws); });
    check("gather", A, y, [&] { gather(exec, y, A, plan, ws); });
    check("scatter_adjoint", A, y, [&] {
      scatter_adjoint(exec, none, y, A, I, v, A, op::mean, exclude_old, bounds::skip, ws);
    });
  }
}

BOOST_AUTO_TEST_CASE(softmax_and_expressions) {
  for (auto const& sizes : {Vector{300, 20}, Vector{2, 100'000}}) {
    Table const x = random_table(sizes[0], sizes[1]), y("y", sizes[0], sizes[1]),
                dx("dx", sizes[0], sizes[1]);
    Table const square("square", sizes[0], sizes[0]), wide = random_table(sizes[1], sizes[0]);
    Kokkos::View<double*, Memory> const sums("sums", sizes[0]);
    check("softmax", x, y, [&] { softmax(exec, y, x, ws); });
    check("softmax_adjoint", x, dx, [&] { softmax_adjoint(exec, dx, y, x, ws); });
    check("assign", x, y, [&] { assign(exec, y, lazy(x) * lazy(x), ws); });
    check("reduce", x, sums, [&] { reduce(exec, sums, lazy(x), axis(1), ws); });
    check("backward", x, dx, [&] { backward(exec, lazy(x, dx) * lazy(x), y, ws); });
    check("matmul", x, square, [&] { assign(exec, square, matmul(lazy(x), lazy(wide)), ws); });
  }
}

BOOST_AUTO_TEST_CASE(images) {
  Table const image = random_table(8, 8), points = random_table(5000, 2);
  Kokkos::View<double*, Memory> const samples("samples", 5000);
  check("sample", points, samples, [&] { sample(exec, samples, image, points, Sampler{}, ws); });
  check("deposit", points, image, [&] { deposit(exec, image, points, samples, Sampler{}, ws); });
}

BOOST_AUTO_TEST_CASE(sums_residuals_and_matrices) {
  Faces const faces(20, 5000, 1);
  Table const U = random_table(20, 2), R("R", 20, 2);
  auto const plan = make_plan(exec, U, faces.indices());
  auto const widths = faces.each_width();
  Kokkos::View<double, Memory> const total("total");
  Sparse const J = full(40, 40);
  check("autodiff_sum", U, R, [&] {
    autodiff_sum(exec, faces.count, Squares{}, gathered<2, 2>(U, R, plan), into(total), ws);
  });
  check("assemble_jacobian", U, J.values, [&] {
    assemble_jacobian(exec, J, scattered<2, 2>(R, plan), faces.count, Flux{},
                      gathered<2, 2>(U, plan), widths, bounds::skip, ws);
  });
}

BOOST_AUTO_TEST_SUITE_END()
