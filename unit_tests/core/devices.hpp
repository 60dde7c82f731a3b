// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/launch.hpp>

// The makers' published limits. An MI250X counts as one of its two dies.

namespace devices {

inline constexpr sporos::Index kib = 1024;
inline constexpr sporos::Index mib = kib * kib;

// clang-format off
inline constexpr sporos::DeviceLimits
//                   SMs warp  team    SM teams    regs   default     an SM reserve     cache     opt-in block
    t4    {true,  40, 32, 1024, 1024, 16,  65536, 48 * kib,  64 * kib,   0,  4 * mib,  64 * kib, 256},
    l40s  {true, 142, 32, 1024, 1536, 24,  65536, 48 * kib, 100 * kib, kib, 96 * mib,  99 * kib, 128},
    v100  {true,  80, 32, 1024, 2048, 32,  65536, 48 * kib,  96 * kib,   0,  6 * mib,  96 * kib, 256},
    a100  {true, 108, 32, 1024, 2048, 32,  65536, 48 * kib, 164 * kib, kib, 40 * mib, 163 * kib, 128},
    h100  {true, 132, 32, 1024, 2048, 32,  65536, 48 * kib, 228 * kib, kib, 50 * mib, 227 * kib, 128},
    mi250x{true, 110, 64, 1024, 2048, 16, 131072, 64 * kib,  64 * kib,   0,  8 * mib,         0, 512};
// clang-format on

} // namespace devices
