// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>
#include <sporos/sparse/detail/places.hpp>

#include <cstdint>

namespace sporos::detail::sparse {

/// Adds a hash of the graph to `sum`, which is in the device's memory. It does not fence.
void add_fingerprint(Context const& context, Graph const& graph, Index rows, Index entries,
                     std::uint64_t* sum);

} // namespace sporos::detail::sparse
