// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum.hpp>
#include <sporos/mpi/detail/erased_sum.hpp>
#include <sporos/mpi/plan.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

// `gathered` with a plan across ranks, which makes its sum collective.

namespace sporos::detail {
namespace mpi {

template <class Input>
inline constexpr bool is_planned = requires { typename Input::Peers; };

/// Takes the place of `ad::Alone`.
class SumPeers {
public:
  template <class Run, class... Inputs>
  static auto enter(char const* function, Bounds bounds, Run const& run, Inputs const&... inputs) {
    Pattern const* first_built = nullptr;
    for_each_planned(
        [&](auto const& input) {
          if (first_built == nullptr) first_built = Access::pattern_of(input.indices);
        },
        inputs...);
    SumPeers peers(function, *communicator_of(function, first_built), bounds);
    return peers.agreement_.guard([&] {
      for_each_planned(
          [&](auto const& input) { peers.agreement_.concerns(Access::pattern_of(input.indices)); },
          inputs...);
      return run(peers);
    });
  }

  template <class Exec, class Input>
  void announce(ad::SumDriver& sum, Input& input) {
    if constexpr (is_planned<Input>) {
      input.template announce_across<Exec>(sum);
    } else {
      input.template announce<Exec>(sum);
    }
    if constexpr (Input::is_weights) {
      if constexpr (!Input::holds_structs) input.target = common_.stand_in(sum, input.target);
    }
  }

  /// A rank that `measures_tapes` needs the ghosts for that, and so may still fail until `confirm`.
  template <class... Inputs>
  void agree(ad::SumDriver& sum, int totals, bool measures_tapes, Inputs const&... inputs) {
    Signature signature;
    signature.with(sum.real(), sum.is_reproducible(), Inputs::totals...);
    for_each_planned(
        [&]<class Input>(Input const& input) {
          signature.with(Input::varies, Input::has_direction, Input::is_read);
          input.rows.sign(sum.context().function(), comm_, signature);
        },
        inputs...);
    (include_weights(inputs), ...);
    common_.sign(signature);
    measures_tapes_ = measures_tapes;
    if (!measures_tapes) reserve_last_steps(sum, totals, inputs...);
    sum.context().rehearse_and_run([&] {
      if (!sum.context().is_rehearsing())
        measures_tapes ? agreement_.checkpoint(signature) : agreement_.reach(signature);
      for_each_planned([&](auto const& input) { input.rows.fetch(sum.context()); }, inputs...);
    });
  }

  /// Comes before the first write, or else after writes that `sum` can undo.
  void confirm(ad::SumDriver& sum, int totals, auto const&... inputs) {
    try {
      if (measures_tapes_) reserve_last_steps(sum, totals, inputs...);
      agreement_.reach();
    } catch (...) {
      sum.restore_outputs();
      throw;
    }
  }

  void share_scales(ad::SumDriver& sum, int totals, auto const&... inputs) {
    common_.share_scales(sum, totals);
    for_each_planned([&](auto const& input) { input.rows.share_scales(sum.context()); }, inputs...);
  }

  Array finish(ad::SumDriver& sum, int totals, Array const& value, auto const&... inputs) {
    Array const sums = common_.finish(sum, totals, value);
    for_each_planned([&](auto const& input) { input.rows.close(sum); }, inputs...);
    return sums;
  }

private:
  SumPeers(char const* function, Communicator const& comm, Bounds bounds)
      : comm_(comm), agreement_(function, comm, bounds != Bounds::skip), common_(comm) {}

  void reserve_last_steps(ad::SumDriver& sum, int totals, auto const&... inputs) {
    common_.reserve(sum, totals);
    for_each_planned([&](auto const& input) { input.rows.reserve(sum); }, inputs...);
  }

  template <class Input>
  void include_weights([[maybe_unused]] Input const& input) {
    if constexpr (Input::is_weights) common_.include(input.target);
  }

  template <class F, class Input>
  static void if_planned([[maybe_unused]] F const& f, [[maybe_unused]] Input const& input) {
    if constexpr (is_planned<Input>) f(input);
  }

  template <class F, class... Inputs>
  static void for_each_planned(F const& f, Inputs const&... inputs) {
    (if_planned(f, inputs), ...);
  }

