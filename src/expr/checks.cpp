// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/core/detail/axis_rule.hpp>
#include <sporos/core/detail/overlap.hpp>
#include <sporos/expr/detail/erased.hpp>

#include "core/grid.hpp"
#include "core/messages.hpp"
#include "core/scalars.hpp"
#include "indexing/bind.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/offsets.hpp"
#include "indexing/plan_data.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <string>

namespace sporos::detail::expr {
namespace {

Shape shape_of(Shape const& extents) {
  Shape shape{extents.axes + 1, {}};
  std::copy_n(extents.extent, extents.axes, shape.extent);
  shape.extent[extents.axes] = 1;
  return shape;
}

std::string label_of_temporary(void const* /*view*/) {
  return "expression";
}

/// Stands for an expression in the checks of a selection.
Array model_of(Sketch const& source) {
  Array model;
  model.shape = shape_of(source.extents);
  model.name = source.is_view ? source.name : name_of_temporary();
  return model;
}

std::string words_for(Sketch const& operand) {
  std::ostringstream text;
  bool const has_label =
      operand.name.label != nullptr && !operand.name.label(operand.name.view).empty();
  if (operand.is_view) {
    text << operand.name;
  } else {
    text << "an expression";
    if (has_label) text << " in " << operand.name;
  }
  text << " of shape " << shape_of(operand.extents);
  return text.str();
}

template <class E>
[[noreturn]] void stop(char const* function, std::string const& problem) {
  if (is_in_kernel) Kokkos::abort(("sporos::" + std::string(function) + ": " + problem).c_str());
  fail<E>(function, problem);
}

} // namespace

/// Finds the first index that is reached and lies outside its axis.
struct FirstReachedOutside {
  Grid<2> grid;
  Scalars indices;
  std::uint8_t const* reached;
  AxisRule rule;

  KOKKOS_FUNCTION void operator()(Index number, Index& least) const {
    auto const at = grid(number);
    if (number < least && reached[at[1]] != 0 && !rule.is_inside(indices.integer(at[0])))
      least = number;
  }
};

Name name_of_temporary() {
  return {nullptr, &label_of_temporary};
}

void fail_shape(char const* function, char const* problem) {
  stop<ShapeError>(function, problem);
}

void fail_together(char const* function, Sketch const& a, Sketch const& b, char const* problem) {
  stop<ShapeError>(function, words_for(a) + " and " + words_for(b) + " " + problem);
}

void fail_alone(char const* function, Sketch const& a, Complaint const& complaint) {
  Line line;
  line << complaint << " ";
  std::string const problem = line.text + words_for(a);
  if (complaint.is_about_index) stop<IndexError>(function, problem);
  stop<ShapeError>(function, problem);
}

bool require_apart(char const* function, Array const& output, Reads const& reads, bool in_place) {
  bool is_apart = true;
  for (Read const& read : reads) {
    if (!overlap(output, read.values)) continue;
    is_apart = false;
    bool const has_its_shape = read.values.shape.axes <= output.shape.axes &&
                               read.values.shape.size() == output.shape.size();
    if (!in_place || !read.in_place || !has_its_shape ||
        !identical(output, read.values.broadcast(output.shape))) {
      require_disjoint(function, output, read.values);
    }
  }
  return is_apart;
}

void require_gradients_apart(char const* function, Reads const& reads, Shape const& extents,
                             bool overwrite) {
  // In place is safe where one kernel reads an element, and then adds to that one alone.
  bool const is_one_pass =
      !overwrite &&
      std::all_of(reads.begin(), reads.end(), [](Read const& read) { return read.adds_in_place; });
  for (Read const& read : reads) {
    if (!read.gradient) continue;
    require_distinct_elements(function, read.gradient);
    bool const is_whole = read.gradient.shape == shape_of(extents);
    require_apart(function, read.gradient, reads, is_one_pass && is_whole);
  }
}

void require_stacks_apart(char const* function, Reads const& reads, StackReads const& stacks) {
  for (auto const& [values, gradient] : stacks) {
    for (Read const& read : reads)
      stack::require_apart_from_members(function, read.gradient, *values, false);
    if (gradient == nullptr) continue;
    stack::require_gradient_of(function, *gradient, *values);
    for (Read const& read : reads)
      stack::require_apart_from_members(function, read.values, *gradient, true);
    for (StackRead const& other : stacks) {
      if (other.values == gradient)
        fail<AliasError>(function, "the output ", stack::name_of(*gradient), " is also an input");
    }
  }
}

void check_picked(Context const& context, Array const& indices, Array const& reached, int origin,
                  Sketch const& source, int axis) {
  Array const model = model_of(source);
  if (!reached) {
    Selectors where = selection_of(indices, origin);
    where.along = axis;
    check_indices(context, model, where, Bounds::check);
  } else if (indices.shape.size() > 0) {
    Grid<2> const grid(indices.shape, row_major_order(indices.shape),
                       {indices.stride, reached.broadcast(indices.shape).stride});
    AxisRule const rule(model.shape.extent[axis], origin, Bounds::check, indices.type);
    Index const first = reduce<Kokkos::Min>(
        context, "check_indices", grid.size,
        FirstReachedOutside{grid, Scalars(indices), reached.as<std::uint8_t>(), rule});
    if (first < grid.size) fail_at(context, indices, first, model, axis, origin);
  }
}

Selector planned_selector(PlanData const& plan, Sketch const& source, int rank) {
  Selectors where;
  where.plan = &plan;
  bind("take", model_of(source), where, Bounds::skip);
  Selector const& selector = plan.selectors.list[0];
  if (plan.selectors.count != 1 || plan.selectors.along || !selector.indices)
    fail<ShapeError>("take", "the plan for ", words_for(source),
                     " must be made from one index View");
  if (int const own = selector.indices.shape.rank(); own != rank) {
    fail<ShapeError>("take", "the plan's indices have shape ", selector.indices.shape,
                     ", so write take<", own, ">");
  }
  if (selector.indices.type != Type::int32)
    fail<LimitError>("take", "a plan serves fewer than 2^31 rows, unlike those of ",
                     words_for(source));
  return selector;
}

void check_segments(Context const& context, Array const& offsets, Sketch const& source, int axis) {
  check_offsets(context, offsets, model_of(source), axis);
}

} // namespace sporos::detail::expr
