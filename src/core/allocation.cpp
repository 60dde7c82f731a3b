// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/detail/allocation.hpp>
#include <sporos/core/errors.hpp>

#include "core/pool.hpp"

#include <algorithm>
#include <string>

namespace sporos::detail {

void throw_memory_error(char const* what, std::size_t bytes) {
  throw MemoryError(std::string(what) + ": there is no memory for " + std::to_string(bytes) +
                    " more bytes");
}

bool runs_on_gpu(Context const& context) {
  return context.limits().is_gpu;
}

Buffer allocate_on_device(Context const& context, char const* label, std::size_t bytes) {
  // An empty View has no address, and Kokkos 4 rounds the size up to words.
  return allocate_on(context.instance(), label, std::max<std::size_t>((bytes + 7) / 8 * 8, 8));
}

} // namespace sporos::detail
