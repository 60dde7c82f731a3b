// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>

#include "softmax/job.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <cstdint>

namespace sporos::detail::softmax {

/// A compiled kernel, with its type erased.
struct Kernel {
  KernelTraits (*traits)(Context const&) = nullptr;
  void (*launch)(Context const&, char const* step, SoftmaxJob const&) = nullptr;
};

template <class F>
void launch_job(Context const& context, char const* step, SoftmaxJob const& job) {
  launch_teams(context, step, job.tiling.shape, F{job});
}

template <class F>
Kernel kernel_of() {
  return {&kernel_traits<F>, &launch_job<F>};
}

/// Which neighbours in memory a thread loads at once.
enum class Packing : std::uint8_t { none, along, across };

/// What a thread holds in registers: `slots` loads of `size` entries from each of `rows` rows.
struct Holding {
  int size;
  int slots;
  int rows;
};

/// Loads of single entries come in fours, which saves exchanges between lanes. In the
/// shortest rows they come in pairs, since there each store touches every sector of its rows.
constexpr Holding holding_for(int entry_bytes, int size, bool is_pair) {
  if (entry_bytes * size == static_cast<int>(pack_bytes)) return {size, 1, 4};
  if (is_pair) return {size, 2, entry_bytes == 8 ? 4 : 8};
  return {size, 4, entry_bytes * size == 8 ? 2 : 4};
}

/// The GPU's kernels for arrays of one type, by whether the form `reads_output`.
template <bool ReadsOutput>
struct GpuKernels {
  static Kernel in_registers(Type type, Holding held);
  static Kernel staged(Type type, Packing packing, Form form);
  static Kernel packed(Type type);
  static Kernel long_rows(Type type);
};

/// The GPU's kernels that only calls with a mask or weights need.
struct SelectingKernels {
  static Kernel in_registers(Type type, Form form);
  static Kernel packed(Type type, Form form, bool has_mask);
  static Kernel masked_long_rows(Type type);
  static Kernel staged(Type type, Packing packing, Form form);
  static Kernel weighted_log_tiles(Type type, Packing packing);
};

/// The CPU's kernel, which converts any types to `real`.
Kernel host_kernel(Type real);

} // namespace sporos::detail::softmax
