// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing/accumulator.hpp>
#include <sporos/stack/interpolate.hpp>
#include <sporos/stack/stack.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

// Adding to the members of a stack inside the user's own kernel.

namespace sporos {
namespace detail::stacks {

/// Writes the records of row-major members like those of `table`, which follow each other from
/// `address` on with elements of `element_bytes`.
void pack_records(Context const& context, MemberTable const& table, Index* records, Index address,
                  Index element_bytes);

/// Adds such members to those of `table`, which must still have `version`, and clears them.
void drain_packed(Context const& context, MemberTable const& table, std::uint64_t version,
                  Index const* records, Array const& cells);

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
  class Access : public Table {
  public:
    using Member = detail::stacks::MemberAccess<typename Flat::Access, Target::member_rank>;

    KOKKOS_FORCEINLINE_FUNCTION Access(Table const& table, Flat const& flat)
        : Table(table), flat_(flat) {}

    template <class... I>
    KOKKOS_FORCEINLINE_FUNCTION Member operator()(I... position) const {
      Index const* const record = this->record(position...);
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
    Flat const& flat_;
  };

  Accumulator(Exec const& exec, Target const& target, Options const&... options)
      : flat_(exec, Run(), options...),
        target_(Kokkos::view_alloc(Kokkos::SequentialHostInit, "sporos::Accumulator::stack")) {
    static_assert(detail::can_access<Exec, Space>,
                  "sporos: the stack is not accessible from the execution space");
    rebind(exec, target);
  }

  /// Call it once in each iteration of the kernel.
  KOKKOS_FORCEINLINE_FUNCTION Access access() const { return {table_, flat_}; }

  /// Leaves the members with their old values plus the updates, and starts the next round.
  void contribute(Exec const& exec) const {
    if constexpr (!in_place) {
      flat_.contribute(exec);
      detail::stacks::drain_packed(detail::Context("Accumulator", exec), target_().table(),
                                   version_, records_.data(),
                                   detail::describe<Exec>(run_).as_reals());
    }
  }

  /// Turns to another stack, or to the same one's new members. It allocates only for more room.
  void rebind(Exec const& exec, Target const& target) {
    using namespace detail::stacks;
    MemberTable const& table = target.table();
    table.require_writable("Accumulator", nullptr);
    if constexpr (in_place) {
      table_ = Table(table.device_records(), table.shape());
    } else {
      detail::Context const context("Accumulator", exec);
      make_room(exec, run_, table.elements());
      make_room(exec, records_, table.size() * record_size(Target::member_rank));
      detail::Array const cells = detail::describe<Exec>(run_).as_reals();
      detail::clear_cells(context, cells.data, cells.type, cells.shape.size());
      pack_records(context, table, records_.data(), 0, 1);
      flat_.rebind(exec, run_);
      table_ = Table(records_.data(), table.shape());
    }
    // Copies of this accumulator share `target_`, and keep their stack.
    if (&target_().table() != &table && target_.use_count() > 1) {
      target_ = Holder(Kokkos::view_alloc(Kokkos::SequentialHostInit, target_.label()));
    }
    target_() = target;
    version_ = table.version();
  }

private:
  using Holder = Kokkos::View<Target, Kokkos::HostSpace>;

  template <class View>
  static void make_room(Exec const& exec, View& view, Index size) {
    if (std::cmp_less_equal(size, view.size())) return;
    view = View(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "sporos::Accumulator::cells"),
                size);
  }

  Flat flat_;
  Holder target_; ///< in a View, which a kernel may copy
  Run run_;
  Kokkos::View<Index*, Space> records_; ///< with the first element's number in place of an address
  Table table_;
  std::uint64_t version_ = 0;
};

} // namespace sporos
