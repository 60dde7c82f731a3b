// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/autodiff.hpp>
#include <sporos/ad/detail/sum/driver.hpp>
#include <sporos/core/concepts.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/core/workspace.hpp>

// The options of sums over terms.

namespace sporos::detail::ad {

struct Into {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::into makes no sense for this call");
  }
};

struct Seeding {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::seed makes no sense for this call");
  }
};

struct KeptTerms {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::terms makes no sense for this call");
  }
};

struct Output {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::output makes no sense for this call");
  }
};

struct Reporting {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::report makes no sense for this call");
  }
};

struct Over {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::over makes no sense for this call");
  }
};

struct FixedRows {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::fixed makes no sense for this call");
  }
};

/// An option that is one value.
template <class K, class T>
struct Setting : K {
  using Kind = K;
  T value;
};

template <class Space>
struct TapeSpace {
  using Kind = TapeSize;
  Workspace<Space> workspace;
  int nodes;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::tape_space makes no sense for this call");
  }
};

template <class T>
inline constexpr bool is_tape_space = false;

template <class Space>
inline constexpr bool is_tape_space<TapeSpace<Space>> = true;

/// The value of the setting of that kind, or `none`.
template <class Kind, class... Arguments>
auto setting(Arguments const&... arguments) {
  if constexpr (has_option<Kind, Arguments...>) {
    return find_option<Kind>(arguments...).value;
  } else {
    return None{};
  }
}

template <class View, int Rank>
concept RealsOfRank = Kokkos::is_view_v<View> && RealLeaf<EntryOf<View>> && axes_of<View> == Rank;

} // namespace sporos::detail::ad
