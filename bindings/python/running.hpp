// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/function_ref.hpp>
#include <sporos/sporos.h>

#include <optional>

namespace sporos::python {

/// Starts Kokkos on first use, on the GPU that is named. Then runs `call` without the GIL, and
/// raises the exception that its status stands for.
void run(std::optional<int> gpu, detail::FunctionRef<sporos_status()> call);

} // namespace sporos::python
