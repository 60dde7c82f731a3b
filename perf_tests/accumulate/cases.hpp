// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

namespace perf::accumulate {

/// One sum at repeated indices through every call that adds, tuned and with no options.
void add_cases(Suite& suite);

/// A step of ten small calls, as they are and in a CUDA graph.
void add_graph_cases(Suite& suite);

} // namespace perf::accumulate
