// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/allocation.hpp>
#include <sporos/sporos.h>

#include <Kokkos_Core.hpp>

// What the C interface asks of a GPU's runtime.

namespace sporos::detail::bindings {

using Device = Kokkos::DefaultExecutionSpace;
using Host = Kokkos::DefaultHostExecutionSpace;

inline constexpr bool has_gpu = !std::same_as<Device, Host>;

/// An instance whose kernels go to the caller's stream.
Device instance_on_stream(char const* function, void* stream);

/// False if the runtime knows that kernels for `memory` cannot read the address.
bool may_reach(sporos_memory memory, void const* address);

Allocator allocator_for(sporos_memory memory);

} // namespace sporos::detail::bindings
