// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// What every example needs around its kernels: a main function, copies, and printing.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace examples {

using Exec = Kokkos::DefaultExecutionSpace;

/// Calls `example(exec, arguments)`, which says whether it understood them. Returns the exit
/// status.
template <class Example>
int run_main_with(int argc, char** argv, char const* usage, Example example) {
  if (argc == 2 && (argv[1] == std::string_view("--help") || argv[1] == std::string_view("-h"))) {
    std::cout << usage;
    return EXIT_SUCCESS;
  }
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv); // Takes the --kokkos-... arguments away.
    if (example(Exec(), std::vector<std::string>(argv + 1, argv + argc))) return EXIT_SUCCESS;
    std::cerr << usage;
    return 2;
  } catch (std::exception const& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

/// The same for `example(exec, file)`, with one optional argument.
template <class Example>
int run_main(int argc, char** argv, char const* usage, Example example) {
  return run_main_with(argc, argv, usage, [&](Exec const& exec, auto const& arguments) {
    if (arguments.size() > 1 || (!arguments.empty() && arguments[0].starts_with('-'))) return false;
    example(exec, arguments.empty() ? std::nullopt : std::optional(arguments[0]));
    return true;
  });
}

template <class T>
Kokkos::View<T*> to_device(Exec const& exec, std::string const& label, std::vector<T> const& host) {
  Kokkos::View<T*> const view(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label),
                              host.size());
  Kokkos::deep_copy(exec, view,
                    Kokkos::View<T const*, Kokkos::HostSpace>(host.data(), host.size()));
  exec.fence();
  return view;
}

template <class T>
std::vector<T> to_host(Exec const& exec, Kokkos::View<T*> const& view) {
  std::vector<T> host(view.size());
  Kokkos::deep_copy(exec, Kokkos::View<T*, Kokkos::HostSpace>(host.data(), host.size()), view);
  exec.fence();
  return host;
}

/// Sums in extended precision, so that a long list does not spoil the printed digits.
inline double total(std::vector<double> const& values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
}

template <class T>
void print(std::string const& name, T const& value) {
  std::cout << std::left << std::setw(32) << name + ": " << std::setprecision(15) << value << '\n';
}

} // namespace examples
