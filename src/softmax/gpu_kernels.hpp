// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/in_registers.hpp"
#include "softmax/kernel.hpp"
#include "softmax/long_rows.hpp"
#include "softmax/packed.hpp"
#include "softmax/staged.hpp"
#include "softmax/tile_kernel.hpp"

#include <type_traits>

// Several source files instantiate these kernels, so that they compile side by side.

namespace sporos::detail::softmax {

/// Returns `f` of a value of the type in which `type` is stored. Without a GPU it compiles nothing.
template <class F>
Kernel for_stored_type([[maybe_unused]] Type type, [[maybe_unused]] F const& f) {
  if constexpr (has_gpu) {
    if (type == Type::float32) return f(float{});
    if (type == Type::float64) return f(double{});
    if constexpr (HalfPrecision<Half>) {
      if (type == Type::float16) return f(HalfBits{});
    }
    if constexpr (HalfPrecision<BrainHalf>) {
      if (type == Type::bfloat16) return f(BrainHalfBits{});
    }
  }
  return {};
}

template <bool ReadsOutput>
Kernel GpuKernels<ReadsOutput>::in_registers(Type type, Holding held) {
  return for_stored_type(type, [&]<class T>(T) {
    if (held.slots == 2) return kernel_of<InRegisters<T, 1, ReadsOutput, true>>();
    return held.size > 1 ? kernel_of<InRegisters<T, pack_bytes / sizeof(T), ReadsOutput>>()
                         : kernel_of<InRegisters<T, 1, ReadsOutput>>();
  });
}

/// Returns `f` of a constant of the packing.
template <class F>
Kernel for_packing(Packing packing, F const& f) {
  if (packing == Packing::along) return f(std::integral_constant<Packing, Packing::along>{});
  if (packing == Packing::across) return f(std::integral_constant<Packing, Packing::across>{});
  return f(std::integral_constant<Packing, Packing::none>{});
}

template <bool ReadsOutput, bool Selects>
Kernel staged_kernel(Type type, Packing packing, Form form) {
  return for_stored_type(type, [&]<class T>(T) {
    return for_packing(packing, [&]<class How>(How) {
      // No form that reads the output is logarithmic.
      return is_logarithmic(form)
                 ? kernel_of<
                       TileKernel<StagedTile<T, How::value, ReadsOutput, !ReadsOutput, Selects>>>()
                 : kernel_of<TileKernel<StagedTile<T, How::value, ReadsOutput, false, Selects>>>();
    });
  });
}

template <bool ReadsOutput>
Kernel GpuKernels<ReadsOutput>::staged(Type type, Packing packing, Form form) {
  return staged_kernel<ReadsOutput, false>(type, packing, form);
}

template <bool ReadsOutput>
Kernel GpuKernels<ReadsOutput>::packed(Type type) {
  return for_stored_type(type,
                         []<class T>(T) { return kernel_of<Packed<Stretch<T, ReadsOutput>>>(); });
}

template <bool ReadsOutput>
Kernel GpuKernels<ReadsOutput>::long_rows(Type type) {
  return for_stored_type(type, []<class T>(T) { return kernel_of<LongRows<T, ReadsOutput>>(); });
}

} // namespace sporos::detail::softmax
