// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>

#include <Kokkos_Core.hpp>

// From compute capability 9.0 and CUDA 12.1 on, the teams of a cluster run at the same time and can
// write to each other's scratch. Elsewhere a cluster is one team.

#if SPOROS_CUDA_ARCH >= 900 && CUDART_VERSION >= 12010
#include <sporos/core/backend/cuda/cluster.hpp>
#else
#include <sporos/core/backend/portable/cluster.hpp>
#endif
