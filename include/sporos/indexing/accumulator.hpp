// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/allocation.hpp>
#include <sporos/core/array.hpp>
#include <sporos/core/context.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/core/overlap.hpp>
#include <sporos/indexing/accumulator_access.hpp>

#include <Kokkos_Core.hpp>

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

/// The copies of `size` cells that a CPU's threads add to.
struct ThreadCopies {
  void* first;
  Type type;
  Index size;
  Index stride;
  int count;
};

/// Adds the copies to the run of cells at `sums`, which may be the first copy, and clears them.
void fold_copies(Context const& context, void* sums, ThreadCopies const& copies);

/// Adds the sums in `cells` to `target`, and clears them. With a `scale` they are fixed point.
/// Like `fold_copies`, it does not touch a target that has had no update, which may be gone.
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
  using Tokens = std::conditional_t<
      may_duplicate,
      Kokkos::Experimental::UniqueToken<Exec, Kokkos::Experimental::UniqueTokenScope::Global>,
      None>;
  using Sink =
      std::conditional_t<may_duplicate, detail::OwnOrSharedCells<Cell, Tokens, must_duplicate>,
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
      return {{sums_, copy_stride_, tokens_}, terms_, stride_, extents_};
    } else {
      return {{sums_}, terms_, stride_, extents_};
    }
  }

  /// Leaves the target with its old values plus the updates, and starts the next round.
  void contribute(Exec const& exec) const {
    detail::Context const context("Accumulator", exec);
    if (copy_stride_ > 0) {
      detail::fold_copies(context, staged_ ? cells_.data() : target_cells(),
                          {cells_.data(), detail::type_of<Cell>, size_, copy_stride_, threads()});
    }
    if (!staged_) return;
    detail::Array const target = detail::describe<Exec>(target_).as_reals();
    int scale = 0;
    if constexpr (fixed_point) scale = terms_.scale;
    detail::drain_cells(context, target, staged_like(target), scale);
  }

  /// Turns to another target, of any extents, and allocates only if it needs more room.
  /// Updates that have not been contributed go to the old target first.
  void rebind(Exec const& exec, Target const& target) {
    detail::Context const context("Accumulator", exec);
    detail::Array const array = detail::describe<Exec>(target).as_reals();
    detail::require_distinct_elements("Accumulator", array);
    Index const size = array.shape.size() * Terms::cells;

    Index const bytes = size * Index{sizeof(Cell)};
    bool const duplicate =
        may_duplicate && size > 0 && (must_duplicate || detail::copies_fit(context, bytes));
    constexpr Index padding = 32; // cells, so that no two copies share a cache line
    Index const copy_stride = duplicate ? (detail::ceil_div(size, padding) + 1) * padding : 0;
    // Copies are folded into one run of memory.
    bool const staged = !sums_in_place || (duplicate && !target.span_is_contiguous());

    Cells cells = cells_;
    Index const room = duplicate ? copy_stride * threads() : staged ? size : 0;
    if (static_cast<std::size_t>(room) > cells.size()) {
      cells = detail::allocate_view<Cells>("sporos::Accumulator::cells", room, exec,
                                           Kokkos::WithoutInitializing);
      detail::clear_cells(context, cells.data(), detail::type_of<Cell>, room);
    }
    contribute(exec);

    target_ = target;
    cells_ = cells;
    size_ = size;
    copy_stride_ = copy_stride;
    staged_ = staged;
    sums_ = staged || duplicate ? cells_.data() : target_cells();
    detail::PerAxis const strides = staged ? staged_like(array).stride : array.stride;
    for (int axis = 0; axis < array.shape.rank(); ++axis) {
      stride_[axis] = strides[axis];
      extents_[axis] = array.shape.extent[axis];
    }
  }

private:
  [[nodiscard]] int threads() const {
    if constexpr (may_duplicate) {
      return tokens_.size();
    } else {
      return 1;
    }
  }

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
  Cells cells_;           ///< a copy of the sums a thread, or else one if they are staged
  Cell* sums_ = nullptr;  ///< where updates go: `cells_`, or the target
  Index size_ = 0;        ///< the cells of one copy
  Index copy_stride_ = 0; ///< 0 if the threads share the sums
  bool staged_ = false;   ///< whether they reach the target through `drain_cells`
  Tokens tokens_{};
  Terms terms_{};
  typename Access::Strides stride_{};
  typename Access::Strides extents_{};
};

} // namespace sporos
