// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/accumulator_access.hpp>
#include <sporos/accumulate/detail/destination.hpp>
#include <sporos/core/detail/allocation.hpp>
#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/overlap.hpp>
#include <sporos/core/errors.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstddef>
#include <limits>
#include <type_traits>

namespace sporos {

/// Lets the user's own kernel add to `target` at repeated indices. With `A` = {10, 20}:
///
///     sporos::Accumulator acc(exec, A);
///     Kokkos::parallel_for(5, KOKKOS_LAMBDA(int k) { auto a = acc.access(); a(k % 2) += k; });
///     acc.contribute(exec);   // A is {16, 24}
///
/// Options: a `strategy`, and `reproducible` together with `bound`. Indices are not checked.
template <ExecutionSpace Exec, class Target, class... Options>
class Accumulator {
  static_assert(OutputArray<Target>, "sporos::Accumulator adds to a View of values, or a Stack");

  using Real = typename detail::SummedAs<Leaf<detail::Element<Target>>>::Real;
  static constexpr auto strategy = detail::picked<detail::Strategy::automatic, Options...>;
  static constexpr bool is_bounded =
      detail::has_option<detail::Reproducible, Options...> && std::floating_point<Real>;
  static constexpr bool on_host = detail::can_access<Exec, Kokkos::HostSpace>;

  /// With no choice left to run time, a CPU's loops over a row vectorise.
  static constexpr bool always_copies = on_host && strategy == detail::Strategy::duplicated;

  using Claim = std::conditional_t<on_host, detail::ThreadClaim<Exec>, detail::WarpClaim>;
  using Words = Kokkos::View<char*, typename Target::memory_space>;

public:
  using Access = detail::AccumulatorAccess<Target, Claim, is_bounded, !always_copies>;

  Accumulator(Exec const& exec, Target const& target, Options const&... options) {
    using namespace detail;
    Takes<Strategy, Reproducible, Bound>::check<Options...>();
    require_summable<Target>();
    static_assert(has_option<Bound, Options...> || !is_bounded,
                  "sporos::reproducible needs sporos::bound in an Accumulator");
    static_assert(!has_option<Bound, Options...> || has_option<Reproducible, Options...>,
                  "sporos::bound makes no sense without sporos::reproducible");
    if constexpr (is_bounded && has_option<Bound, Options...>) {
      double const bound = find_option<Bound>(options...).value;
      require_usable_bound("Accumulator", bound, type_of<Real>);
      limit_ = {static_cast<Real>(bound), FixedPoint<Real>::scale_of(static_cast<Real>(bound))};
    }
    rebind(exec, target);
  }

  /// Call it once in each iteration of the kernel.
  KOKKOS_FORCEINLINE_FUNCTION Access access() const {
    return {Claim(tokens_), writer_, limit_, stride_, extents_};
  }

  /// Leaves the target with its old values plus the updates, and starts the next round.
  void contribute(Exec const& exec) const {
    if (!plan_.is_staged) return;
    detail::Destination(reals_of(target_), plan_, words_.data())
        .drain(detail::Context("Accumulator", exec), false, limit_.scale);
  }

  /// Turns to another target, of any extents, and allocates only for more room, or to leave copies
  /// of this accumulator as they are. Updates that have not been contributed go to the old target
  /// first.
  void rebind(Exec const& exec, Target const& target) {
    using namespace detail;
    Context const context("Accumulator", exec);
    Array const table = reals_of(target);
    require_distinct_elements("Accumulator", table);
    constexpr Index any_number = Index{1} << 48;
    WritePlan const plan = choose_writing(
        context.limits(),
        {.strategy = strategy,
         .fixed_point = is_bounded ? FixedPointKind::bounded : FixedPointKind::none,
         .workers = tokens_.size(),
         .most_copied_bytes = always_copies ? std::numeric_limits<Index>::max() : copies_budget},
        {.term = type_of<Real>, .terms = any_number}, facts_of(table));

    Words words = words_.use_count() > 1 ? Words() : words_; // which a copy goes on using
    auto const bytes = static_cast<std::size_t>(Destination::bytes_for(plan, table.shape.size()));
    if (bytes > words.size()) {
      words = allocate_view<Words>("sporos::Accumulator::words", bytes, exec,
                                   Kokkos::WithoutInitializing);
    }
    contribute(exec);

    Destination const destination(table, plan, words.data());
    destination.clear(context);
    target_ = target;
    words_ = words;
    plan_ = plan;
    writer_ = destination.writer();
    for (int axis = 0; axis < table.shape.rank(); ++axis) {
      stride_[axis] = destination.stride()[axis];
      extents_[axis] = table.shape.extent[axis];
    }
  }

private:
  static detail::Array reals_of(Target const& target) {
    return detail::describe<Exec>(target).as_reals();
  }

  Target target_;
  Words words_;
  detail::WritePlan plan_;
  detail::Writer writer_;
  detail::TermBound<Real> limit_{};
  typename Claim::Tokens tokens_{};
  typename Access::Strides stride_{};
  typename Access::Strides extents_{};
};

} // namespace sporos
