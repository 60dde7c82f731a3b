// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "stack/checks.hpp"

#include <sporos/core/detail/overlap.hpp>

#include "core/messages.hpp"
#include "indexing/bounds_check.hpp"

#include <algorithm>
#include <limits>

namespace sporos::detail::stack {
namespace {

Index leaves_of(Array const& array) {
  return array.shape.extent[array.shape.rank()];
}

/// The first `rank` axes, with one leaf.
Shape leading(Shape const& shape, int rank) {
  Shape first{rank + 1, {}};
  std::copy_n(shape.extent, rank, first.extent);
  first.extent[rank] = 1;
  return first;
}

Shape appended(Shape shape, Index extent) {
  shape.extent[shape.rank()] = extent;
  shape.extent[shape.axes++] = 1;
  return shape;
}

/// Takes axis `rank`, which may be that of the leaves, as the entries of each point.
PerPoint split_at(Array const& array, int rank) {
  PerPoint split{array, array.shape.extent[rank], array.stride[rank]};
  split.points.shape = leading(array.shape, rank);
  std::fill(split.points.stride.begin() + rank, split.points.stride.end(), 0);
  return split;
}

/// The entries are an element's leaves if it has several, and otherwise the last axis.
PerPoint split_last(Array const& array) {
  int const rank = array.shape.rank();
  return split_at(array, leaves_of(array) > 1 || rank == 0 ? rank : rank - 1);
}

/// Stretches the axes of extent 1, and those missing at the end. False if it does not fit.
bool stretch(Array& array, Shape const& to) {
  if (array.shape.rank() > to.rank()) return false;
  for (int axis = 0; axis < array.shape.rank(); ++axis) {
    if (array.shape.extent[axis] == 1) {
      array.stride[axis] = 0;
    } else if (array.shape.extent[axis] != to.extent[axis]) {
      return false;
    }
  }
  array.shape = to;
  return true;
}

class Layouter {
public:
  Layouter(char const* function, SampleCall const& call, bool is_forward)
      : function_(function), call_(call), is_forward_(is_forward),
        images_(call.images ? call.images : call.targets),
        layout_{census_of(images_), {}, {}, {}, {}, {}, {}} {}

  Layout finish() {
    coords();
    members();
    values();
    gradients();
    if (call_.origin) {
      layout_.origin = frame(call_.origin);
      layout_.spacing = frame(call_.spacing);
    }
    return layout_;
  }

private:
  [[nodiscard]] Shape const& points() const { return layout_.points(); }
  [[nodiscard]] Census const& census() const { return layout_.census; }
  [[nodiscard]] Index dims() const { return layout_.coords.count; }

  /// Scalars on one axis are that many points of one coordinate.
  static PerPoint split_coords(Array const& array) {
    return array.shape.rank() == 1 ? split_at(array, 1) : split_last(array);
  }

  void coords() {
    if (call_.coords.shape.rank() == 0)
      fail<ShapeError>(function_, call_.coords.name, " has no axis, but coordinates need one");
    layout_.coords = split_coords(call_.coords);
    int const rank = census().format.rank;
    if (dims() < 1 || dims() > 3 || (rank != dims() && rank != dims() + 1)) {
      fail<ShapeError>(function_, call_.coords.name, " has shape ", call_.coords.shape, ", so ",
                       dims(), " coordinates a point, but ", census().name, " has images of rank ",
                       rank, " (a point has 1 to 3, one for each axis but that of the channels)");
    }
    if (!call_.weights) return;
    require_shape(function_, call_.weights, points(), "the set of points");
    if (points().extent[points().rank() - 1] > std::numeric_limits<int>::max()) {
      fail<LimitError>(function_, call_.weights.name, " has shape ", call_.weights.shape,
                       ", but a sum has at most 2^31 - 1 terms");
    }
  }

