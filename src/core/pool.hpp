// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>

#include <cstddef>

namespace sporos::detail {

/// Where an instance's kernels run, and in which order.
Queue queue_of(Instance const& instance);

/// Memory of the instance's own space, on its own device.
Buffer allocate_on(Instance const& instance, char const* label, std::size_t bytes);

/// An arena for the context's instance that no other call is using.
Arena& borrow_from_pool(Context const& context);

/// Ends that loan, and frees what the pools of its device hold beyond their cap.
void return_to_pool(Context const& context, Arena& arena);

} // namespace sporos::detail
