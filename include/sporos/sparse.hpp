// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad.hpp>
#include <sporos/sparse/add_matrices.hpp>
#include <sporos/sparse/hessian.hpp>
#include <sporos/sparse/jacobian.hpp>

// Only `make_matrix` needs Kokkos Kernels.
#if __has_include(<KokkosSparse_CrsMatrix.hpp>)
#include <sporos/sparse/matrix.hpp>
#endif
