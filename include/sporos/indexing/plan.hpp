// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/errors.hpp>
#include <sporos/indexing/detail/erased_call.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <memory>

namespace sporos {
namespace detail {

/// Replaces `plan`, or throws and leaves it as it was.
void build_plan(Context& context, std::shared_ptr<PlanData>& plan, Allocator allocator,
                Array const& target, Selectors const& where, Bounds bounds);

std::size_t plan_bytes(PlanData const& plan);

/// What a plan that was never built points to.
PlanData const& unbuilt_plan();

} // namespace detail

/// A selection that was checked and analysed once, and stands for it in any later call.
///
/// It keeps its own copy of the indices, and fixes the order of each target's additions, so that
/// sums have the same bits for every run, thread count and back end. Copies are cheap.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Plan {
public:
  using memory_space = Space;

  /// Takes new indices, as `make_plan` does, and reuses the storage unless a copy shares it.
  /// If this throws, the plan is unchanged.
  template <ExecutionSpace Exec, InputArray Target, Selection Where, class... Options>
  void rebuild(Exec const& exec, Target const& target, Where const& where,
               Options const&... options) {
    build("rebuild", exec, target, where, options...);
  }

  [[nodiscard]] bool is_built() const { return data_ != nullptr; }

  /// The memory it holds in `Space`.
  [[nodiscard]] std::size_t bytes() const { return data_ ? detail::plan_bytes(*data_) : 0; }

private:
  friend struct detail::SelectorTraits<Plan>;

  template <ExecutionSpace Exec, InputArray Target, Selection Where, class... Options>
  friend Plan<typename Target::memory_space> make_plan(Exec const&, Target const&, Where const&,
                                                       Options const&...);

  template <class Exec, class Target, class Where, class... Options>
  void build(char const* function, Exec const& exec, Target const& target, Where const& where,
             Options const&... options) {
    using namespace detail;
    Takes<AxisOption, Bounds, Arena>::check<Options...>();
    require_ranks<Target, Where>();
    static_assert(SelectorTraits<Where>::axes != known_at_run_time,
                  "sporos: a plan is made from indices, not from another plan");
    static_assert(can_access<Exec, Space>,
                  "sporos: the Plan is not accessible from the execution space");
    Context context(function, exec, options...);
    auto const& placed = on_axis<Exec>(context, target, where, options...);
    build_plan(context, data_, &allocate<Space>, describe<Exec>(target),
               describe_selection<OrHost<Exec>>(settled_selection(exec, context, placed, {})),
               picked<Bounds::check, Options...>);
  }

  std::shared_ptr<detail::PlanData> data_;
};

/// Checks and analyses `where` for arrays like `target`. With `plan` made from {2, 0, 2},
/// `scatter_add(exec, A, plan, 1)` adds {1, 0, 2} to `A`, and checks no index again.
/// The indices may be on the host. It fences. Options: `axis`, `bounds`, a `Workspace`.
template <ExecutionSpace Exec, InputArray Target, Selection Where, class... Options>
Plan<typename Target::memory_space> make_plan(Exec const& exec, Target const& target,
                                              Where const& where, Options const&... options) {
  Plan<typename Target::memory_space> plan;
  plan.build("make_plan", exec, target, where, options...);
  return plan;
}

template <class Space>
struct detail::SelectorTraits<Plan<Space>> {
  static constexpr int axes = known_at_run_time;
  static constexpr int rank = known_at_run_time;

  static std::shared_ptr<PlanData> const& data_of(Plan<Space> const& plan) { return plan.data_; }

  template <class Exec>
  static void describe(Plan<Space> const& plan, Selectors& into) {
    static_assert(can_access<Exec, Space>,
                  "sporos: the Plan is not accessible from the execution space");
    into.plan = plan.data_ ? plan.data_.get() : &unbuilt_plan();
  }
};

} // namespace sporos
