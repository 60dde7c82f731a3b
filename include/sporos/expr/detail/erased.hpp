// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/packed_members.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/expr/detail/misfit.hpp>
#include <sporos/indexing/detail/erased_call.hpp>

#include <cstdint>
#include <vector>

// The part of expressions that is compiled once, with their types erased.

namespace sporos::detail::expr {

/// A View that an expression reads.
struct Read {
  Array values;              ///< the part of it that the expression names
  Array gradient;            ///< all of it; false if there is none
  bool in_place;             ///< each element of the result reads only its own place
  bool adds_in_place = true; ///< the same for the gradient
};

using Reads = std::vector<Read>;

/// A stack that an expression reads.
struct StackRead {
  stack::MemberTable const* values;
  stack::MemberTable const* gradient; ///< null if there is none
};

using StackReads = std::vector<StackRead>;

/// Throws `AliasError` unless `output` is apart from all that is read, or may be `in_place` and is.
/// Returns whether it is apart.
bool require_apart(char const* function, Array const& output, Reads const& reads, bool in_place);

/// The same for each gradient in `reads`, where the incoming gradient has the shape `extents`.
void require_gradients_apart(char const* function, Reads const& reads, Shape const& extents,
                             bool overwrite);

/// The same between the stacks, and between those and the Views.
void require_stacks_apart(char const* function, Reads const& reads, StackReads const& stacks);

/// These read their arrays, fence, and throw `IndexError` for what lies outside `axis` of `source`.
/// If `reached` is an array, only those indices count where its broadcast is not 0.
void check_picked(Context const& context, Array const& indices, Array const& reached, int origin,
                  Sketch const& source, int axis);
void check_segments(Context const& context, Array const& offsets, Sketch const& source, int axis);

/// The one selector of a plan, after checking that it fits `source` and has indices of `rank`.
Selector planned_selector(PlanData const& plan, Sketch const& source, int rank);

/// Assigns to `sums` what `terms` has for each of its rows.
void sum_by_plan(Context& context, Array const& sums, PlanData const& plan, Array const& terms);

/// What messages call a temporary that holds an expression.
Name name_of_temporary();

void fill_with(Context const& context, Array const& to, int value);

void clear_gradients(Context const& context, Reads const& reads);
void clear_gradients(Context const& context, StackReads const& stacks);

/// For arrays of bytes: an entry of `to` tells whether any that it broadcasts to in `from` is set.
void merge_marks(Context const& context, Array const& to, Array const& from);

/// `out = a b` over the last two axes, for `float` or `double`. The batches of `a` and `b`
/// broadcast.
void multiply(Context& context, Array const& out, Array const& a, Array const& b);

enum class Factor : std::uint8_t { left, right };

/// Corrects `out = a b` to leave out the terms in which the factor `sparse` is 0. Only an entry
/// that is NaN can differ, so only those are computed again.
void leave_out_zeros(Context const& context, Array const& out, Array const& a, Array const& b,
                     Factor sparse);

/// Adds such a product to `out` in one pass, or does nothing and returns false.
bool try_add_product(Context const& context, Array const& out, Array const& a, Array const& b,
                     Factor gradient);

/// Adds each term to the cell of `gradient` that has its number in row-major order, unless that is
/// negative.
void add_terms(Context& context, Array const& gradient, Array const& cells, Array const& terms,
               IndexingOptions const& options);

/// Which terms of a reduction meet.
struct Grouping {
  unsigned axes;   ///< a bit for each that is reduced
  Array offsets{}; ///< if the one axis is cut into segments
};

/// Sums `terms` as `reproducible` promises. `out` lacks the axes, but for one with segments.
void sum_reproducibly(Context& context, Array const& out, Array const& terms,
                      Grouping const& grouping);

/// `incoming` in the type of the terms and with their rank. For a mean it is divided by their
/// count. `terms` needs no data.
Array gradient_of_results(Context& context, Operation operation, Array const& terms,
                          Array const& incoming, Grouping const& grouping);

/// A temporary with the gradient of the terms of products, given `gradient_of_results`.
Array gradient_of_factors(Context& context, Array const& terms, Array const& gradient,
                          Grouping const& grouping);

/// Without segments: repeats the results, which may lack the reduced axes, for all their terms.
Array spread_over_terms(Array const& results, Shape const& terms, Grouping const& grouping);

/// A temporary with the segment of each position on the axis, or -1 for one that is in none.
Index* segments_of_terms(Context& context, Shape const& terms, Grouping const& grouping);

} // namespace sporos::detail::expr
