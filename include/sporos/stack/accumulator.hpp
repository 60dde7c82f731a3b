// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/stack/detail/member_access.hpp>
#include <type_traits>
#include <utility>

namespace sporos {

/// Adds `q` to the pixels around a point, by their weights: by default, 4 at 1.25 adds {0, 3, 1}.
/// `target` is `acc.access()` for a View, or `acc.access()(p)` for a stack. An axis beyond the
/// coordinates takes a `Vector` of channels.
template <class Access, Value Charge, class... X>
  requires(detail::stack::access_rank<Access> >= 0)
KOKKOS_FORCEINLINE_FUNCTION void deposit(Access const& target, Sampler sampler, Charge const& q,
                                         X const&... x) {
  using namespace detail::stack;
  constexpr int dims = sizeof...(X);
  constexpr int rank = access_rank<Access>;
  static_assert(dims >= 1 && dims <= 3 && (rank == dims || rank == dims + 1),
                "sporos::deposit takes 1 to 3 coordinates, one an axis, and at most one more axis "
                "of channels");
  static_assert(!std::integral<PartOf<typename Access::value_type>>,
                "sporos::deposit adds fractions, and needs floating-point patches");
  using Real = typename SampleOf<typename Access::value_type, X...>::type;
  Real const point[dims] = {static_cast<Real>(x)...};
  Footprint<most_taps, Real, dims> const footprint(target, sampler, point);
  if (footprint.empty || !footprint.finite) return;
  if constexpr (rank == dims) {
    for_each_tap(
        footprint.axes, [&](Real weight, auto... at) { target(at...) += scaled(weight, q); },
        Real{1});
  } else {
    using Channel = std::conditional_t<detail::LeafNumber<Charge>, Charge, Leaf<Charge>>;
    if (target.extent(dims) != leaf_count<Charge>)
      Kokkos::abort("sporos::deposit: the charge must have one entry for each channel");
    for_each_tap(
        footprint.axes,
        [&](Real weight, auto... at) {
          for (int c = 0; c < leaf_count<Charge>; ++c)
            target(at..., c) += scaled(weight, reinterpret_cast<Channel const*>(&q)[c]);
        },
        Real{1});
  }
}

/// An `Accumulator` for a stack: `acc.access()(p)(i, j) += x`. Call `rebind` after replacing a
/// member. Updates go to one run of all elements, or on a GPU straight to the members of a stack
/// that is not small.
template <ExecutionSpace Exec, class DataType, int Rank, class Space, class... Options>
class Accumulator<Exec, Stack<DataType, Rank, Space>, Options...> {
  using Target = Stack<DataType, Rank, Space>;
  using Item = typename Target::value_type;
  using Part = detail::stack::PartOf<Item>;
  using Sum = std::conditional_t<detail::HalfPrecision<Part>,
                                 typename detail::stack::WithReal<Item, float>::type, Item>;
  using Run = Kokkos::View<Sum*, Kokkos::LayoutRight, Space>;
  using Flat = Accumulator<Exec, Run, Options...>;
  using Table = detail::stack::DeviceTable<Rank, Target::member_rank>;

  static constexpr bool is_atomic =
      detail::picked<detail::Strategy::automatic, Options...> == detail::Strategy::atomic;
  static constexpr bool may_go_in_place = sizeof(Part) >= 4 &&
                                          !detail::has_option<detail::Reproducible, Options...> &&
                                          (detail::is_gpu<Exec> || is_atomic);

public:
  class Access {
  public:
    using Member = detail::stack::MemberAccess<typename Flat::Access, Target::member_rank>;

    KOKKOS_FORCEINLINE_FUNCTION Access(Table const& table, Flat const& flat, bool in_place)
        : table_(table), flat_(flat), in_place_(may_go_in_place && in_place) {}

    KOKKOS_FUNCTION static constexpr int rank() { return Rank; }
    [[nodiscard]] KOKKOS_FUNCTION Index extent(int axis) const { return table_.extent(axis); }
    [[nodiscard]] KOKKOS_FUNCTION Index size() const { return table_.size(); }

