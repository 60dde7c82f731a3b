// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>

// Functions and divisions, by the GPU's own instructions where it has them.

#if SPOROS_CUDA_ARCH
#include <sporos/core/backend/cuda/arithmetic.hpp>
#else
#include <sporos/core/backend/portable/arithmetic.hpp>
#endif
