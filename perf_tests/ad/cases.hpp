// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "harness/harness.hpp"

#include <algorithm>
#include <cmath>

namespace perf::ad {

inline int lattice_side(Suite const& suite, int at_full_size = 100) {
  return std::max(static_cast<int>(std::lround(at_full_size / std::cbrt(suite.scale()))), 2);
}

inline int sample_count(Suite const& suite) {
  return std::max((1 << 20) / suite.scale(), 1);
}

/// Energies of a tetrahedral mesh.
void add_mesh_cases(Suite& suite);

/// Energies of singular values on that mesh, and projected Hessians.
void add_material_cases(Suite& suite);

/// Elements with several quadrature points.
void add_element_cases(Suite& suite);

/// The residual of Euler's equations, its products and its Jacobian.
void add_euler_cases(Suite& suite);

/// Nested loops over neighbours.
void add_three_body_cases(Suite& suite);

/// Classical potentials on a crystal of silicon.
void add_potential_cases(Suite& suite);

/// A network on descriptors of that crystal.
void add_neural_cases(Suite& suite);

/// Neighbour lists and shared weights.
void add_list_cases(Suite& suite);

/// The same calls on arrays of another size, alignment, index type or layout.
void add_neighbourhood_cases(Suite& suite);

} // namespace perf::ad
