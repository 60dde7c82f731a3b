// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/errors.hpp>
#include <sporos/mpi/detail/erased_call.hpp>
#include <sporos/mpi/detail/recorded.hpp>

#include <Kokkos_Core.hpp>

#include <mpi.h>

#include <cstddef>
#include <memory>

namespace sporos {
namespace detail::mpi {

struct Access;

} // namespace detail::mpi

namespace mpi {

/// Indices into an array whose blocks lie on the ranks of a communicator. It stands for the
/// selection in `scatter`, `gather`, their adjoints and `gathered`, which are then collective and
/// take each rank's own block. Copies are cheap, and with the original serve one call at a time.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Plan {
public:
  using memory_space = Space;

  /// Takes new blocks and indices, as `make_plan` does, on the same ranks. If this throws, the plan
  /// is unchanged.
  template <ExecutionSpace Exec, InputArray Target, Selection Indices, class... Options>
  void rebuild(Exec const& exec, Target const& owned, Indices const& indices,
               Options const&... options) {
    build("rebuild", detail::mpi::communicator_of("rebuild", pattern_.get()), exec, owned, indices,
          options...);
  }

  [[nodiscard]] bool is_built() const { return pattern_ != nullptr; }

  /// The global number of this rank's first entry, counted from 0.
  [[nodiscard]] Index first_owned() const { return sizes().first_owned; }

  /// The number of entries on all ranks.
  [[nodiscard]] Index global_extent() const { return sizes().global; }

  /// The memory that it holds on this rank.
  [[nodiscard]] std::size_t bytes() const { return sizes().bytes; }

private:
  friend struct detail::mpi::Access;

  template <ExecutionSpace Exec, InputArray Target, Selection Indices, class... Options>
  friend Plan<typename Target::memory_space> make_plan(MPI_Comm, Exec const&, Target const&,
                                                       Indices const&, Options const&...);

  [[nodiscard]] detail::mpi::Sizes sizes() const { return detail::mpi::sizes_of(pattern_.get()); }

  template <class Exec, class Target, class Indices, class... Options>
  void build(char const* function, std::shared_ptr<detail::mpi::Communicator const> const& comm,
             Exec const& exec, Target const& owned, Indices const& indices,
             Options const&... options) {
    using namespace detail;
    Takes<Bounds, Arena>::check<Options...>();
    static_assert(holds_indices<Indices> && SelectorTraits<Indices>::axes == 1,
                  "sporos::mpi::make_plan takes one array of integers, or sporos::one_based of it");
    require_ranks<Target, Indices>();
    static_assert(can_access<Exec, Space>,
                  "sporos: the Plan is not accessible from the execution space");
    constexpr Bounds bounds = picked<Bounds::check, Options...>;
    Context context(function, exec, options...);
    detail::mpi::Agreement agreement(function, *comm);
    if (pattern_) agreement.concerns(pattern_.get());
    pattern_ = agreement.guard([&] {
      Written const nothing{}; // g++ 13 warns of a temporary here
      auto const& settled = settled_selection(exec, context, indices, nothing);
      Selector const selector = describe_selection<OrHost<Exec>>(settled).list[0];
      return detail::mpi::build_pattern(
          context, agreement, comm, &detail::mpi::allocate_lasting<Space>, describe<Exec>(owned),
          selector.indices, selector.origin, bounds);
    });
  }

  std::shared_ptr<detail::mpi::Pattern const> pattern_;
};

/// Checks and analyses this rank's `indices` into the array that the ranks' `owned` blocks make, in
/// the order of the ranks: if rank 0 owns {10, 20} and rank 1 {30}, the indices {2, 0} gather
/// {30, 10} on either. They may be on the host. It is collective, and fences.
/// Options: `bounds`, a `Workspace`.
template <ExecutionSpace Exec, InputArray Target, Selection Indices, class... Options>
Plan<typename Target::memory_space> make_plan(MPI_Comm comm, Exec const& exec, Target const& owned,
                                              Indices const& indices, Options const&... options) {
  char const* const function = "mpi::make_plan";
  Plan<typename Target::memory_space> plan;
  plan.build(function, detail::mpi::duplicate(function, comm), exec, owned, indices, options...);
  return plan;
}

} // namespace mpi

struct detail::mpi::Access {
  template <class Exec, class Space>
  static Pattern const* pattern_for(sporos::mpi::Plan<Space> const& plan) {
    static_assert(can_access<Exec, Space>,
                  "sporos: the Plan is not accessible from the execution space");
    return pattern_of(plan);
  }

  template <class Space>
  static Pattern const* pattern_of(sporos::mpi::Plan<Space> const& plan) {
    return plan.pattern_.get();
  }

  template <class Space>
  static tape::Peers peers(sporos::mpi::Plan<Space> const& plan) {
    return peers_of(plan.pattern_);
  }
};

template <class Space>
struct detail::SelectorTraits<sporos::mpi::Plan<Space>> {
  static constexpr int axes = known_at_run_time;
  static constexpr int rank = known_at_run_time;
  static constexpr bool runs_its_own_calls = true;

  template <class Exec, class Run>
  static void enter(Context& context, sporos::mpi::Plan<Space> const& plan, Bounds bounds,
                    Run const& run) {
    detail::mpi::enter(context.function(), detail::mpi::Access::pattern_for<Exec>(plan), bounds,
                       run);
  }

  /// For a tape.
  static tape::Peers peers(sporos::mpi::Plan<Space> const& plan) {
    return detail::mpi::Access::peers(plan);
  }

  template <class Exec>
  static void describe(sporos::mpi::Plan<Space> const& /*plan*/, Selectors& /*into*/) {
    static_assert(!ExecutionSpace<Exec>,
                  "sporos::mpi::Plan serves only scatter, gather, their adjoints, and "
                  "gathered in autodiff_sum and hvp_sum");
  }
};

} // namespace sporos
