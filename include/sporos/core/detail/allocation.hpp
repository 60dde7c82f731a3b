// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/temporaries.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstddef>
#include <exception>
#include <memory>
#include <string>

// All arrays that Sporos makes come from here, so that a lack of memory is a `MemoryError`.

namespace sporos::detail {

[[noreturn]] void throw_memory_error(char const* what, std::size_t bytes);

/// Uninitialised memory from some Kokkos memory space.
struct Buffer {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
};

class Context;

using Allocator = Buffer (*)(Context const& context, char const* label, std::size_t bytes);

bool runs_on_gpu(Context const& context);

/// Memory of the space of the context's instance, on that instance's device.
Buffer allocate_on_device(Context const& context, char const* label, std::size_t bytes);

/// What `make` returns, which allocates `bytes` for `what`. If it fails, the pools make room for
/// another try. The type of what Kokkos throws differs between its versions and back ends.
template <class Make>
auto allocating(char const* what, std::size_t bytes, Make const& make) {
  for (;;) {
    try {
      return make();
    } catch (std::exception const&) {
      if (release_temporaries() == 0) throw_memory_error(what, bytes);
    }
  }
}

/// `kokkos_malloc` knows only the default device, so a GPU's own memory comes from the instance.
template <class Space>
Buffer allocate(Context const& context, char const* label, std::size_t bytes) {
  if (std::same_as<Space, Kokkos::DefaultExecutionSpace::memory_space> && runs_on_gpu(context))
    return allocate_on_device(context, label, bytes);
  return allocating(label, bytes, [&] {
    return Buffer{{Kokkos::kokkos_malloc<Space>(label, bytes), &Kokkos::kokkos_free<Space>}, bytes};
  });
}

/// A View of one axis. `properties` are those of `Kokkos::view_alloc`, but for the label.
template <class View, class... Properties>
View allocate_view(char const* label, std::size_t size, Properties const&... properties) {
  return allocating(label, size * sizeof(typename View::value_type), [&] {
    return View(Kokkos::view_alloc(std::string(label), properties...), size);
  });
}

/// A `T` on the host, for something that kernels capture.
template <class T>
Kokkos::View<T, Kokkos::HostSpace> make_shared_view(char const* label) {
  return allocating(label, sizeof(T), [&] {
    return Kokkos::View<T, Kokkos::HostSpace>(
        Kokkos::view_alloc(Kokkos::SequentialHostInit, std::string(label)));
  });
}

} // namespace sporos::detail
