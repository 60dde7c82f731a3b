// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/context.hpp>

#include "core/teams.hpp"
#include "softmax/job.hpp"

#include <cstdint>

namespace sporos::detail::rowwise {

/// A compiled kernel, with its type erased.
struct Kernel {
  KernelTraits (*traits)(Context const&) = nullptr;
  void (*launch)(Context const&, char const* step, Job const&) = nullptr;
};

template <class F>
void launch_job(Context const& context, char const* step, Job const& job) {
  launch_teams(context, step, job.tiling.shape, F{job});
}

template <class F>
Kernel kernel_of() {
  return {&kernel_traits<F>, &launch_job<F>};
}

/// Which neighbours in memory a thread loads at once.
enum class Packing : std::uint8_t { none, along, across };

/// The entries of a row that a thread holds in registers, and how many rows it does that for.
KOKKOS_INLINE_FUNCTION constexpr int register_entries(int entry_bytes, bool is_packed) {
  return is_packed && entry_bytes == 8 ? 2 : 4;
}

KOKKOS_INLINE_FUNCTION constexpr int register_rows(int entry_bytes, bool is_packed) {
  if (entry_bytes == 8) return is_packed ? 4 : 2;
  return is_packed && entry_bytes == 2 ? 8 : 4;
}

/// The GPU's kernels for arrays of one type, by whether the form `reads_output`.
template <bool ReadsOutput>
struct GpuKernels {
  static Kernel in_registers(Type type, bool is_packed);
  static Kernel staged(Type type, Packing packing);
};

/// The CPU's kernel, which converts any types to `real`.
Kernel host_kernel(Type real);

} // namespace sporos::detail::rowwise
