// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/petsc.hpp"

#ifdef SPOROS_HAS_PETSC

#include <petscvec.h>

#include <memory>

// With this handler an error ends the program, so no result needs checking.
void petsc::start() {
  static_cast<void>(PetscInitializeNoArguments());
  static_cast<void>(PetscPushErrorHandler(PetscAbortErrorHandler, nullptr));
}

void petsc::stop() {
  static_cast<void>(PetscFinalize());
}

std::function<void()> petsc::ghost_sum(MPI_Comm comm, double* array, std::int64_t owned,
                                       std::vector<std::int64_t> const& ghosts) {
  std::vector<PetscInt> const ids(ghosts.begin(), ghosts.end());
  Vec made = nullptr;
  static_cast<void>(VecCreateGhostWithArray(comm, static_cast<PetscInt>(owned), PETSC_DECIDE,
                                            static_cast<PetscInt>(ids.size()), ids.data(), array,
                                            &made));
  std::shared_ptr<_p_Vec> const vector(made, [](Vec v) { static_cast<void>(VecDestroy(&v)); });
  return [vector] {
    static_cast<void>(VecGhostUpdateBegin(vector.get(), ADD_VALUES, SCATTER_REVERSE));
    static_cast<void>(VecGhostUpdateEnd(vector.get(), ADD_VALUES, SCATTER_REVERSE));
  };
}

#else

void petsc::start() {}
void petsc::stop() {}

std::function<void()> petsc::ghost_sum(MPI_Comm /*comm*/, double* /*array*/, std::int64_t /*owned*/,
                                       std::vector<std::int64_t> const& /*ghosts*/) {
  return {};
}

#endif
