// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array.hpp>
#include <sporos/core/context.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/core/overlap.hpp>
#include <sporos/indexing/accumulator_access.hpp>

#include <Kokkos_Core.hpp>
#include <Kokkos_ScatterView.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace sporos {
namespace detail {

/// Whether a copy of `bytes` for each thread stays within the budget for extra memory.
bool copies_fit(Context const& context, Index bytes);

/// Throws unless `bound` is positive and finite as a number of `type`.
void require_usable_bound(char const* function, double bound, Type type);

/// Fills `count` cells of `type` with the sum of no terms.
void clear_cells(Context const& context, void* cells, Type type, Index count);

/// Adds the sums in `cells` to `target`, and clears them. With a `scale` they are fixed point.
void drain_cells(Context const& context, Array const& target, Array const& cells, int scale);

} // namespace detail

/// Lets the user's own kernel add to `target` at repeated indices.
///
///     sporos::Accumulator acc(exec, A);
///     Kokkos::parallel_for(policy, KOKKOS_LAMBDA(int e) { auto a = acc.access(); a(i, j) += x; });
///     acc.contribute(exec);
///
/// Options: `strategy::atomic` or `strategy::duplicated`; `reproducible` together with `bound`.
template <ExecutionSpace Exec, class Target, class... Options>
class Accumulator {
  static_assert(OutputArray<Target>, "sporos::Accumulator adds to a View of values, or a Stack");

  using Space = typename Target::memory_space;
  using Number = Leaf<detail::Element<Target>>;
  using Real = typename detail::SummedAs<Number>::Real;
  static constexpr auto strategy = detail::picked<detail::Strategy::automatic, Options...>;
  static constexpr bool fixed_point =
      detail::has_option<detail::Reproducible, Options...> && std::floating_point<Real>;
  using Terms =
      std::conditional_t<fixed_point, detail::BoundedTerms<Real>, detail::PlainTerms<Real>>;
  using Cell = typename Terms::Cell;

  /// Whether the target's own memory can serve as the cells.
  static constexpr bool sums_in_place = !fixed_point && sizeof(Number) >= sizeof(Real);

  /// A GPU has too many threads to give each a copy.
  static constexpr bool may_duplicate =
      strategy != detail::Strategy::atomic && detail::can_access<Exec, Kokkos::HostSpace>;

  static constexpr bool must_duplicate = strategy == detail::Strategy::duplicated;

  using Cells = Kokkos::View<Cell*, Kokkos::LayoutRight, Kokkos::Device<Exec, Space>>;
  using Copies = std::conditional_t<
      may_duplicate,
      Kokkos::Experimental::ScatterView<
          Cell*, Kokkos::LayoutRight, Kokkos::Device<Exec, Space>, Kokkos::Experimental::ScatterSum,
          Kokkos::Experimental::ScatterDuplicated, Kokkos::Experimental::ScatterNonAtomic>,
      None>;
  using Sink =
      std::conditional_t<may_duplicate, detail::OwnOrSharedCells<Cell, Copies, must_duplicate>,
                         detail::SharedCells<Cell>>;

public:
  using Access = detail::AccumulatorAccess<Target, Terms, Sink>;

  Accumulator(Exec const& exec, Target const& target, Options const&... options) {
    using namespace detail;
    Takes<Strategy, Reproducible, Bound>::check<Options...>();
    require_summable<Target>();
    static_assert(strategy != Strategy::cached && strategy != Strategy::sorted,
                  "sporos::strategy::cached and sorted make no sense for an Accumulator");
    static_assert(has_option<Bound, Options...> || !fixed_point,
                  "sporos::reproducible needs sporos::bound in an Accumulator");
    static_assert(!has_option<Bound, Options...> || has_option<Reproducible, Options...>,
                  "sporos::bound makes no sense without sporos::reproducible");
    if constexpr (fixed_point && has_option<Bound, Options...>) {
      double const bound = find_option<Bound>(options...).value;
      require_usable_bound("Accumulator", bound, type_of<Real>);
      terms_ = {static_cast<Real>(bound), FixedPoint<Real>::scale_of(static_cast<Real>(bound))};
    }
    rebind(exec, target);
  }

