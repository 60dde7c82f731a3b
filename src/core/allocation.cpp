// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/detail/allocation.hpp>
#include <sporos/core/errors.hpp>

#include <string>

namespace sporos::detail {

void throw_memory_error(char const* what, std::size_t bytes) {
  throw MemoryError(std::string(what) + ": there is no memory for " + std::to_string(bytes) +
                    " more bytes");
}

} // namespace sporos::detail
