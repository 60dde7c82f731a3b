// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/destination.hpp>
#include <sporos/stack/detail/erased_call.hpp>

#include "stack/tuning.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>

// A stack or one plain View, as compiled kernels see it.

namespace sporos::detail::stack {

/// The records of a stack, or the one of a View, which travels in the kernel's argument.
struct Members {
  Index const* records = nullptr;
  Index own[record_size(4)] = {};
  Format format{};
  int first_part = 0; ///< of each element, where a kernel takes one part at a time

  Members() = default;
  explicit Members(Images const& images);

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index word(Index slot, int number) const {
    return records != nullptr ? records[(slot * record_size(format.rank)) + number] : own[number];
  }

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* data(Index slot) const {
    Index const address = word(slot, 0);
    return address_in<T>(&address);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index extent(Index slot, int axis) const {
    return word(slot, 1 + (2 * axis));
  }

  /// In elements.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index stride(Index slot, int axis) const {
    return word(slot, 2 + (2 * axis));
  }
};

/// What the host knows of a stack or a View.
struct Census {
  Format format;
  Shape slots; ///< of rank 0 for a View
  Name name;
  Index elements;
  Index most_elements;
  bool all_small;
};

Census census_of(Images const& images);

/// Calls `f(slot, address, offset, number)` for each element of some members, where `number` is
/// its row-major position in the member. If `F::takes_runs`, the order does not matter to `f`, and
/// a team gives it its whole share of a member without gaps.
template <class F>
struct OverMembers {
  Members members;
  Index first_slot;
  int shares; ///< teams for each member
  int team_size;
  F f;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    auto const team = static_cast<unsigned>(team_size > 1 ? thread / gpu_team_size : thread);
    Index const slot = first_slot + (team / shares);
    void* const data = members.data<void>(slot);
    if (data == nullptr) return;
    int const rank = members.format.rank;
    Index size = 1;
    bool in_order = true;
    for (int axis = rank - 1; axis >= 0; --axis) {
      Index const extent = members.extent(slot, axis);
      in_order = in_order && (extent == 1 || members.stride(slot, axis) == size);
      size *= extent;
    }
    Index const share = ceil_div(ceil_div(size, gpu_team_size), shares) * gpu_team_size;
    Index const end = Kokkos::min(size, ((team % shares) + 1) * share);
    Index const begin = Kokkos::min(size, (team % shares) * share);
    auto const lane = static_cast<int>(thread & (team_size - 1));
    if constexpr (F::takes_runs) {
      if (in_order || is_column_major(slot)) return f.run(data, begin, end, lane, team_size);
    }
    for (Index number = begin + lane; number < end; number += team_size) {
      Index offset = in_order ? number : 0;
      Index rest = number;
      for (int axis = rank - 1; axis >= 0 && !in_order; --axis) {
        offset += rest % members.extent(slot, axis) * members.stride(slot, axis);
        rest /= members.extent(slot, axis);
      }
      f(slot, data, offset, number);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_column_major(Index slot) const {
    Index size = 1;
    for (int axis = 0; axis < members.format.rank; ++axis) {
      if (members.stride(slot, axis) != size) return false;
      size *= members.extent(slot, axis);
    }
    return true;
  }
};

/// With `in_turn`, members that share elements are taken one after another.
template <class F>
void for_each_member_element(Context const& context, char const* step, Members const& members,
                             Census const& census, bool in_turn, F const& f) {
  if (census.elements == 0) return;
  Index const slots = numbering_of(census.slots).size();
  Index const together = in_turn ? 1 : slots;
  // Enough teams for the largest member, unless most of them would then be idle.
  Index const affordable = std::max(tuning::spare_teams / together,
                                    2 * census.elements / slots / tuning::elements_per_team);
  Index const shares = std::clamp<Index>(census.most_elements / tuning::elements_per_team, 1,
                                         std::max<Index>(affordable, 1));
  int const threads = team_size(context.limits());
  for (Index first = 0; first < slots; first += together) {
    for_each(context, step, together * shares * threads,
             OverMembers<F>{members, first, static_cast<int>(shares), threads, f},
             ceil_div(census.elements, slots * shares));
  }
}

template <class F>
void for_each_member_element(Context const& context, char const* step, Images const& images,
                             bool in_turn, F const& f) {
  for_each_member_element(context, step, Members(images), census_of(images), in_turn, f);
}

/// Members like those of `targets`, packed one after another in the words of a staged plan.
class StagedMembers {
public:
  /// Takes the words, and clears them.
  StagedMembers(Context& context, Images const& targets, WritePlan const& plan);

  [[nodiscard]] Members const& members() const { return members_; }
  [[nodiscard]] Writer const& writer() const { return words_.writer(); }

  /// Adds the words to the targets.
  void drain(Context const& context) const;

private:
  /// What the members' addresses point into.
  [[nodiscard]] Array cells() const;

  Images targets_;
  Destination words_;
  Members members_;
};

void fill_with_zeros(Context const& context, Images const& targets);

} // namespace sporos::detail::stack
