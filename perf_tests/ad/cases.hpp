// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

namespace perf::ad {

/// Energies of a tetrahedral mesh.
void add_mesh_cases(Suite& suite);

/// Neighbour lists and shared weights.
void add_list_cases(Suite& suite);

} // namespace perf::ad
