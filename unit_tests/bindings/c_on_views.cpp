// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// sporos.h in a program that has started Kokkos itself, on the default back end's memory.
#include <sporos/sporos.h>

#include <Kokkos_Core.hpp>
#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <vector>

namespace {

constexpr bool is_gpu =
    !std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

template <class T>
struct Numbers {
  Numbers(std::vector<T> from, sporos_type type) : view("numbers", from.size()) {
    Kokkos::deep_copy(view, Kokkos::View<T*, Kokkos::HostSpace>(from.data(), from.size()));
    auto const count = static_cast<std::int64_t>(from.size());
    array = sporos_dense(view.data(), type, is_gpu ? SPOROS_DEVICE : SPOROS_HOST, 1, &count);
  }

  [[nodiscard]] bool are(std::vector<T> const& wanted) const {
    auto const host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
    return std::vector<T>(host.data(), host.data() + host.size()) == wanted;
  }

  Kokkos::View<T*> view;
  sporos_array array{};
};

struct Scatter {
  Numbers<double> a{{0, 0, 0}, SPOROS_FLOAT64};
  Numbers<int> i{{2, 0, 2}, SPOROS_INT32};
  Numbers<double> v{{1, 2, 3}, SPOROS_FLOAT64};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(c_on_views, Scatter)

BOOST_AUTO_TEST_CASE(finalize_leaves_the_programs_kokkos_running) {
  BOOST_CHECK(sporos_initialize() == SPOROS_OK);
  BOOST_CHECK(sporos_finalize() == SPOROS_OK);
  BOOST_REQUIRE(Kokkos::is_initialized());
  BOOST_CHECK(sporos_scatter_add(nullptr, &a.array, &i.array, &v.array, nullptr) == SPOROS_OK);
  BOOST_CHECK(a.are({2, 0, 4}));
}

BOOST_AUTO_TEST_CASE(one_value_and_the_indices_of_a_plan_may_be_on_the_host) {
  int const indices[] = {1, 1, 0};
  std::int64_t const count = 3;
  float const half = 0.5F;
  sporos_array const list = sporos_dense(indices, SPOROS_INT32, SPOROS_HOST, 1, &count);
  sporos_array const value = sporos_dense(&half, SPOROS_FLOAT32, SPOROS_HOST, 0, nullptr);
  sporos_plan* plan = nullptr;
  BOOST_REQUIRE(sporos_plan_create(nullptr, &plan, &a.array, &list, nullptr) == SPOROS_OK);
  BOOST_CHECK(sporos_scatter_add(nullptr, &a.array, sporos_plan_array(plan), &value, nullptr) ==
              SPOROS_OK);
  BOOST_CHECK(a.are({0.5, 1, 0}));
  sporos_plan_destroy(plan);
}

BOOST_AUTO_TEST_CASE(offsets_may_start_at_one) {
  Numbers<int> const offsets({1, 3, 4}, SPOROS_INT32);
  sporos_options options{};
  options.segments = &offsets.array;
  options.one_based = 1;
  BOOST_CHECK(sporos_softmax(nullptr, &v.array, &a.array, &options) == SPOROS_OK);
  BOOST_CHECK(v.are({0.5, 0.5, 1}));
}

#ifdef KOKKOS_ENABLE_CUDA
BOOST_AUTO_TEST_CASE(memory_that_is_not_where_it_is_said_to_be_is_refused) {
  double host[] = {1, 2, 3};
  sporos_array wrong = v.array;
  wrong.data = host;
  BOOST_CHECK(sporos_scatter_add(nullptr, &a.array, &i.array, &wrong, nullptr) ==
              SPOROS_DEVICE_ERROR);
  wrong.memory = SPOROS_HOST;
  BOOST_CHECK(sporos_scatter_add(nullptr, &a.array, &i.array, &wrong, nullptr) ==
              SPOROS_DEVICE_ERROR);
  a.array.memory = SPOROS_HOST;
  BOOST_CHECK(sporos_softmax(nullptr, &a.array, &wrong, nullptr) == SPOROS_DEVICE_ERROR);
  BOOST_CHECK(a.are({0, 0, 0}));
}

// A capture records what is queued on its stream, and nothing else.
BOOST_AUTO_TEST_CASE(work_goes_to_the_callers_stream) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  sporos_context* context = nullptr;
  BOOST_REQUIRE(sporos_context_create(&context, stream) == SPOROS_OK);
  sporos_options options{};
  options.bounds = SPOROS_BOUNDS_SKIP;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  BOOST_CHECK(sporos_gather(context, &a.array, &v.array, &i.array, &options) == SPOROS_OK);
  BOOST_REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  BOOST_CHECK(a.are({0, 0, 0}));
  cudaGraphInstantiate(&runnable, graph, 0);
  cudaGraphLaunch(runnable, stream);
  BOOST_CHECK(sporos_synchronize(context) == SPOROS_OK);
  BOOST_CHECK(a.are({3, 1, 3}));
  sporos_context_destroy(context);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}
#endif

BOOST_AUTO_TEST_SUITE_END()