  void members() {
    int const axes = census().slots.rank();
    if (!call_.which) {
      if (points().rank() >= axes && leading(points(), axes) == census().slots) return;
      fail<ShapeError>(function_, call_.coords.name, " has shape ", call_.coords.shape,
                       ", but without which it must start with the shape of ", census().name, ", ",
                       census().slots);
    }
    if (axes == 0) {
      fail<ShapeError>(function_, call_.which.name, " picks members, but ", census().name,
                       " is one image and not a stack");
    }
    Array const& which = call_.which;
    bool const is_bare = axes == 1 && which.shape.rank() <= points().rank();
    layout_.which = is_bare ? split_at(which, which.shape.rank()) : split_last(which);
    if (layout_.which.count == axes && stretch(layout_.which.points, points())) return;
    fail<ShapeError>(function_, which.name, " has shape ", which.shape, ", but the points of ",
                     call_.coords.name, " need ", axes == 1 ? points() : appended(points(), axes),
                     " to pick members of ", census().name);
  }

  /// The extent of the images' axis of channels, which must be `wanted`.
  void require_channels(Index wanted) const {
    Shape found;
    if (images_.table == nullptr) {
      found = images_.view.shape;
      if (found.extent[dims()] == wanted) return;
      fail<ShapeError>(function_, call_.values.name, " has ", wanted, " channels, but ",
                       census().name, " has shape ", found);
    }
    Index const slot = images_.table->find_other_channels(wanted);
    if (slot < 0) return;
    fail<ShapeError>(function_, call_.values.name, " has ", wanted, " channels, but member ",
                     images_.table->position_of(slot), " of ", census().name, " has shape ",
                     images_.table->member(slot).shape);
  }

  void values() {
    Array const& values = call_.values;
    int const parts = census().format.parts;
    bool const has_axis = census().format.rank > dims();
    Shape const wanted = leading(points(), points().rank() - (call_.weights ? 1 : 0));
    bool const is_one_charge = !call_.images && values.shape.rank() == 0;
    PerPoint& split = layout_.values;
    if (has_axis && parts > 1) {
      layout_.passes = parts;
      split = split_at(values, std::max(values.shape.rank() - 1, 0));
    } else {
      split = has_axis || parts > 1 ? split_last(values) : split_at(values, values.shape.rank());
    }
    if (is_one_charge && split.count == 1 && !has_axis) split = {split.points, parts, 0};

    bool const has_parts = has_axis ? parts == 1 || (leaves_of(values) == parts && !is_one_charge)
                                    : split.count == parts;
    if (!has_parts) {
      fail<ShapeError>(function_, values.name, " has ", has_axis ? leaves_of(values) : split.count,
                       " numbers a sample, but a pixel of ", census().name, " has ", parts);
    }
    if (split.points.shape != wanted && !is_one_charge) {
      fail<ShapeError>(function_, values.name, " has shape ", values.shape, ", but the points of ",
                       call_.coords.name, call_.weights ? ", summed over their last axis," : "",
                       " have shape ", wanted, has_axis ? ", and channels must follow that" : "");
    }
    if (split.count > std::numeric_limits<int>::max())
      fail<LimitError>(function_, values.name, " has more than 2^31 - 1 channels");
    if (has_axis) require_channels(split.count);
    stretch(split.points, points());
  }

  void gradients() {
    if (call_.d_coords) {
      layout_.d_coords = split_coords(call_.d_coords);
      if (layout_.d_coords.count != dims() || layout_.d_coords.points.shape != points()) {
        fail<ShapeError>(function_, call_.d_coords.name, " has shape ", call_.d_coords.shape,
                         ", but ", call_.coords.name, " has shape ", call_.coords.shape);
      }
    }
    if (call_.d_weights)
      require_shape(function_, call_.d_weights, call_.weights.shape, call_.weights.name);
    if (is_forward_ || !call_.images || !call_.targets) return;
    Census const gradient = census_of(call_.targets);
    if (gradient.format.rank != census().format.rank ||
        gradient.format.parts != census().format.parts) {
      fail<ShapeError>(function_, gradient.name, " has images of rank ", gradient.format.rank,
                       " with ", gradient.format.parts, " numbers a pixel, but ", census().name,
                       " has rank ", census().format.rank, " and ", census().format.parts);
    }
    if (call_.targets.view)
      require_shape(function_, call_.targets.view, call_.images.view.shape, census().name);
  }

