// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/errors.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>

// From a View to the memory that a tape follows, and back.

namespace sporos::detail::tape {

/// A share in a View's allocation. It is empty for an unmanaged View.
using Share = Kokkos::Impl::SharedAllocationTracker;

/// An array, and what keeps it alive.
struct Memory {
  Array array;
  Share share{};
};

/// Views of structs count as bytes, and so are never followed.
template <class Exec, class View>
Array array_of(View const& view) {
  if constexpr (InputArray<View>) {
    return describe<Exec>(view);
  } else {
    constexpr int rank = static_cast<int>(View::rank());
    constexpr Index bytes = sizeof(typename View::value_type);
    static_assert(rank <= max_rank, "sporos: arrays have at most 6 axes");
    static_assert(!Reach<Exec, typename View::memory_space>::from_host);
    Array array{const_cast<typename View::non_const_value_type*>(view.data()),
                Type::uint8,
                {rank + 1, {}},
                {},
                {}};
    for (int axis = 0; axis < rank; ++axis) {
      array.shape.extent[axis] = static_cast<Index>(view.extent(axis));
      array.stride[axis] = static_cast<Index>(view.stride(axis)) * bytes;
    }
    array.shape.extent[rank] = bytes;
    array.stride[rank] = 1;
    return array;
  }
}

template <class Exec, class View>
Memory memory_of(View const& view) {
  static_assert(!is_dyn_rank_view<View>,
                "sporos: a tape takes no DynRankView; assign it to a View of its rank");
  return {array_of<Exec>(view), view.impl_track()};
}

/// A View like `model` that shows `array`, which has its shape and is packed or has its strides.
template <class Result, class View>
Result view_like(View const& model, Array const& array) {
  constexpr int rank = static_cast<int>(View::rank());
  auto* const data = array.as<typename Result::value_type>();
  if constexpr (rank == 0) {
    return Result(data, typename Result::array_layout());
  } else {
    auto layout = model.layout();
    bool has_its_strides = true;
    for (int axis = 0; axis < rank; ++axis) {
      auto const stride = static_cast<std::size_t>(array.stride[axis] / array.shape.extent[rank]);
      if (model.extent(axis) < 2 || stride == model.stride(axis)) continue;
      has_its_strides = false;
      if constexpr (std::same_as<decltype(layout), Kokkos::LayoutStride>)
        layout.stride[axis] = stride;
    }
    if constexpr (!std::same_as<decltype(layout), Kokkos::LayoutStride>) {
      if (!has_its_strides) layout.stride = decltype(layout)().stride;
    }
    return Result(data, layout);
  }
}

} // namespace sporos::detail::tape
