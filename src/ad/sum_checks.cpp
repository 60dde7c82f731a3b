// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a sum checks before it writes anything.

#include <sporos/ad/detail/sum/driver.hpp>

#include <sporos/core/detail/overlap.hpp>

#include "ad/list_checks.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/bind.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/plan_data.hpp"

#include <algorithm>

namespace sporos::detail::ad {
namespace {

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

} // namespace

void SumDriver::run_over(Selectors const& numbers) {
  Array const& given = numbers.list[0].indices;
  require_row_for_each_term(given);
  reads(given);
  list_.numbers = given;
  list_.origin = numbers.list[0].origin;
}

IndexReader SumDriver::term_reader() const {
  Array const& numbers = list_.numbers;
  return reader_of(numbers, numbers.stride[0], 0, AxisRule(list_.limit, list_.origin));
}

void SumDriver::reads(Array const& array, bool own_place) {
  if (array) inputs_.push_back({array, own_place, false});
}

void SumDriver::writes(Array const& array, bool may_replace_input) {
  if (array) outputs_.push_back({array, may_replace_input, false});
}

void SumDriver::adds_to(Array const& array, bool is_alone) {
  if (array) outputs_.push_back({array, false, true, !is_alone});
}

void SumDriver::require_width(Array const& array, int width) const {
  if (width == 0 || array.shape.extent[1] == width) return;
  fail<ShapeError>(context_.function(), array.name, " has shape ", array.shape,
                   ", but its rows should have ", width, " entries");
}

void SumDriver::announce(Array const& source, Array const& gradient, Array const& direction,
                         bool own_place) {
  for (Array other : {gradient, direction}) {
    other.shape = other ? outline(other) : outline(source);
    require_shape(context_.function(), other, outline(source), source.name);
  }
  reads(source, own_place);
  reads(direction);
}

void SumDriver::require_row_for_each_term(Array const& array, Index spare) {
  Index const rows = array.shape.extent[0] - spare;
  if (runs_over_list() && rows < list_.limit) {
    list_.limit = std::max<Index>(rows, 0);
    list_.shortest = array.name;
  }
  if (terms() == 0 || rows >= (runs_over_list() ? 1 : terms())) return;
  if (spare > 0) {
    fail<ShapeError>(context_.function(), terms(), " terms need ", terms() + spare,
                     " offsets, but ", array.name, " has shape ", array.shape);
  }
  fail<ShapeError>(context_.function(), "there are ", terms(), " terms, but ", array.name,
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
  AxisRule const rule(source.shape.extent[0], selector.origin, settings_.bounds, indices.type);
  // An output mostly has the indices of an input, and they need no second check.
  for (Table const& known : tables_) {
    if (identical(known.indices, indices) && indices.shape.extent[1] == corners &&
        known.origin == selector.origin && known.reader.rule.extent == rule.extent)
      return known.reader;
  }
  if (where.plan != nullptr) {
    if (own.count != 1 || own.along || !indices || indices.shape.rank() == 0 ||
        indices.shape.rank() > 2 || (!runs_over_list() && indices.shape.extent[0] != terms()) ||
        indices.shape.extent[1] != corners) {
      fail<ShapeError>(function, "the plan for ", source.name,
                       " must be made from one index View of shape (", terms(), ", ", corners, ")");
    }
    if (indices.type != Type::int32)
      fail<LimitError>(function, "a plan serves fewer than 2^31 rows, unlike those of ",
                       source.name);
    require_row_for_each_term(indices);
  } else {
    require_row_for_each_term(indices);
    if (indices.shape.extent[1] != corners) {
      fail<ShapeError>(function, indices.name, " has shape ", indices.shape,
                       ", but each term needs ", corners, " indices");
    }
    reads(indices);
    check_later([this, source, indices, rule, origin = selector.origin] {
      if (runs_over_list())
        return check_lists(context_, list_, source, {.indices = indices, .origin = origin}, rule);
      Array used = indices.slice(0, 0, terms());
      if (used.shape.rank() == 1 && used.shape.extent[1] > 1) { // the entries of a Vector
        used.shape.extent[used.shape.axes++] = 1;
      }
      check_indices(context_, source, selection_of(used, origin), settings_.bounds);
    });
  }
  IndexReader const table =
      reader_of(indices, indices.stride[0], indices.stride[1], rule, selector.mask);
  tables_.push_back(
      {indices, selector.origin, runs_over_list() ? in_listed_order(table, corners) : table});
  return tables_.back().reader;
}

IndexReader SumDriver::in_listed_order(IndexReader const& table, int corners) {
  auto* const rows = context_.take<Index>(terms() * corners);
  preparations_.emplace_back(
      [=, this] { copy_listed_rows(context_, list_, table, corners, rows); });
  IndexReader copied(rows, Type::int64, terms(), corners, AxisRule(table.rule.extent, 0));
  copied.column_stride = 1;
  return copied;
}

IndexReader SumDriver::lists(Array const& source, Lists const& lists) {
  for (Array const& array : {lists.indices, lists.offsets, lists.counts}) reads(array);
  AxisRule const rule(source.shape.extent[0], lists.origin, settings_.bounds, lists.indices.type);
  if (lists.indices)
    bind(context_.function(), source, selection_of(lists.indices, lists.origin), settings_.bounds);
  check_later([this, source, lists, rule] { check_lists(context_, list_, source, lists, rule); });
  if (!lists.counts) {
    require_row_for_each_term(lists.offsets, 1);
    return reader_of(lists.indices, 0, lists.indices.stride[0], rule);
  }
  require_row_for_each_term(lists.counts);
  require_row_for_each_term(lists.indices);
  return reader_of(lists.indices, lists.indices.stride[0], lists.indices.stride[1], rule);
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
      (output->may_repeat && other->may_repeat ? require_disjoint_or_identical : require_disjoint)(
          function, output->array, other->array);
    }
  }
}

bool SumDriver::updates_in_place() const {
  return std::ranges::any_of(outputs_, [&](Use const& output) {
    return std::ranges::any_of(
        inputs_, [&](Use const& input) { return overlap(output.array, input.array); });
  });
}

void SumDriver::check() {
  check_overlap();
  if (terms() == 0) return;
  bool const reads_indices = settings_.bounds != Bounds::skip;
  if (reads_indices && runs_over_list()) {
    check_terms(context_, list_);
    if (updates_in_place()) check_distinct(context_, list_);
  }
  for (auto const& prepare : preparations_) prepare();
  if (reads_indices) {
    for (auto const& check : index_checks_) check();
  }
}

} // namespace sporos::detail::ad
