// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/allocation.hpp>
#include <sporos/core/detail/array.hpp>

#include <Kokkos_Core.hpp>

#include <memory>
#include <string>

// How kernels find the members of a stack: each slot has a number, and a record under it.

namespace sporos::detail::stack {

/// The words that describe a member to kernels: its address, or 0 if it has no elements, and then
/// the extent and the stride of each axis. Strides count elements.
KOKKOS_FORCEINLINE_FUNCTION constexpr int record_size(int rank) {
  return 1 + (2 * rank);
}

/// The grid in which the slots of a stack are numbered in row-major order. It is the stack's shape
/// with up to a quarter more on each axis but the first, so that few resizes change the numbers.
/// Stacks of one shape are numbered alike.
Shape numbering_of(Shape shape);

/// The row-major number of a position in a grid, or -1 if it lies outside.
Index number_in(Shape const& grid, Shape const& position);

Shape position_in(Shape const& grid, Index number);

/// A record for each position of `room`, in the stack's memory space. Those of no slot are 0.
struct RecordBlock {
  Buffer records;
  Shape room;
  std::shared_ptr<void const> members; ///< keeps alive what the records point to
};

/// A share in a block. It is a View, since a kernel may copy that, and then without counting.
using SharedBlock = Kokkos::View<RecordBlock, Kokkos::HostSpace>;

} // namespace sporos::detail::stack
