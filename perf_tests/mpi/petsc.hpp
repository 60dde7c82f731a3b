// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace petsc {

/// PETSc's start and end, if the benchmark was built with it.
void start();
void stop();

/// A call that adds the ghosts behind the `owned` entries of `array` to their owners, through the
/// `VecScatter` of a ghosted vector. It is empty without PETSc.
std::function<void()> ghost_sum(MPI_Comm comm, double* array, std::int64_t owned,
                                std::vector<std::int64_t> const& ghosts);

} // namespace petsc
