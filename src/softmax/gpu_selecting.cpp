// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/gpu_kernels.hpp"
#include "softmax/selected_stretch.hpp"

namespace sporos::detail::softmax {

Kernel SelectingKernels::in_registers(Type type, Form form) {
  return for_stored_type(type, [&]<class T>(T) {
    constexpr int size = pack_bytes / sizeof(T);
    return reads_output(form) ? kernel_of<InRegisters<T, size, true, false, true>>()
                              : kernel_of<InRegisters<T, size, false, false, true>>();
  });
}

Kernel SelectingKernels::packed(Type type, Form form, bool has_mask) {
  return for_stored_type(type, [&]<class T>(T) {
    if (reads_output(form)) return kernel_of<Packed<MaskedStretch<T, true>>>();
    if (has_mask) return kernel_of<Packed<MaskedStretch<T, false>>>();
    return form == Form::softmax ? kernel_of<Packed<WeightedStretch<T, WeightedSum>>>()
                                 : kernel_of<Packed<WeightedStretch<T, WeightedLogSum>>>();
  });
}

Kernel SelectingKernels::masked_long_rows(Type type) {
  return for_stored_type(type, []<class T>(T) { return kernel_of<LongRows<T, false, true>>(); });
}

} // namespace sporos::detail::softmax
