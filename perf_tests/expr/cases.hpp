// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

namespace perf::expr {

/// expr/<workload>/sporos with the loops that it is held to, and expr_near/<workload>/<change>
void add_cases(Suite& suite);

} // namespace perf::expr
