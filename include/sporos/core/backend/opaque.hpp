// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>

// Hides from the compiler what it would use to make a kernel slower.

#if SPOROS_CUDA_ARCH
#include <sporos/core/backend/cuda/opaque.hpp>
#else
#include <sporos/core/backend/portable/opaque.hpp>
#endif
