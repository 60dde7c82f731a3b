// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <sporos/accumulate/accumulator.hpp>
#include <sporos/stack/interpolate.hpp>
#include <sporos/stack/stack.hpp>

// Adding to the members of a stack inside the user's own kernel.

namespace sporos::detail::stack {

/// Writes the records of row-major members like those of `table`, which follow each other from
/// `address` on with elements of `element_bytes`.
void pack_records(Context const& context, MemberTable const& table, Index* records, Index address,
                  Index element_bytes);

/// Throws `ShapeError` unless the stack still has the members of `bound`.
void require_unchanged(Context const& context, MemberTable::Snapshot const& bound);

void clear_packed(Context const& context, Array const& cells);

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

template <class Target, class Claim, bool IsBounded, bool MayBeAtomic>
inline constexpr int access_rank<AccumulatorAccess<Target, Claim, IsBounded, MayBeAtomic>> =
    rank_of<Target>;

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

} // namespace sporos::detail::stack