    template <class... I>
    KOKKOS_FORCEINLINE_FUNCTION Member operator()(I... position) const {
      Index const* const record = table_.record(position...);
      return Member(record, in_place_ ? 0 : record[0], [&] {
        auto access = flat_.access();
        if (in_place_)
          access.writer =
              detail::Writer{.words = detail::stack::address_in<void>(record), .is_atomic = true};
        return access;
      });
    }

  private:
    Table const& table_;
    Flat const& flat_;
    bool in_place_;
  };

  Accumulator(Exec const& exec, Target const& target, Options const&... options)
      : flat_(exec, Run(), options...) {
    static_assert(detail::can_access<Exec, Space>,
                  "sporos: the stack is not accessible from the execution space");
    rebind(exec, target);
  }

  /// Call it once in each iteration of the kernel.
  KOKKOS_FORCEINLINE_FUNCTION Access access() const {
    return {table_, flat_, !binding_.is_allocated()};
  }

  /// Leaves the members with their old values plus the updates, and starts the next round.
  void contribute(Exec const& exec) const {
    if (!binding_.is_allocated()) return;
    detail::Context const context("Accumulator", exec);
    detail::stack::require_unchanged(context, binding_());
    flat_.contribute(exec);
    drain(context);
  }

  /// Turns to another stack, or to the same one's new members. Updates that have not been
  /// contributed go to the old members first. It allocates only for more room, or to leave copies
  /// of this accumulator as they are.
  void rebind(Exec const& exec, Target const& target) {
    detail::stack::MemberTable const& table = target.table();
    if (!may_go_in_place || (!is_atomic && table.elements() <= detail::small_table))
      return rebind_run(exec, table);
    table.require_writable("Accumulator", nullptr);
    if (binding_.is_allocated()) {
      flat_.rebind(exec, Run());
      drain(detail::Context("Accumulator", exec));
      binding_ = {};
      run_ = {};
      records_ = {};
    }
    table_ = Table(table);
  }

private:
  using Records = Kokkos::View<Index*, Space>;

  using Binding = detail::stack::MemberTable::Snapshot;

  void rebind_run(Exec const& exec, detail::stack::MemberTable const& table) {
    using namespace detail::stack;
    detail::Context const context("Accumulator", exec);
    MemberTable::Snapshot members = table.snapshot(context.function());
    bool const is_first = !binding_.is_allocated();
    bool const starts_afresh = is_first || binding_.use_count() > 1;
    auto const binding =
        starts_afresh ? detail::make_shared_view<Binding>("sporos::Accumulator::stack") : binding_;
    Run const run = with_room(exec, starts_afresh ? Run() : run_, table.elements());
    Records const records =
        with_room(exec, starts_afresh ? Records() : records_, 2 * std::ssize(members.records));
    Run const used = Kokkos::subview(run, Kokkos::pair<Index, Index>(0, table.elements()));
    flat_.rebind(exec, used);
    if (!is_first) drain(context);
    detail::Array const cells = detail::describe<Exec>(run).as_reals();
    clear_packed(context, cells);
    pack_records(context, table, records.data(), 0, 1);
    run_ = run;
    records_ = records;
    table_ = Table(records.data(), table.shape());
    binding_ = binding;
    binding_() = std::move(members);
  }

  void drain(detail::Context const& context) const {
    detail::stack::drain_packed(context, binding_(), records_.data(),
                                detail::describe<Exec>(run_).as_reals());
  }

  template <class View>
  static View with_room(Exec const& exec, View const& view, Index size) {
    if (std::cmp_less_equal(size, view.size())) return view;
    return detail::allocate_view<View>("sporos::Accumulator::cells", size, exec,
                                       Kokkos::WithoutInitializing);
  }

  Flat flat_;
  Kokkos::View<Binding, Kokkos::HostSpace>
      binding_; ///< absent if in place; a kernel may copy a View
  Run run_;
  Records records_; ///< with the first element's number in place of an address
  Table table_;
};

} // namespace sporos
