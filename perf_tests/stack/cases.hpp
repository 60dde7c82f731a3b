// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

namespace perf::stack {

/// stack/<workload>/<variant>, stack_near/<workload>/<change>, stack_replace/<slots>/<variant> and
/// stack_deposit/<order>/<variant>
void add_cases(Suite& suite);

} // namespace perf::stack
