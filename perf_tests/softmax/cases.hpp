// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

namespace perf::softmax {

/// softmax/<workload>/<variant>, softmax_near/<workload>/<change>, softmax_lengths/<length>/forward
void add_cases(Suite& suite);

} // namespace perf::softmax
