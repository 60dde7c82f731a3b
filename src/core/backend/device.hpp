// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// What a back end tells of an instance: `limits_of`, `queue_on` and `is_being_captured`. The last
// two keep temporaries safe, so `SPOROS_PORTABLE_GPU` leaves them on.

#include "core/backend/portable/device.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include "core/backend/cuda/device.hpp"
#elif defined(KOKKOS_ENABLE_HIP)
#include "core/backend/hip/device.hpp"
#endif
