// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Small arrays for the manual's code, and checks of what it makes of them.
#pragma once

#include <Kokkos_Core.hpp>

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace manual {

using Exec = Kokkos::DefaultExecutionSpace;
using MemorySpace = Exec::memory_space;
using Member = Kokkos::TeamPolicy<Exec>::member_type;

void indexing_page(Exec const& exec);
void softmax_page(Exec const& exec);
void stack_page(Exec const& exec);
void expr_page(Exec const& exec);
void ad_page(Exec const& exec);
void sums_page(Exec const& exec);
void residuals_page(Exec const& exec);
void loops_page(Exec const& exec);
void atoms_page(Exec const& exec);
void materials_page(Exec const& exec);
void tape_page(Exec const& exec);

/// Where entry `k`, counted in row-major order, lies in a View.
template <class View>
std::size_t offset_of(View const& view, std::size_t k) {
  std::size_t offset = 0;
  if constexpr (View::rank() > 0) {
    for (std::size_t axis = View::rank(); axis-- > 0; k /= view.extent(axis))
      offset += k % view.extent(axis) * view.stride(axis);
  }
  return offset;
}

template <class Space, class T>
auto flat(T* data, std::size_t size) {
  return Kokkos::View<T*, Space>(data, size);
}

/// A View of `values` in row-major order, which are repeated if they are too few.
template <class DataType, class... Extents>
auto make(std::vector<typename Kokkos::View<DataType>::value_type> const& values,
          Extents... extents) {
  Kokkos::View<DataType> view("array", extents...);
  std::vector<typename Kokkos::View<DataType>::value_type> host(view.span());
  for (std::size_t k = 0; k < view.size(); ++k)
    host[offset_of(view, k)] = values[k % values.size()];
  Kokkos::deep_copy(flat<MemorySpace>(view.data(), view.span()),
                    flat<Kokkos::HostSpace>(host.data(), host.size()));
  return view;
}

template <class T = double>
auto list(std::vector<std::type_identity_t<T>> const& values) {
  return make<T*>(values, values.size());
}

inline void expect(char const* what, bool holds) {
  if (!holds) throw std::runtime_error(std::string("wrong: ") + what);
}

inline void expect(char const* what, double value, double expected) {
  if (std::abs(value - expected) <= 1e-5 * (1 + std::abs(expected))) return;
  throw std::runtime_error(std::string(what) + ": " + std::to_string(value) + " should be " +
                           std::to_string(expected));
}

/// Checks a View's first entries, in row-major order.
template <class View>
  requires Kokkos::is_view_v<View>
void expect(char const* what, View const& view, std::initializer_list<double> expected) {
  std::vector<typename View::value_type> host(view.span());
  Kokkos::deep_copy(flat<Kokkos::HostSpace>(host.data(), host.size()),
                    flat<MemorySpace>(view.data(), view.span()));
  std::size_t k = 0;
  for (double const value : expected) expect(what, host[offset_of(view, k++)], value);
}

} // namespace manual
