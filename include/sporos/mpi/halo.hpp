// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/indexing/scatter.hpp>
#include <sporos/mpi/detail/erased_call.hpp>
#include <sporos/mpi/detail/recorded.hpp>
#include <sporos/mpi/detail/transfer.hpp>
#include <sporos/mpi/pending.hpp>
#include <sporos/tape/tape.hpp>

#include <Kokkos_Core.hpp>

#include <mpi.h>

#include <cstddef>
#include <memory>

namespace sporos::mpi {

/// Links the ghosts of each rank to their owners. Its calls are collective, and take an array that
/// has a row for each owned entry and then one for each ghost. Copies are cheap, and with the
/// original serve one call at a time. Each call takes an execution space instance or a `Tape`.
template <MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Halo {
public:
  using memory_space = Space;

  /// Gives each ghost the value of its owner. In the example of `make_halo`, {1, 2, 0} and {3, 0}
  /// become {1, 2, 3} and {3, 2}. Options: `bounds::skip`, a `Workspace`.
  template <SpaceOrTape On, OutputArray View, class... Options>
  void gather(On const& on, View const& array, Options const&... options) const {
    using namespace detail;
    Takes<Bounds, Arena>::check<Options...>();
    call<true>("mpi::Halo::gather", on, array, options...);
  }

  /// Adds each ghost to its owner, and leaves the ghosts as they are. In the same example,
  /// {1, 2, 10} and {3, 20} become {1, 22, 10} and {13, 20}.
  /// Options: `include_old` or `exclude_old`, `reproducible`, `bounds::skip`, a `Workspace`.
  template <SpaceOrTape On, OutputArray View, class... Options>
  void scatter_add(On const& on, View const& array, Options const&... options) const {
    using namespace detail;
    Takes<Bounds, OldValue, Reproducible, Arena>::check<Options...>();
    require_summable<View>();
    call<false>("mpi::Halo::scatter_add", on, array, options...);
  }

  /// The same with an operation from `sporos::op`.
  template <SpaceOrTape On, OutputArray View, class... Options>
  void scatter(On const& on, View const& array, Options const&... options) const {
    using namespace detail;
    Takes<Operation, Bounds, OldValue, Reproducible, Arena>::check<Options...>();
    require_operation<View, Options...>();
    require_summable<View>();
    call<false>("mpi::Halo::scatter", on, array, options...);
  }

  /// `gather` in two halves. This one reads the owned rows, which may change afterwards. The ghosts
  /// have their values once the result is finished.
  template <SpaceOrTape On, OutputArray View, class... Options>
  [[nodiscard]] Pending start_gather(On const& on, View const& array,
                                     Options const&... options) const {
    using namespace detail;
    Takes<Bounds, Arena>::check<Options...>();
    return start<true>("mpi::Halo::start_gather", on, array, options...);
  }

  /// `scatter_add` in two halves. This one reads the ghosts. Until the result is finished, the
  /// owned rows lack some of their terms, and may be added to.
  template <SpaceOrTape On, OutputArray View, class... Options>
  [[nodiscard]] Pending start_scatter_add(On const& on, View const& array,
                                          Options const&... options) const {
    using namespace detail;
    Takes<Bounds, OldValue, Reproducible, Arena>::check<Options...>();
    require_summable<View>();
    return start<false>("mpi::Halo::start_scatter_add", on, array, options...);
  }

  [[nodiscard]] bool is_built() const { return pattern_ != nullptr; }

  /// The memory that it holds on this rank.
  [[nodiscard]] std::size_t bytes() const { return detail::mpi::sizes_of(pattern_.get()).bytes; }

private:
  template <ExecutionSpace Exec, InputArray Owned, InputArray Ghosts, class... Options>
  friend Halo<typename Exec::memory_space> make_halo(MPI_Comm, Exec const&, Owned const&,
                                                     Ghosts const&, Options const&...);

  /// Calls `run(context, across, settings)`.
  template <class View, class Exec, class Run, class... Options>
  void enter(char const* function, Exec const& exec, Run const& run,
             Options const&... options) const {
    using namespace detail;
    static_assert(rank_of<View> > 0, "sporos: a halo takes an array with a row for each entry");
    static_assert(can_access<Exec, Space>,
                  "sporos: the Halo is not accessible from the execution space");
    static_assert(picked<Bounds::check, Options...> <= Bounds::skip,
                  "sporos::bounds::clamp and sporos::bounds::wrap make no sense for a halo");
    constexpr IndexingOptions settings = indexing_options<Range, Options...>();
    Context context(function, exec, options...);
    detail::mpi::enter(function, pattern_.get(), settings.bounds,
                       [&](detail::mpi::Across const& across) { run(context, across, settings); });
  }

  template <bool Gathers, ExecutionSpace Exec, class View, class... Options>
  void call(char const* function, Exec const& exec, View const& array,
            Options const&... options) const {
    auto const run = [&](detail::Context& context, detail::mpi::Across const& across,
                         detail::IndexingOptions const& settings) {
      auto const [owned, ghosts] = halo_parts(function, *pattern_, detail::describe<Exec>(array));
      Gathers ? run_gather(context, ghosts, owned, across, settings)
              : run_scatter(context, owned, across, ghosts, settings);
    };
    enter<View>(function, exec, run, options...);
  }

  template <bool Gathers, ExecutionSpace Exec, class View, class... Options>
  [[nodiscard]] Pending start(char const* function, Exec const& exec, View const& array,
                              Options const&... options) const {
    std::shared_ptr<detail::mpi::HaloTransfer> transfer;
    auto const run = [&](detail::Context& context, detail::mpi::Across const& across,
                         detail::IndexingOptions const& settings) {
      transfer = start_transfer(context, pattern_, across, detail::describe<Exec>(array), Gathers,
                                settings);
    };
    enter<View>(function, exec, run, options...);
    if (!transfer) return {};
    return Pending([=] {
      detail::Context context(function, exec, options...);
      finish_transfer(context, *transfer, detail::describe<Exec>(array));
    });
  }

  /// A tape records the call whole.
  template <bool Gathers, class Exec, class View, class... Options>
  [[nodiscard]] Pending start(char const* function, TapeOn<Exec> const& on, View const& array,
                              Options const&... options) const {
    call<Gathers>(function, on, array, options...);
    return {};
  }

  template <bool Gathers, class Exec, class View, class... Options>
  void call(char const* function, TapeOn<Exec> const& on, View const& array,
            Options const&... options) const {
    detail::mpi::record(
        on.recorder(), {function, pattern_, Gathers, detail::indexing_options<Range, Options...>()},
        detail::tape::memory_of<Exec>(array),
        [&] { call<Gathers>(function, on.exec(), array, options...); });
  }

  std::shared_ptr<detail::mpi::Pattern const> pattern_;
};

/// Finds the owner of each ghost by its id. If rank 0 owns {5, 7} and has the ghost {9}, and rank 1
/// owns {9} and has the ghost {7}, their arrays have rows for the ids {5, 7, 9} and {9, 7}. Ids are
/// any integers, in any order, and may be on the host. One rank owns each, and a ghost may repeat
/// or belong to its own rank. It is collective, and fences. Option: a `Workspace`.
template <ExecutionSpace Exec, InputArray Owned, InputArray Ghosts, class... Options>
Halo<typename Exec::memory_space> make_halo(MPI_Comm comm, Exec const& exec, Owned const& owned_ids,
                                            Ghosts const& ghost_ids, Options const&... options) {
  using namespace detail;
  using Space = typename Exec::memory_space;
  Takes<Arena>::check<Options...>();
  static_assert(IntegerArray<Owned> && IntegerArray<Ghosts> && rank_of<Owned> == 1 &&
                    rank_of<Ghosts> == 1,
                "sporos::mpi::make_halo takes two rank-1 Views of integers");
  Context context("mpi::make_halo", exec, options...);
  auto const copy = detail::mpi::duplicate(context.function(), comm);
  detail::mpi::Agreement agreement(context.function(), *copy);
  Halo<Space> halo;
  halo.pattern_ = agreement.guard([&] {
    return detail::mpi::build_halo(context, agreement, copy, &detail::mpi::allocate_lasting<Space>,
                                   describe<OrHost<Exec>>(owned_ids),
                                   describe<OrHost<Exec>>(ghost_ids));
  });
  return halo;
}

} // namespace sporos::mpi
