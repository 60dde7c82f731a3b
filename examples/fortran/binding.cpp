// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The C functions that binding.f90 declares. Fortran's arrays are Views in LayoutLeft, and its
// indices are `one_based`, so nothing is transposed or renumbered. On a CPU nothing is copied.

#include <sporos/indexing.hpp>

#include <algorithm>
#include <exception>
#include <string>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;

template <class DataType>
using FortranArray = Kokkos::View<DataType, Kokkos::LayoutLeft, Kokkos::HostSpace>;

/// The array itself where kernels can reach it, and else a copy.
template <class DataType>
auto on_device(Exec const& exec, FortranArray<DataType> const& array) {
  auto view = Kokkos::create_mirror_view(Exec::memory_space(), array);
  Kokkos::deep_copy(exec, view, array);
  return view;
}

thread_local std::string last_error;

/// No exception may unwind into Fortran, so a call returns 0, or 1 with a message.
template <class Call>
int status_of(Call call) noexcept {
  try {
    Exec const exec;
    call(exec);
    exec.fence();
    return 0;
  } catch (std::exception const& error) {
    last_error = error.what();
    return 1;
  }
}

} // namespace

extern "C" {

void kernels_initialize() {
  Kokkos::initialize();
}

void kernels_finalize() {
  Kokkos::finalize();
}

/// Fills `text` as Fortran does a string: with blanks at the end, and no terminator.
void kernels_last_error(char* text, int length) {
  std::fill_n(text, length, ' ');
  last_error.copy(text, length);
}

/// local(:, a, e) = nodal(:, cells(a, e))
int kernels_gather(double* local, double* nodal, int* cells, int components, int node_count,
                   int corners, int cell_count) {
  return status_of([=](Exec const& exec) {
    FortranArray<double***> const result(local, components, corners, cell_count);
    auto const y = Kokkos::create_mirror_view(Exec::memory_space(), result);
    auto const A = on_device(exec, FortranArray<double**>(nodal, components, node_count));
    auto const I = on_device(exec, FortranArray<int**>(cells, corners, cell_count));
    sporos::gather(exec, y, A, sporos::at(Kokkos::ALL, sporos::one_based(I)));
    Kokkos::deep_copy(exec, result, y);
  });
}

/// nodal(:, cells(a, e)) += local(:, a, e)
int kernels_assemble(double* nodal, int* cells, double* local, int components, int node_count,
                     int corners, int cell_count) {
  return status_of([=](Exec const& exec) {
    FortranArray<double**> const result(nodal, components, node_count);
    auto const A = on_device(exec, result);
    auto const I = on_device(exec, FortranArray<int**>(cells, corners, cell_count));
    auto const v = on_device(exec, FortranArray<double***>(local, components, corners, cell_count));
    sporos::scatter_add(exec, A, sporos::at(Kokkos::ALL, sporos::one_based(I)), v);
    Kokkos::deep_copy(exec, result, A);
  });
}

} // extern "C"
