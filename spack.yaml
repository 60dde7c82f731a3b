# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# What Sporos, its tests and its benchmarks need. docs/install.md has the variants for CUDA.
spack:
  specs:
    - kokkos@4.5:5 +openmp cxxstd=20
    - kokkos-kernels +openmp
    - boost +test
    - benchmark
  concretizer:
    unify: true
  view: true