  /// Over the stack's own axes, over its slots in row-major order, or one for all.
  [[nodiscard]] PerPoint frame(Array const& array) const {
    Shape const& slots = census().slots;
    bool const is_bare = dims() == 1 && array.shape == slots;
    PerPoint split = is_bare ? split_at(array, slots.rank()) : split_last(array);
    Shape const& shape = split.points.shape;
    if (split.count == dims() && (shape == slots || shape.size() == 1 ||
                                  (shape.rank() == 1 && shape.size() == slots.size())))
      return split;
    fail<ShapeError>(function_, array.name, " has shape ", array.shape, ", but the frames of ",
                     census().name, " need ", appended(slots, dims()));
  }

  char const* function_;
  SampleCall const& call_;
  bool is_forward_;
  Images const& images_;
  Layout layout_;
};

void require_apart(char const* function, Array const& array, Images const& images,
                   bool images_are_output) {
  if (images.table == nullptr) {
    require_disjoint(function, images_are_output ? images.view : array,
                     images_are_output ? array : images.view);
  } else {
    require_apart_from_members(function, array, *images.table, images_are_output);
  }
}

void check_overlap(char const* function, SampleCall const& call, Layout const& layout,
                   bool is_forward) {
  Array const absent;
  Array const* const inputs[] = {&call.which,  &call.coords,  &call.weights,
                                 &call.origin, &call.spacing, is_forward ? &absent : &call.values};
  Array const* const outputs[] = {is_forward ? &call.values : &call.d_coords, &call.d_weights};
  // Along one axis with one channel, a sample reads no coordinate but its own.
  bool const may_replace = is_forward && !call.weights && layout.values.count == 1;
  for (Array const* const output : outputs) {
    if (!*output) continue;
    require_distinct_elements(function, *output);
    for (Array const* const input : inputs) {
      if (!may_replace || input != &call.coords || layout.coords.count > 1 ||
          !identical(*output, *input))
        require_disjoint(function, *output, *input);
    }
    require_apart(function, *output, call.images, false);
    require_apart(function, *output, call.targets, false);
  }
  require_disjoint(function, call.d_weights, call.d_coords);
  if (call.targets.table != nullptr) {
    call.targets.table->require_writable(function, call.images.table);
  } else if (call.targets) {
    require_distinct_elements(function, call.targets.view);
    require_disjoint(function, call.targets.view, call.images.view);
  }
  for (Array const* const input : inputs) require_apart(function, *input, call.targets, true);
}

void check_which(Context const& context, SampleCall const& call, Layout const& layout) {
  if (!call.which || layout.points().size() == 0) return;
  Array slots;
  slots.shape = layout.census.slots;
  slots.name = layout.census.name;
  if (call.bounds > Bounds::skip && slots.shape.size() == 0) {
    fail<IndexError>(context.function(), slots.name, " has shape ", slots.shape,
                     ", so there is no slot to clamp or wrap ", call.which.name, " to");
  }
  int const rank = call.which.shape.rank();
  bool const is_bare =
      leaves_of(call.which) > 1 || (slots.shape.rank() == 1 && rank <= layout.points().rank());
  Selectors where;
  for (int axis = 0; axis < slots.shape.rank(); ++axis) {
    Selector& selector = where.add(Selector::Kind::indices);
    int const last = is_bare ? rank : rank - 1;
    selector.indices = split_at(call.which.slice(last, axis, 1), last).points;
    selector.origin = call.which_origin;
  }
  check_indices(context, slots, where, call.bounds);
}

} // namespace

Name name_of(MemberTable const& table) {
  return table.name();
}

void require_alike(char const* function, MemberTable const& a, MemberTable const& b) {
  a.require_like(function, b);
}

void require_gradient_of(char const* function, MemberTable const& gradient,
                         MemberTable const& values) {
  gradient.require_writable(function, &values);
}

void require_apart_from_members(char const* function, Array const& array, MemberTable const& table,
                                bool stack_is_output) {
  if (Index const slot = table.find_overlap(array); slot >= 0) {
    fail<AliasError>(function, stack_is_output ? "" : "the output ", array.name,
                     " shares elements with member ", table.position_of(slot), " of ",
                     stack_is_output ? "the output " : "", table.name());
  }
}

Layout lay_out(char const* function, SampleCall const& call, bool is_forward) {
  return Layouter(function, call, is_forward).finish();
}

void check_memory(Context const& context, SampleCall const& call, Layout const& layout,
                  bool is_forward) {
  check_overlap(context.function(), call, layout, is_forward);
  check_which(context, call, layout);
}

} // namespace sporos::detail::stack
