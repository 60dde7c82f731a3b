// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

namespace sporos::detail {

/// Passes a functor of any size as a kernel argument; constant memory would wait for earlier work.
inline constexpr auto as_argument = Kokkos::Experimental::WorkItemProperty::HintLightWeight;

} // namespace sporos::detail
