// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>

// `ScratchAtomics` has the operations of `DeviceAtomics`, for a team's level-0 scratch.

#if SPOROS_CUDA_ARCH
#include <sporos/core/backend/cuda/scratch_atomics.hpp>
#else
#include <sporos/core/backend/portable/scratch_atomics.hpp>
#endif
