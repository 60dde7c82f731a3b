// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/bind.hpp"

#include <sporos/core/detail/axis_rule.hpp>

#include "core/messages.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/plan_data.hpp"

#include <array>
#include <cstdint>

namespace sporos::detail {
namespace {

using Kind = Selector::Kind;

/// The length of a range. It is an error for any of its entries to lie outside the axis.
Index length_of(char const* function, Range const& range, Array const& array, int axis) {
  if (range.step == 0) fail<ShapeError>(function, "the range for axis ", axis, " has step 0");
  bool const rising = range.step > 0;
  if (rising ? range.end <= range.begin : range.end >= range.begin) return 0;
  auto const gap = [](Index high, Index low) {
    return static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  };
  std::uint64_t const step = rising ? gap(range.step, 0) : gap(0, range.step);
  std::uint64_t const steps =
      ((rising ? gap(range.end, range.begin) : gap(range.begin, range.end)) - 1) / step;
  Index const extent = array.shape.extent[axis];
  if (range.begin < 0 || range.begin >= extent ||
      steps > (rising ? gap(extent - 1, range.begin) : gap(range.begin, 0)) / step) {
    fail<IndexError>(function, "range(", range.begin, ", ", range.end, ", ", range.step,
                     ") is outside ", array.name, " (axis ", axis, " has ", extent, " entries)");
  }
  return static_cast<Index>(steps) + 1;
}

/// Builds a `Selected` one axis of the array at a time.
class Binder {
public:
  Binder(char const* function, Array const& array, Bounds bounds)
      : function_(function), array_(array), result_{Region::whole(array.shape), {}} {
    result_.map.axis_count = array.shape.axes;
    result_.map.bounds = bounds;
  }

  void outer_product(Selectors const& where) {
    if (where.count > array_.shape.rank()) {
      fail<ShapeError>(function_, "the selection names ", where.count, " axes, but ", array_.name,
                       " has shape ", array_.shape);
    }
    for (int axis = 0; axis < array_.shape.rank(); ++axis) {
      Selector const& selector = where.list[axis];
      switch (selector.kind) {
      case Kind::whole: walk(axis, array_.shape.extent[axis]); break;
      case Kind::range: range(axis, selector.range); break;
      case Kind::integer: integer(axis, selector); break;
      case Kind::indices: index(axis, selector, add_update_dims(selector.indices.shape)); break;
      case Kind::zipped:
        require_shape(function_, selector.indices, where.list[axis - 1].indices.shape,
                      where.list[axis - 1].indices.name);
        index(axis, selector, first_dim_[axis - 1]);
        break;
      }
    }
  }

  void along(Selector const& selector, int indexed) {
    Shape const& shape = selector.indices.shape;
    int const rank = array_.shape.rank();
    if (indexed < 0 || indexed >= rank) {
      fail<ShapeError>(function_, "along names an axis that ", array_.name, " of shape ",
                       array_.shape, " does not have");
    }
    bool fits = shape.rank() == rank;
    for (int axis = 0; fits && axis < rank; ++axis) {
      fits = axis == indexed || shape.extent[axis] <= array_.shape.extent[axis];
      if (axis != indexed) result_.map.axes[axis].dim = axis;
      if (axis != indexed) result_.region.shape.extent[axis] = shape.extent[axis];
    }
    if (!fits) {
      fail<ShapeError>(function_, selector.indices.name, " has shape ", shape,
                       ", which along axis ", indexed, " does not fit in ", array_.name,
                       " of shape ", array_.shape);
    }
    index(indexed, selector, add_update_dims(shape));
  }

  /// Adds the leaves, and gives the index arrays the selection's shape.
  Selected finish() {
    int const leaves = array_.shape.rank();
    walk(leaves, array_.shape.extent[leaves]);
    IndexMap& map = result_.map;
    for (int axis = 0; axis < leaves; ++axis) {
      Array& indices = map.axes[axis].indices;
      if (!indices) continue;
      PerAxis stride{};
      for (int i = 0; i < indices.shape.rank(); ++i)
        stride[first_dim_[axis] + i] = indices.stride[i];
      indices.shape = map.shape;
      indices.stride = stride;
    }
    if (map.shape.size() == 0 || array_.shape.size() == 0) result_.reaches_nothing = true;
    return result_;
  }

private:
  int add_dim(Index extent) {
    Shape& shape = result_.map.shape;
    if (shape.axes == max_axes) {
      fail<LimitError>(function_, "the selection from ", array_.name, " has more than ", max_rank,
                       " axes");
    }
    shape.extent[shape.axes] = extent;
    return shape.axes++;
  }

