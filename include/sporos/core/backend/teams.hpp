// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>

// How the launcher starts a kernel of teams on a GPU, and learns its registers.

#if defined(SPOROS_BACKEND_CUDA)
#include <sporos/core/backend/cuda/teams.hpp>
#elif defined(SPOROS_BACKEND_HIP)
#include <sporos/core/backend/hip/teams.hpp>
#else
#include <sporos/core/backend/portable/teams.hpp>
#endif
