// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

namespace perf::tape {

/// The gradient through the explicit steps of an elastic body, by its stiffness.
void add_elasticity_cases(Suite& suite);

} // namespace perf::tape