  int add_update_dims(Shape const& indices) {
    int const first = result_.map.shape.axes;
    for (int i = 0; i < indices.rank(); ++i) {
      result_.map.update_dims |= 1U << add_dim(indices.extent[i]);
    }
    return first;
  }

  void walk(int axis, Index extent) { result_.map.axes[axis].dim = add_dim(extent); }

  void range(int axis, Range const& range) {
    Index const length = length_of(function_, range, array_, axis);
    result_.region.shape.extent[axis] = length;
    if (length > 0) result_.region.begin[axis] = range.begin;
    if (length > 1) result_.region.step[axis] = range.step;
    walk(axis, length);
  }

  void integer(int axis, Selector const& selector) {
    require_entries(axis);
    Type const type = selector.indices.type;
    Bounds const bounds = result_.map.bounds;
    Index const position =
        AxisRule(array_.shape.extent[axis], 0, bounds, type)(selector.range.begin);
    if (position >= 0) {
      result_.region.begin[axis] = position;
      result_.region.shape.extent[axis] = 1;
    } else if (bounds == Bounds::check) {
      fail_outside(function_, selector.range.begin, type, "", array_, axis, 0);
    } else {
      result_.reaches_nothing = true;
    }
  }

  void index(int axis, Selector const& selector, int first_dim) {
    if (selector.indices.shape.size() > 0) require_entries(axis);
    result_.map.axes[axis] = {-1, selector.indices, selector.origin, selector.mask};
    first_dim_[axis] = first_dim;
  }

  void require_entries(int axis) const {
    if (array_.shape.extent[axis] == 0 && result_.map.bounds > Bounds::skip) {
      fail<IndexError>(function_, "axis ", axis, " of ", array_.name,
                       " has no entries to clamp or wrap an index to");
    }
  }

  char const* function_;
  Array const& array_;
  Selected result_;
  std::array<int, max_rank> first_dim_{};
};

Selected bind_plan(char const* function, Array const& array, PlanData const& plan) {
  if (!plan.is_built) fail<Error>(function, "the plan was never built; make_plan builds one");
  for (int axis = 0; axis < plan.extents.rank() && axis < array.shape.rank(); ++axis) {
    if (contains(plan.fixed_axes, axis) && array.shape.extent[axis] != plan.extents.extent[axis]) {
      fail<ShapeError>(function, "the plan was made for ", plan.extents.extent[axis],
                       " entries on axis ", axis, ", but ", array.name, " has ",
                       array.shape.extent[axis]);
    }
  }
  Selected selected = bind(function, array, plan.selectors, Bounds::skip);
  selected.map.fixed_order = true;
  selected.map.segments = plan.segments ? &*plan.segments : nullptr;
  return selected;
}

} // namespace

Selectors selection_of(Array const& indices, int origin) {
  Selectors where;
  Selector& selector = where.add(Selector::Kind::indices);
  selector.indices = indices;
  selector.origin = origin;
  return where;
}

Selectors selection_of(PlanData const& plan) {
  Selectors where;
  where.plan = &plan;
  return where;
}

int first_selected_axis(char const* function, int rank, int axis, int axes) {
  if (axis < -rank || axis >= rank)
    fail<ShapeError>(function, "axis ", axis, " is not an axis of an array of rank ", rank);
  int const first = axis < 0 ? axis + rank : axis;
  if (first + axes > rank) {
    fail<ShapeError>(function, "the selection names ", axes, " axes from axis ", axis,
                     " on, but the array has rank ", rank);
  }
  return first;
}

int axis_of(Selectors const& where, int i, int rank) {
  if (!where.along) return i;
  return *where.along < 0 ? *where.along + rank : *where.along;
}

Selected bind(char const* function, Array const& array, Selectors const& where, Bounds bounds) {
  if (where.plan != nullptr) return bind_plan(function, array, *where.plan);
  Binder binder(function, array, bounds);
  if (where.along) {
    binder.along(where.list[0], axis_of(where, 0, array.shape.rank()));
  } else {
    binder.outer_product(where);
  }
  return binder.finish();
}

} // namespace sporos::detail
