// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a sum checks before it writes anything.

#include <sporos/ad/detail/sum/driver.hpp>

#include <sporos/core/detail/overlap.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/bind.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/offsets.hpp"
#include "indexing/plan_data.hpp"

#include <algorithm>
#include <string>

namespace sporos::detail::ad {
namespace {

bool holds_structs(Array const& array) {
  return array.type == Type::uint8;
}

IndexReader reader_of(Array const& indices, Index term_stride, Index column_stride,
                      AxisRule const& rule, std::uint32_t mask = ~0U) {
  IndexReader reader(indices.data, indices.type, indices.shape.extent[0], term_stride, rule, mask);
  reader.column_stride = column_stride;
  return reader;
}

/// The extents without the leaves, whose count the compiler has checked.
Shape outline(Array const& array) {
  Shape shape = array.shape;
  shape.extent[shape.rank()] = 1;
  return shape;
}

void check_padded(Context const& context, Array const& source, Lists const& lists,
                  AxisRule const& rule, Index terms) {
  Scalars const counts(lists.counts);
  Scalars const indices(lists.indices);
  Index const width = lists.indices.shape.extent[1];
  Index const count_stride = lists.counts.stride[0];
  Index const row_stride = lists.indices.stride[0];
  Index const column_stride = lists.indices.stride[1];
  // Column `width` stands for a bad count.
  Index const bad = reduce<Kokkos::Min>(
      context, "check_lists", terms, KOKKOS_LAMBDA(Index k, Index & first) {
        Index const count = counts.integer(k * count_stride);
        Index column = count < 0 || count > width ? width : -1;
        for (Index j = 0; column < 0 && j < count; ++j) {
          Index const index = indices.integer((k * row_stride) + (j * column_stride));
          if (rule.bounds == Bounds::check && !rule.is_inside(index)) column = j;
        }
        if (column >= 0) first = Kokkos::min(first, (k * (width + 1)) + column);
      });
  Index const term = bad / (width + 1);
  Index const column = bad % (width + 1);
  if (term >= terms) return;
  if (column == width) {
    fail<IndexError>(context.function(), "count ", offset_at(context, lists.counts, term),
                     " at position ", term, " of ", lists.counts.name, " does not fit the ", width,
                     " columns of ", lists.indices.name);
  }
  std::ostringstream place;
  place << " at position (" << term << ", " << column << ") of " << lists.indices.name;
  fail_outside(context.function(), offset_at(context, lists.indices.slice(1, column, 1), term),
               lists.indices.type, place.str(), source, 0, lists.origin);
}

/// What lies outside all the lists is spare room, and may hold anything.
void check_listed(Context const& context, Array const& source, Lists const& lists,
                  AxisRule const& rule, Index terms) {
  Scalars const indices(lists.indices);
  Index const stride = lists.indices.stride[0];
  Index const begin = offset_at(context, lists.offsets, 0);
  Index const end = offset_at(context, lists.offsets, terms);
  Index const bad = reduce<Kokkos::Min>(
      context, "check_lists", end - begin, KOKKOS_LAMBDA(Index i, Index & first) {
        if (!rule.is_inside(indices.integer((begin + i) * stride)))
          first = Kokkos::min(first, begin + i);
      });
  if (bad >= end) return;
  std::ostringstream place;
  place << " at position " << bad << " of " << lists.indices.name;
  fail_outside(context.function(), offset_at(context, lists.indices, bad), lists.indices.type,
               place.str(), source, 0, lists.origin);
}

} // namespace

void SumDriver::reads(Array const& array, bool own_place) {
  if (array) inputs_.push_back({array, own_place, false});
}

void SumDriver::writes(Array const& array, bool may_replace_input) {
  if (array) outputs_.push_back({array, may_replace_input, false});
}

void SumDriver::adds_to(Array const& array) {
  if (array) outputs_.push_back({array, false, true});
}

void SumDriver::announce(Array const& source, int width, Array const& gradient,
                         Array const& direction, bool own_place) {
  if (width > 0 && source.shape.extent[1] != width) {
    fail<ShapeError>(context_.function(), source.name, " has shape ", source.shape,
                     ", but its rows should have ", width, " entries");
  }
  for (Array other : {gradient, direction}) {
    other.shape = other ? outline(other) : outline(source);
    require_shape(context_.function(), other, outline(source), source.name);
  }
  reads(source, own_place);
  reads(direction);
  adds_to(gradient);
}

void SumDriver::require_row_for_each_term(Array const& array) const {
  if (array.shape.extent[0] >= terms_) return;
  fail<ShapeError>(context_.function(), "there are ", terms_, " terms, but ", array.name,
                   " has shape ", array.shape);
}

void SumDriver::require_countable(Array const& array, Index leaves) const {
  if (leaves < Index{1} << 30) return;
  fail<LimitError>(context_.function(), array.name, " has ", leaves,
                   " numbers, and a term takes fewer than 2^30");
}

void SumDriver::require_leaves(Array const& array, Index leaves, int wanted) const {
  if (leaves == wanted) return;
  fail<ShapeError>(context_.function(), array.name, " has room for ", leaves,
                   " numbers, but its active argument has ", wanted);
}

IndexReader SumDriver::corners(Array const& source, Selectors const& where, int corners) {
  char const* const function = context_.function();
  bind(function, source, where, settings_.bounds);
  Selectors const& own = where.plan != nullptr ? where.plan->selectors : where;
  Selector const& selector = own.list[0];
  Array const& indices = selector.indices;
  if (where.plan != nullptr) {
    if (own.count != 1 || own.along || !indices || indices.shape.rank() == 0 ||
        indices.shape.rank() > 2 || indices.shape.extent[0] != terms_ ||
        indices.shape.extent[1] != corners) {
      fail<ShapeError>(function, "the plan for ", source.name,
                       " must be made from one index View of shape (", terms_, ", ", corners, ")");
    }
    if (indices.type != Type::int32)
      fail<LimitError>(function, "a plan serves fewer than 2^31 rows, unlike those of ",
                       source.name);
  } else {
    require_row_for_each_term(indices);
    if (indices.shape.extent[1] != corners) {
      fail<ShapeError>(function, indices.name, " has shape ", indices.shape,
                       ", but each term needs ", corners, " indices");
    }
    reads(indices);
    check_later([this, source, indices, origin = selector.origin] {
      Array used = indices.slice(0, 0, terms_);
      if (used.shape.rank() == 1 && used.shape.extent[1] > 1) { // the entries of a Vector
        used.shape.extent[used.shape.axes++] = 1;
      }
      check_indices(context_, source, selection_of(used, origin), settings_.bounds);
    });
  }
  AxisRule const rule(source.shape.extent[0], selector.origin, settings_.bounds, indices.type);
  return reader_of(indices, indices.stride[0], indices.stride[1], rule, selector.mask);
}

IndexReader SumDriver::lists(Array const& source, Lists const& lists) {
  for (Array const& array : {lists.indices, lists.offsets, lists.counts}) reads(array);
  AxisRule const rule(source.shape.extent[0], lists.origin, settings_.bounds, lists.indices.type);
  if (lists.indices)
    bind(context_.function(), source, selection_of(lists.indices, lists.origin), settings_.bounds);
  if (lists.counts) {
    require_row_for_each_term(lists.counts);
    require_row_for_each_term(lists.indices);
    check_later(
        [this, source, lists, rule] { check_padded(context_, source, lists, rule, terms_); });
    return reader_of(lists.indices, lists.indices.stride[0], lists.indices.stride[1], rule);
  }
  if (terms_ > 0 && lists.offsets.shape.extent[0] <= terms_) {
    fail<ShapeError>(context_.function(), terms_, " terms need ", terms_ + 1, " offsets, but ",
                     lists.offsets.name, " has shape ", lists.offsets.shape);
  }
  check_later([this, source, lists, rule] {
    check_offsets(context_, lists.offsets.slice(0, 0, terms_ + 1),
                  lists.indices ? lists.indices : source, 0);
    if (lists.indices && rule.bounds == Bounds::check)
      check_listed(context_, source, lists, rule, terms_);
  });
  return reader_of(lists.indices, 0, lists.indices.stride[0], rule);
}

void SumDriver::check_overlap() const {
  char const* const function = context_.function();
  for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
    require_distinct_elements(function, output->array);
    for (Use const& input : inputs_) {
      (output->own_place && input.own_place ? require_disjoint_or_identical : require_disjoint)(
          function, output->array, input.array);
    }
    for (auto other = outputs_.begin(); other != output; ++other) {
      (output->is_gradient && other->is_gradient
           ? require_disjoint_or_identical
           : require_disjoint)(function, output->array, other->array);
    }
  }
}

void SumDriver::check() {
  check_overlap();
  if (settings_.bounds != Bounds::skip && terms_ > 0) {
    for (auto const& check : index_checks_) check();
  }
}

void SumDriver::start_writing() {
  if (!std::exchange(settings_.overwrite, false)) return;
  for (auto const& clear : struct_clearings_) clear();
  for (Use const& output : outputs_) {
    if (output.is_gradient && !holds_structs(output.array)) fill(context_, output.array, 0);
  }
}

} // namespace sporos::detail::ad
