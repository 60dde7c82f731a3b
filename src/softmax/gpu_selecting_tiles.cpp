// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/gpu_kernels.hpp"
#include "softmax/weighted_tile.hpp"

namespace sporos::detail::softmax {

Kernel SelectingKernels::staged(Type type, Packing packing, Form form) {
  return (reads_output(form) ? staged_kernel<true, true>
                             : staged_kernel<false, true>)(type, packing, form);
}

Kernel SelectingKernels::weighted_log_tiles(Type type, Packing packing) {
  return for_stored_type(type, [&]<class T>(T) {
    return for_packing(packing, []<class How>(How) {
      return kernel_of<TileKernel<WeightedLogTile<T, How::value>>>();
    });
  });
}

} // namespace sporos::detail::softmax
