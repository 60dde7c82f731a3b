// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "mpi/pattern.hpp"
#include <sporos/core/detail/function_ref.hpp>

// A reproducible sum across ranks has the two passes of a local one. Between them all who hold a
// cell take its largest scale, and afterwards the owner adds their integers. Neither step rounds,
// so the bits cannot depend on which rank has which term.

namespace sporos::detail::mpi {

/// Row-major temporaries for the owned rows and then the ghosts.
struct ExactCells {
  Array scales;
  Array sums;
};

/// Empty ones, for terms of type `real`.
ExactCells exact_cells(Context& context, Pattern const& pattern, Type real, Array const& table);

/// `meanwhile` may still raise the scales of the owned rows.
void share_scales(Context& context, Pattern const& pattern, Array const& scales,
                  FunctionRef<void()> meanwhile);

/// Adds the sums of all ranks to `table`. `meanwhile` may still add to those of the owned rows.
void collect_sums(Context& context, Pattern const& pattern, Type real, Array const& table,
                  ExactCells const& cells, FunctionRef<void()> meanwhile);

/// All the steps, for a table of a real or complex summing type.
void sum_reproducibly(Context& context, Pattern const& pattern, Array const& table,
                      Array const& values, Strategy strategy);

} // namespace sporos::detail::mpi
