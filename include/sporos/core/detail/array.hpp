// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/errors.hpp>

#include <array>
#include <cstddef>
#include <string>

namespace sporos::detail {

/// An array's own axes, and then always one more over the leaves of an element.
inline constexpr int max_axes = max_rank + 1;

using PerAxis = std::array<Index, max_axes>;

struct Shape {
  /// A loop over an expression may have one variable more.
  static constexpr int most = max_axes + 1;

  int axes = 0;
  Index extent[most] = {};

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index size() const {
    Index product = 1;
    SPOROS_UNROLL
    for (int axis = 0; axis < most; ++axis) product *= axis < axes ? extent[axis] : 1;
    return product;
  }

  /// Of an `Array`, whose last axis is that of the leaves.
  [[nodiscard]] int rank() const { return axes - 1; }
  friend bool operator==(Shape const&, Shape const&) = default;
};

/// A View's label, fetched only when a message needs it.
struct Name {
  void const* view = nullptr;
  std::string (*label)(void const*) = nullptr;
};

/// A View with its type erased. It owns nothing, and is valid while the View is.
struct Array {
  void* data = nullptr;
  Type type = Type::float32;
  Shape shape;
  PerAxis stride{}; ///< in scalars; may be zero or negative
  Name name;
  bool on_host = false; ///< kernels cannot read it where it is, as with a scalar argument

  /// False for `sporos::none`.
  explicit operator bool() const { return shape.axes > 0; }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data);
  }

  /// The `count` entries of `axis` from `begin` on, `step` apart.
  [[nodiscard]] Array slice(int axis, Index begin, Index count, Index step = 1) const;

  /// Repeats the array to fill `to`. Axes are matched from the last, and those of extent 1 stretch.
  [[nodiscard]] Array broadcast(Shape const& to) const;

  /// The same memory, with each complex number as two real leaves.
  [[nodiscard]] Array as_reals() const;
};

/// Stands for `Exec` in `describe` where a call also takes Views from the host.
template <class Exec>
struct OrHost;

template <class Exec, class Space>
struct Reach {
  static_assert(can_access<Exec, Space>,
                "sporos: a View is not accessible from the execution space");
  static constexpr bool from_host = false;
};

template <class Exec, class Space>
struct Reach<OrHost<Exec>, Space> {
  static constexpr bool from_host = !can_access<Exec, Space>;
  static_assert(!from_host || can_access<Kokkos::DefaultHostExecutionSpace, Space>,
                "sporos: a View is accessible neither from the execution space nor from the host");
};

template <class Exec, InputArray View>
Array describe(View const& view) {
  static_assert(static_rank<View> <= max_rank, "sporos: arrays have at most 6 axes");
  int const rank = static_cast<int>(view.rank());
  if constexpr (is_dyn_rank_view<View>) {
    // An empty one has rank 0, which would mean one element.
    if (rank == 0 && view.data() == nullptr)
      throw ShapeError("sporos: a DynRankView was never given a rank or memory");
    if (rank > max_rank)
      throw LimitError("sporos: \"" + view.label() + "\" has 7 axes, but arrays have at most 6");
  }
  constexpr int leaves = leaf_count<Element<View>>;
  Array array;
  array.data = const_cast<Element<View>*>(view.data());
  array.type = type_of<Leaf<Element<View>>>;
  array.shape.axes = rank + 1;
  for (int axis = 0; axis < rank; ++axis) {
    array.shape.extent[axis] = static_cast<Index>(view.extent(axis));
    array.stride[axis] = static_cast<Index>(view.stride(axis)) * leaves;
  }
  array.shape.extent[rank] = leaves;
  array.stride[rank] = 1;
  array.name = {&view, [](void const* from) { return static_cast<View const*>(from)->label(); }};
  array.on_host = Reach<Exec, typename View::memory_space>::from_host;
  return array;
}

template <class Exec, Value T>
Array describe(T const& value) {
  Array array;
  array.data = const_cast<T*>(&value);
  array.type = type_of<Leaf<T>>;
  array.shape = {1, {leaf_count<T>}};
  array.stride = {1};
  array.on_host = true;
  return array;
}

template <class Exec>
Array describe(None /*unused*/) {
  return {};
}

} // namespace sporos::detail
