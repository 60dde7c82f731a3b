// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing/accumulator.hpp>
#include <sporos/stack/interpolate.hpp>
#include <sporos/stack/stack.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

// Adding to the members of a stack inside the user's own kernel.

namespace sporos {
namespace detail::stacks {

/// Writes the records of row-major members like those of `table`, which follow each other from
/// `address` on with elements of `element_bytes`.
void pack_records(Context const& context, MemberTable const& table, Index* records, Index address,
                  Index element_bytes);

/// Throws `ShapeError` unless the stack still has the members of `bound`.
void require_unchanged(Context const& context, MemberTable::Snapshot const& bound);

/// Adds such members to those of `bound`, and clears them. `records` has as much room again behind
/// the packed ones, which is needed if the stack has changed since.
void drain_packed(Context const& context, MemberTable::Snapshot const& bound, Index* records,
                  Array const& cells);

/// One thread's way into one member: `member(i, j) += x`.
template <class Flat, int Rank>
class MemberAccess : public MemberShape<Rank> {
public:
  using value_type = typename Flat::value_type;

  /// `make()` gives the access to a run of elements, of which the member's first is number `first`.
  template <class Make>
  KOKKOS_FORCEINLINE_FUNCTION MemberAccess(Index const* record, Index first, Make const& make)
      : MemberShape<Rank>(record), flat_(make()), first_(first) {}

