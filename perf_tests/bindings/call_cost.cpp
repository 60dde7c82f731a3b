// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The time of a scatter_add of 8 numbers from each compiled language. from_python.py has the same.

#include <sporos/indexing.hpp>
#include <sporos/sporos.h>

#include <benchmark/benchmark.h>

#include <cstdint>

extern "C" void scatter_from_fortran(double* a, int const* indices, double const* v, int n);

namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Device = Kokkos::DefaultExecutionSpace;
constexpr std::int64_t count = 8;

template <class Exec>
struct Arrays {
  Arrays() { Kokkos::deep_copy(indices, 1); }

  Kokkos::View<double*, Exec> a{"a", count};
  Kokkos::View<int*, Exec> indices{"indices", count};
  Kokkos::View<double*, Exec> v{"v", count};
};

template <class Exec>
void from_cpp(benchmark::State& state) {
  Arrays<Exec> const arrays;
  Exec const exec;
  while (state.KeepRunning()) sporos::scatter_add(exec, arrays.a, arrays.indices, arrays.v);
}

template <class Exec>
void from_c(benchmark::State& state) {
  Arrays<Exec> const arrays;
  sporos_memory const memory = std::same_as<Exec, Host> ? SPOROS_HOST : SPOROS_DEVICE;
  sporos_array const a = sporos_dense(arrays.a.data(), SPOROS_FLOAT64, memory, 1, &count);
  sporos_array const indices = sporos_dense(arrays.indices.data(), SPOROS_INT32, memory, 1, &count);
  sporos_array const v = sporos_dense(arrays.v.data(), SPOROS_FLOAT64, memory, 1, &count);
  while (state.KeepRunning()) {
    if (sporos_scatter_add(nullptr, &a, &indices, &v, nullptr) != SPOROS_OK)
      state.SkipWithError(sporos_last_error());
  }
}

#ifdef SPOROS_ENABLE_FORTRAN
void from_fortran(benchmark::State& state) {
  Arrays<Host> const arrays;
  while (state.KeepRunning())
    scatter_from_fortran(arrays.a.data(), arrays.indices.data(), arrays.v.data(), count);
}
#endif

} // namespace

int main(int argc, char** argv) {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark("host/c++", from_cpp<Host>);
  benchmark::RegisterBenchmark("host/c", from_c<Host>);
#ifdef SPOROS_ENABLE_FORTRAN
  benchmark::RegisterBenchmark("host/fortran", from_fortran);
#endif
  if (!std::is_same_v<Device, Host>) {
    benchmark::RegisterBenchmark("gpu/c++", from_cpp<Device>);
    benchmark::RegisterBenchmark("gpu/c", from_c<Device>);
  }
  benchmark::RunSpecifiedBenchmarks();
}
