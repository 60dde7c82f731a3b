// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/gpu_kernels.hpp"

template struct sporos::detail::softmax::GpuKernels<true>;