  /// Call it once in each iteration of the kernel.
  KOKKOS_FORCEINLINE_FUNCTION Access access() const {
    if constexpr (may_duplicate) {
      return {{copies_, shared_, duplicated_}, terms_, stride_, extents_};
    } else {
      return {{shared_}, terms_, stride_, extents_};
    }
  }

  /// Leaves the target with its old values plus the updates, and starts the next round.
  void contribute(Exec const& exec) const {
    detail::Context const context("Accumulator", exec);
    if constexpr (may_duplicate) {
      if (duplicated_) {
        copies_.contribute_into(exec, staged_ ? cells_ : Cells(target_cells(), copy_size_));
        Copies(copies_).reset(exec);
      }
    }
    if (!staged_) return;
    detail::Array const target = detail::describe<Exec>(target_).as_reals();
    int scale = 0;
    if constexpr (fixed_point) scale = terms_.scale;
    detail::drain_cells(context, target, staged_like(target), scale);
  }

  /// Turns to another target, of any extents, and allocates only if it needs more room.
  /// Call `contribute` first if there are updates for the old target.
  void rebind(Exec const& exec, Target const& target) {
    detail::Context const context("Accumulator", exec);
    detail::Array const array = detail::describe<Exec>(target).as_reals();
    detail::require_distinct_elements("Accumulator", array);
    Index const size = array.shape.size() * Terms::cells;

    bool duplicate = false;
    if constexpr (may_duplicate) {
      duplicate =
          size > 0 && (must_duplicate || detail::copies_fit(context, size * Index{sizeof(Cell)}));
      if (duplicate && size > copy_size_) {
        copies_ = Copies(Kokkos::view_alloc(exec, "sporos::Accumulator::copies"), size);
        copy_size_ = size;
      } else if (copies_.is_allocated()) {
        copies_.reset(exec);
      }
    }

    // A ScatterView contributes all its cells to one run of memory.
    bool const is_one_run = target.span_is_contiguous() && size == copy_size_;
    bool const staged = !sums_in_place || (duplicate && !is_one_run);
    if (staged) {
      auto const room = static_cast<std::size_t>(duplicate ? copy_size_ : size);
      if (room > cells_.size()) {
        cells_ = Cells(
            Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "sporos::Accumulator::cells"),
            room);
      }
      detail::clear_cells(context, cells_.data(), detail::type_of<Cell>, static_cast<Index>(room));
    }

    target_ = target;
    staged_ = staged;
    duplicated_ = duplicate;
    shared_ = staged ? cells_.data() : target_cells();
    detail::PerAxis const strides = staged ? staged_like(array).stride : array.stride;
    for (int axis = 0; axis < array.shape.rank(); ++axis) {
      stride_[axis] = strides[axis];
      extents_[axis] = array.shape.extent[axis];
    }
  }

private:
  [[nodiscard]] Cell* target_cells() const { return reinterpret_cast<Cell*>(target_.data()); }

  /// The first cell of each real number of `target`, packed in the order of the target's layout.
  [[nodiscard]] detail::Array staged_like(detail::Array target) const {
    constexpr bool left = std::same_as<typename Target::array_layout, Kokkos::LayoutLeft>;
    int const rank = target.shape.rank();
    target.data = cells_.data();
    target.type = detail::type_of<Cell>;
    target.stride[rank] = Terms::cells;
    Index stride = Access::cells_per_element;
    for (int i = 0; i < rank; ++i) {
      int const axis = left ? i : rank - 1 - i;
      target.stride[axis] = stride;
      stride *= target.shape.extent[axis];
    }
    return target;
  }

  Target target_;
  Cells cells_;             ///< the sums, where the target cannot hold them
  Copies copies_;           ///< a copy of the sums for each thread
  Index copy_size_ = 0;     ///< the cells of one copy
  Cell* shared_ = nullptr;  ///< where updates go, unless they go to the copies
  bool staged_ = false;     ///< whether `cells_` is in use
  bool duplicated_ = false; ///< whether `copies_` is
  Terms terms_{};
  typename Access::Strides stride_{};
  typename Access::Strides extents_{};
};

} // namespace sporos
