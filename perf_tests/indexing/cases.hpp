// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

namespace perf::indexing {

/// indexing/<workload>/<variant>
void add_table_cases(Suite& suite);

/// neighbourhood/<workload>/<change>/<variant>
void add_neighbourhood_cases(Suite& suite);

/// sweep/width-<w>/targets-<m>/<variant> and sweep/growth/<workload>/x<1 or 10>/<variant>
void add_sweep_cases(Suite& suite);

} // namespace perf::indexing
