// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/erased_call.hpp>

namespace sporos::detail::softmax {

/// The axis that a call works along.
struct RowAxis {
  int number = 0;
  bool is_ragged = false;
  Index segments = 0; ///< or groups
};

/// The array whose shape the others must have.
inline Array const& model_of(SoftmaxCall const& call) {
  return reads_output(call.form) ? call.y : call.x;
}

/// Throws for all that can be seen without reading an array.
RowAxis check_arguments(char const* function, SoftmaxCall const& call);

/// Under `bounds::check`, reads the offsets or the groups' indices, and fences.
void check_partition(Context const& context, SoftmaxCall const& call, RowAxis const& axis);

/// An array with one entry for each group, against which their indices are checked and sorted.
Array group_table(Index count);

} // namespace sporos::detail::softmax
