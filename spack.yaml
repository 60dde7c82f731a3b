# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Builds Sporos from this checkout: `spack -e . install`. docs/install.md lists the variants.
spack:
  specs:
    - sporos +openmp
  repos:
    sporos: spack/spack_repo/sporos
  develop:
    sporos:
      spec: sporos@=0.1.1
      path: .
  concretizer:
    unify: true
