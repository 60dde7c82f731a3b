// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

namespace perf::ad {

/// The neo-Hookean energy and its stress, both row by row, by Sacado's fastest type. It is apart
/// from the other files, because Trilinos may bring its own Kokkos.
double neo_hookean_by_sacado(double const* deformation, double* stress);

/// Rusanov's flux between two `states` of 4 numbers, and its derivatives by each of those 8.
void rusanov_by_sacado(double const* states, double const* normal, double* flux, double* columns);

} // namespace perf::ad
