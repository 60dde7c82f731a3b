// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "accumulate/cases.hpp"
#include "harness/arrays.hpp"

#ifdef KOKKOS_ENABLE_CUDA

#include <sporos/indexing.hpp>

namespace perf::accumulate {
namespace {

/// Five gathers and five scatters of 1024 numbers, each of which adds 1 to every target.
void run_step(Case& run, bool is_captured) {
  constexpr int count = 1024;
  Array<float*> const ones("ones", count), values("values", count), sums("sums", count);
  Array<int*> const indices("indices", count);
  Kokkos::deep_copy(ones, 1);
  Kokkos::parallel_for(
      "perf::indices", Range(0, count), KOKKOS_LAMBDA(int k) { indices(k) = k * 37 % count; });
  sporos::Workspace<Memory> const workspace;
  Case::Call step = [&] {
    for (int i = 0; i < 5; ++i) {
      sporos::gather(Exec{}, values, ones, indices, sporos::bounds::skip, workspace);
      sporos::scatter_add(Exec{}, sums, indices, values, sporos::bounds::skip, workspace);
    }
  };
  step();
  if (is_captured) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t made = nullptr;
    cudaStreamBeginCapture(Exec{}.cuda_stream(), cudaStreamCaptureModeGlobal);
    step();
    cudaStreamEndCapture(Exec{}.cuda_stream(), &graph);
    cudaGraphInstantiate(&made, graph);
    cudaGraphDestroy(graph);
    step = [runnable = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
      cudaGraphLaunch(runnable.get(), Exec{}.cuda_stream());
    };
  }
  step();
  run.check(count_wrong(flatten(sums), KOKKOS_LAMBDA(int) { return 10; }));
  run.time(10.0 * 12 * count, step);
}

} // namespace

void add_graph_cases(Suite& suite) {
  suite.add("graph/step/calls", [](Case& run) { run_step(run, false); });
  suite.add("graph/step/captured", [](Case& run) { run_step(run, true); });
}

} // namespace perf::accumulate

#else

void perf::accumulate::add_graph_cases(Suite& /*suite*/) {}

#endif
