// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

/// Prints the energy of a chain of three springs, and the forces on its nodes.
void pull_springs(Kokkos::DefaultExecutionSpace const& exec);
