// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/loop.hpp>

#include <array>

// The rewriting of a loop's variables that every kind of kernel shares.

namespace sporos::detail::expr {

/// The old number of each variable.
using Order = std::array<int, Shape::most>;

/// The variables by how far they move through memory, or through that of the first form if it
/// `leads`. Those of extent 1 come last.
Order order_in_memory(Forms const& forms, Shape const& extents, bool leads);

void reorder(Shape& extents, Order const& order);
void reorder(Forms& forms, int count, Order const& order);

/// One bit for each variable from `first + 1` to `last - 1` that, in every form, goes on where the
/// one before it ends.
unsigned continuations(Forms const& forms, Shape const& extents, int first, int last);

/// Gives the extent of each of those to the variable that it continues.
void merge(Shape& extents, unsigned continued);

/// Whether a GPU can move each pack as one, in every array where its entries are neighbours.
bool are_packs_aligned(Forms const& forms, Shape const& extents, int pack);

/// Whether every value of every form lies from 0 to 2^31.
bool are_offsets_narrow(Forms const& forms, Shape const& extents);

/// Whether packs are `Row::plain`, and `Row::taken` below each `take`.
bool are_packs_in_rows(Forms const& forms);

} // namespace sporos::detail::expr