  Communicator const& comm_;
  Agreement agreement_;
  CommonSums common_;
  bool measures_tapes_ = false;
};

/// The rows of `view` and then their ghosts, for the length of a call.
template <class Exec, class View>
auto with_ghosts(Context& context, GatheredRows& rows, View const& view) {
  if constexpr (std::same_as<View, None>) {
    return None{};
  } else {
    using Entry = ad::EntryOf<View>;
    Array const all = rows.with_ghosts(context, ad::describe_any<Exec>(view));
    Index const leaves = all.shape.extent[all.shape.rank()];
    Kokkos::LayoutStride layout;
    for (int axis = 0; axis < all.shape.rank(); ++axis) {
      layout.dimension[axis] = all.shape.extent[axis];
      layout.stride[axis] = all.stride[axis] / leaves;
    }
    using Data = std::conditional_t<ad::axes_of<View> == 1, Entry const*, Entry const**>;
    return Kokkos::View<Data, Kokkos::LayoutStride, typename Exec::memory_space,
                        Kokkos::MemoryUnmanaged>(all.as<Entry const>(), layout);
  }
}

} // namespace mpi

template <int N, class View, int Width, class Gradient, class Rates, bool IsRead, class Space>
struct ad::Gathered<N, ad::Source<View, Width, Gradient, Rates, IsRead>, sporos::mpi::Plan<Space>>
    : ad::Source<View, Width, Gradient, Rates, IsRead> {
  using From = Source<View, Width, Gradient, Rates, IsRead>;
  using Peers = mpi::SumPeers;
  static_assert(N > 0, "sporos::gathered needs at least one entry for each term");
  static constexpr int staged = From::varies ? staged_for(N * From::entry_leaves) : 0;

  sporos::mpi::Plan<Space> indices;
  IndexReader table{};
  mpi::GatheredRows rows{};

  template <class Exec>
  void announce_across(SumDriver& sum) {
    this->template announce_arrays<Exec>(sum);
    table = rows.announce(sum, *mpi::Access::pattern_for<Exec>(indices),
                          describe_any<Exec>(this->values), N);
  }

  template <class Mode, class Exec>
  auto bind(SumDriver& sum, Exec const& exec) {
    static_assert(Mode::bounds <= Bounds::skip,
                  "sporos::bounds::clamp and sporos::bounds::wrap belong to make_plan, and make no "
                  "sense for a call that takes the plan");
    constexpr int leaves = From::entry_leaves;
    auto all = values_with_ghosts<Exec>(sum.context());
    auto all_rates = mpi::with_ghosts<Exec>(sum.context(), rows, this->rates);
    Source<decltype(all), Width, None, decltype(all_rates)> const source{{}, all, {}, all_rates};
    auto entries = source.template entries<Mode>();
    using Read = Corners<N, decltype(entries), CornerRows<Mode, std::int32_t, true>>;
    Read const read{entries, {table}};

    this->template prepare_target<Mode>(sum, exec, this->values.extent(0), leaves);
    if constexpr (!From::varies) {
      return BoundConstantCorners<Mode, Read>{{}, read};
    } else if constexpr (Mode::reproducible) {
      return BoundCorners<Mode, Read, N, leaves>{{}, read, rows.open_exact(sum, this->target)};
    } else if constexpr (Mode::listed) {
      Array const cells = rows.open_array(sum, this->target);
      sum.expect(cells,
                 {.terms = sum.terms() * N * leaves, .takes_rows = true, .skips_cache = true});
      return BoundCorners<Mode, Read, N, leaves>{{}, read, sum.open(cells)};
    } else {
      TilePlan const tiles = rows.tiles(sum.context(), Mode::tile * N);
      GroupSumRoom const sums = sum.group_sums(rows.open_array(sum, this->target), tiles);
      return BoundPlannedCorners<Mode, Read, N, leaves>{{}, read, tiles, sums};
    }
  }

private:
  template <class Exec>
  auto values_with_ghosts([[maybe_unused]] Context& context) {
    if constexpr (IsRead) {
      return mpi::with_ghosts<Exec>(context, rows, this->values);
    } else {
      return this->values;
    }
  }
};

} // namespace sporos::detail
