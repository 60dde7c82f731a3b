// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstddef>

// A call without a `Workspace` takes its temporaries from a pool for its instance, on that
// instance's device. They stay there for the next call, until `Kokkos::finalize`.

namespace sporos {

/// The most that the pools of one GPU, or of the host, keep between calls.
inline constexpr std::size_t most_kept_bytes = std::size_t{1} << 30;

/// The bytes that all pools hold.
std::size_t kept_temporaries();

/// Frees the pools that no call is using, and returns their bytes. Waits for the GPU if one of them
/// is there. After `scatter_add(exec, A, I, v, reproducible)`, `kept_temporaries()` is above 0, and
/// after this it is 0.
std::size_t release_temporaries();

} // namespace sporos
