// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace support {

/// What Kokkos Tools saw while a function ran.
struct Events {
  std::vector<std::string> kernels;
  std::vector<std::uint32_t> kernel_devices;
  std::vector<std::string> allocations;
  std::vector<std::string> fences;

  /// Bytes allocated under the labels of Sporos and not freed again.
  std::int64_t bytes_kept = 0;

  [[nodiscard]] auto launches_of(std::string_view label) const {
    return std::count(kernels.begin(), kernels.end(), label);
  }

  /// Every allocation and fence, by label; empty if there were none.
  [[nodiscard]] std::string costs() const {
    std::string text;
    for (auto const& label : allocations) text += "allocation \"" + label + "\"; ";
    for (auto const& label : fences) text += "fence \"" + label + "\"; ";
    return text;
  }
};

/// Listens to Kokkos Tools for as long as it lives. The callbacks are global, so one at a time.
class Listener {
public:
  Listener() {
    namespace tools = Kokkos::Tools::Experimental;
    heard() = {};
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_begin_parallel_scan_callback(on_kernel);
    tools::set_begin_fence_callback(on_fence);
    tools::set_allocate_data_callback(on_allocate);
    tools::set_deallocate_data_callback(on_free);
  }
  Listener(Listener const&) = delete;
  Listener& operator=(Listener const&) = delete;
  ~Listener() { Kokkos::Tools::Experimental::set_callbacks(_before); }

  static Events& heard() {
    static Events events;
    return events;
  }

private:
  static std::int64_t own_bytes(std::string_view label, std::uint64_t bytes) {
    return label.starts_with("sporos::") ? static_cast<std::int64_t>(bytes) : 0;
  }

  static void on_kernel(char const* label, std::uint32_t device, std::uint64_t*) {
    heard().kernels.emplace_back(label);
    heard().kernel_devices.push_back(device);
  }

  static void on_fence(char const* label, std::uint32_t, std::uint64_t*) {
    // Kokkos itself fences before it tells a tool of a kernel, and under SYCL before it copies a
    // functor that holds a View.
    std::string_view const name = label;
    if (!name.starts_with("Kokkos::Tools::") &&
        !name.starts_with("Kokkos::SYCLInternal::USMObject"))
      heard().fences.emplace_back(label);
  }

  static void on_allocate(Kokkos_Profiling_SpaceHandle, char const* label, void const*,
                          std::uint64_t bytes) {
    if (bytes == 0) return; // Under CUDA, Kokkos asks for that at each launch of a team policy.
    // Under SYCL, Kokkos copies functors to a ring of buffers, and replaces one that is too small.
    if (std::string_view(label) == "Kokkos::SYCL::USMObjectMem") {
      auto& fences = heard().fences;
      if (!fences.empty() && fences.back().starts_with("Kokkos::Impl::sycl_deallocate"))
        fences.pop_back();
      return;
    }
    heard().allocations.emplace_back(label);
    heard().bytes_kept += own_bytes(label, bytes);
  }

  static void on_free(Kokkos_Profiling_SpaceHandle, char const* label, void const*,
                      std::uint64_t bytes) {
    heard().bytes_kept -= own_bytes(label, bytes);
  }

  Kokkos::Tools::Experimental::EventSet _before = Kokkos::Tools::Experimental::get_callbacks();
};

template <class F>
Events events_of(F const& f) {
  Listener const listener;
  f();
  return Listener::heard();
}

/// The allocations and fences of the second of two runs.
template <class F>
std::string warm_costs(F const& f) {
  f();
  return events_of(f).costs();
}

} // namespace support
