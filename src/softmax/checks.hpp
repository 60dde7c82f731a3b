// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/engine.hpp>

namespace sporos::detail::rowwise {

/// The axis that a call works along.
struct RowAxis {
  int number = 0;
  bool is_ragged = false;
  Index segments = 0; ///< or groups
};

/// The array whose shape the others must have.
inline Array const& model_of(Call const& call) {
  return reads_output(call.form) ? call.y : call.x;
}

/// Throws for all that can be seen without reading an array.
RowAxis check_arguments(char const* function, Call const& call);

/// Under `bounds::check`, reads the offsets or the groups' indices, and fences.
void check_partition(Context const& context, Call const& call, RowAxis const& axis);

/// An array with one entry for each group, for the indexing engine to check and sort against.
Array group_table(Index count);

} // namespace sporos::detail::rowwise