  template <class... I>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(I... position) const {
    return flat_(first_ + this->offset(position...));
  }

private:
  Flat flat_;
  Index first_;
};

template <class Access>
inline constexpr int access_rank = -1;

template <class Flat, int Rank>
inline constexpr int access_rank<MemberAccess<Flat, Rank>> = Rank;

template <class Target, class Terms, class Sink>
inline constexpr int access_rank<AccumulatorAccess<Target, Terms, Sink>> = rank_of<Target>;

/// Calls `add(weight, indices...)` for each tap of nonzero weight.
template <int Dims, int Taps, class Real, class Add, class... I>
KOKKOS_FORCEINLINE_FUNCTION void for_each_tap(AxisTaps<Taps, Real, Index> const (&axes)[Dims],
                                              Add const& add, Real weight, I... indices) {
  if constexpr (sizeof...(I) == Dims) {
    add(weight, indices...);
  } else {
    auto const& axis = axes[sizeof...(I)];
    SPOROS_UNROLL
    for (int i = 0; i < Taps; ++i) {
      if (axis.weight[i] != 0)
        for_each_tap(axes, add, weight * axis.weight[i], indices..., axis.index[i]);
    }
  }
}

template <class Real, class Charge>
KOKKOS_FORCEINLINE_FUNCTION auto scaled(Real weight, Charge const& q) {
  using Part = PartOf<Charge>;
  typename WithReal<Charge, Real>::type result;
  for (int i = 0; i < parts_of<Charge>; ++i) {
    auto const part = static_cast<RealFor<Part>>(reinterpret_cast<Part const*>(&q)[i]);
    reinterpret_cast<Real*>(&result)[i] = weight * static_cast<Real>(part);
  }
  return result;
}

} // namespace detail::stacks

/// Adds `q` to the pixels around a point, by their weights. `target` is `acc.access()` for a View,
/// or `acc.access()(p)` for a stack. An axis beyond the coordinates takes a `Vector` of channels.
template <class Access, Value Charge, class... X>
  requires(detail::stacks::access_rank<Access> >= 0)
KOKKOS_FORCEINLINE_FUNCTION void deposit(Access const& target, Sampler sampler, Charge const& q,
                                         X const&... x) {
  using namespace detail::stacks;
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
    using Channel = std::conditional_t<detail::Scalar<Charge>, Charge, Leaf<Charge>>;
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
/// member. Where updates cannot go straight to the members, they go to one run of all elements.
template <ExecutionSpace Exec, class DataType, int Rank, class Space, class... Options>
class Accumulator<Exec, Stack<DataType, Rank, Space>, Options...> {
  using Target = Stack<DataType, Rank, Space>;
  using Item = typename Target::value_type;
  using Part = detail::stacks::PartOf<Item>;
  using Sum = std::conditional_t<detail::HalfPrecision<Part>,
                                 typename detail::stacks::WithReal<Item, float>::type, Item>;
  using Run = Kokkos::View<Sum*, Kokkos::LayoutRight, Space>;
  using Flat = Accumulator<Exec, Run, Options...>;
  using Table = detail::stacks::DeviceTable<Rank, Target::member_rank>;

  static constexpr bool in_place =
      sizeof(Part) >= 4 && !detail::has_option<detail::Reproducible, Options...> &&
      (!detail::can_access<Exec, Kokkos::HostSpace> ||
       detail::picked<detail::Strategy::automatic, Options...> == detail::Strategy::atomic);

public:
  class Access {
  public:
    using Member = detail::stacks::MemberAccess<typename Flat::Access, Target::member_rank>;

    KOKKOS_FORCEINLINE_FUNCTION Access(Table const& table, Flat const& flat)
        : table_(table), flat_(flat) {}

    KOKKOS_FUNCTION static constexpr int rank() { return Rank; }
    [[nodiscard]] KOKKOS_FUNCTION Index extent(int axis) const { return table_.extent(axis); }
    [[nodiscard]] KOKKOS_FUNCTION Index size() const { return table_.size(); }

    template <class... I>
    KOKKOS_FORCEINLINE_FUNCTION Member operator()(I... position) const {
      Index const* const record = table_.record(position...);
      if constexpr (in_place) {
        using Cell = typename detail::SummedAs<Leaf<Item>>::Real;
        return Member(record, 0, [record] {
          return typename Flat::Access{{detail::stacks::address_in<Cell>(record)}, {}, {}, {}};
        });
      } else {
        return Member(record, record[0], [&flat = flat_] { return flat.access(); });
      }
    }

  private:
    Table const& table_;
    Flat const& flat_;
  };

  Accumulator(Exec const& exec, Target const& target, Options const&... options)
      : flat_(exec, Run(), options...) {
    static_assert(detail::can_access<Exec, Space>,
                  "sporos: the stack is not accessible from the execution space");
    rebind(exec, target);
  }

  /// Call it once in each iteration of the kernel.
  KOKKOS_FORCEINLINE_FUNCTION Access access() const { return {table_, flat_}; }

  /// Leaves the members with their old values plus the updates, and starts the next round.
  void contribute(Exec const& exec) const {
    if constexpr (!in_place) {
      detail::Context const context("Accumulator", exec);
      detail::stacks::require_unchanged(context, binding_().members);
      flat_.contribute(exec);
      drain(context);
    }
  }

  /// Turns to another stack, or to the same one's new members. Updates that have not been
  /// contributed go to the old members first. It allocates only for more room, or to leave copies
  /// of this accumulator as they are.
  void rebind(Exec const& exec, Target const& target) {
    detail::stacks::MemberTable const& table = target.table();
    if constexpr (in_place) {
      table.require_writable("Accumulator", nullptr);
      table_ = Table(table);
    } else {
      rebind_run(exec, table);
    }
  }

private:
  using Records = Kokkos::View<Index*, Space>;

  /// What only the host needs.
  struct Binding {
    detail::stacks::MemberTable::Snapshot members;
    std::optional<Flat> unused_flat; ///< with the options, but no cells to share
  };

  void rebind_run(Exec const& exec, detail::stacks::MemberTable const& table) {
    using namespace detail::stacks;
    detail::Context const context("Accumulator", exec);
    MemberTable::Snapshot members = table.snapshot(context.function());
    bool const is_first = !binding_.is_allocated();
    bool const starts_afresh = is_first || binding_.use_count() > 1;
    auto const binding =
        starts_afresh ? make_shared_view<Binding>("sporos::Accumulator::stack") : binding_;
    if (starts_afresh) binding().unused_flat = is_first ? flat_ : binding_().unused_flat;
    Run const run = with_room(exec, starts_afresh ? Run() : run_, table.elements());
    Records const records =
        with_room(exec, starts_afresh ? Records() : records_, 2 * std::ssize(members.records));
    Flat flat = starts_afresh ? binding().unused_flat.value_or(flat_) : flat_;
    flat.rebind(exec, run);

    if (starts_afresh) flat_.contribute(exec);
    if (!is_first) drain(context);
    detail::Array const cells = detail::describe<Exec>(run).as_reals();
    detail::clear_cells(context, cells.data, cells.type, cells.shape.size());
    pack_records(context, table, records.data(), 0, 1);
    flat_ = flat;
    run_ = run;
    records_ = records;
    table_ = Table(records.data(), table.shape());
    binding_ = binding;
    binding_().members = std::move(members);
  }

  void drain(detail::Context const& context) const {
    detail::stacks::drain_packed(context, binding_().members, records_.data(),
                                 detail::describe<Exec>(run_).as_reals());
  }

  template <class View>
  static View with_room(Exec const& exec, View const& view, Index size) {
    if (std::cmp_less_equal(size, view.size())) return view;
    return detail::allocate_view<View>("sporos::Accumulator::cells", size, exec,
                                       Kokkos::WithoutInitializing);
  }

  Flat flat_;
  Kokkos::View<Binding, Kokkos::HostSpace> binding_; ///< in a View, which a kernel may copy
  Run run_;
  Records records_; ///< with the first element's number in place of an address
  Table table_;
};

} // namespace sporos
