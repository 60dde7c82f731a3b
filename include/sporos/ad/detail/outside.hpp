// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/leaves.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

// How a function sees a list or a View whose gradient goes to memory. It gets a view, which has the
// `input()` that it stands for, and a `seed()` that makes the AD scalars of what is read.

namespace sporos::detail::ad {

/// What becomes of the derivative by an outside input.
enum class Role : std::uint8_t {
  numbered,  ///< its leaves count as inputs, of a tape or of forward mode
  constant,  ///< nobody asks for it
  observing, ///< the first of two runs; see two_runs.hpp
  emitting,  ///< the second
  recording, ///< numbered on a tape, whose sums take slots; see slotted.hpp
  resuming,  ///< the run after that, for those sums alone
  counting   ///< only the subscripts are counted; see sum/census.hpp
};

template <class Seed>
inline constexpr Role role_of = Role::numbered;

template <class Seed>
  requires requires { Seed::role; }
inline constexpr Role role_of<Seed> = Seed::role;

/// Makes constants of the core scalar `S`.
template <class S>
struct Constants {
  static constexpr Role role = Role::constant;

  SPOROS_INLINE auto operator()(auto const& x, int /*leaf*/) const {
    return in_place_of(x, S(static_cast<typename S::Inner>(x)));
  }
};

/// Stands for the seed of a list that has no gradient.
struct Unseeded {};

/// An `entry` of `input` in AD scalars. Its leaves have the numbers from `own` on there, and the
/// input's start at `first` in the call.
template <class Entry, class Input, class Seed>
SPOROS_INLINE auto lift_entry(Entry const& entry, [[maybe_unused]] Input const& input,
                              [[maybe_unused]] Seed const& seed, [[maybe_unused]] int first,
                              [[maybe_unused]] int own) {
  if constexpr (std::same_as<Seed, Unseeded>) {
    return entry;
  } else if constexpr (role_of<Seed> == Role::observing || role_of<Seed> == Role::emitting ||
                       role_of<Seed> == Role::counting) {
    return map_numbered(entry, own,
                        [&](auto const& x, int leaf) { return seed.read(x, input, leaf); });
  } else {
    return map_numbered(entry, first + own, seed);
  }
}

template <class Input, class Seed>
using LiftedEntry =
    decltype(lift_entry(std::declval<typename Input::Entry const&>(), std::declval<Input const&>(),
                        std::declval<Seed const&>(), 0, 0));

template <class X>
concept OutsideView =
    requires { typename X::ViewSeed; } && !std::same_as<typename X::ViewSeed, Unseeded>;

/// What the code of a function does somewhere, whether or not a given term gets there.
enum class Habit : std::uint8_t {
  has_bodies,   ///< it calls `sum_over` or `preaccumulate`
  is_wide,      ///< it calls `dense`, or has a sum of more numbers than a first run has slots
  reads_lists,  ///< it subscripts a list
  reads_weights ///< alike, a View
};

/// The tag of the scalars with which the reads of a sum's function are counted; see sum/census.hpp.
template <class Kernel>
struct Census;

/// The same instantiation in a GPU's pass as in the host's, though it makes no code there.
template <bool const* Variable>
SPOROS_INLINE void mention() {}

template <class S, Habit What>
struct HabitNote {
  SPOROS_INLINE static void make() {}
};

template <class T, class Kernel, Habit What>
struct HabitNote<Forward<T, 1, Census<Kernel>>, What> {
  static inline bool const is_made = Census<Kernel>::template note<What>();
#if defined(__HIP__) || defined(__CUDA__) // clang lets no device function name a host variable
  using Mention = std::integral_constant<bool const*, &is_made>;
  SPOROS_INLINE static void make() {}
#else
  SPOROS_INLINE static void make() { mention<&is_made>(); }
#endif
};

/// Notes a habit of the function that is being compiled for the scalar `S`.
template <class S, Habit What>
SPOROS_INLINE void note_habit() {
  HabitNote<S, What>::make();
}

/// The tag of the scalars of a first run; see two_runs.hpp.
template <class Call>
struct FirstRun;

template <class S>
inline constexpr bool is_first_run_of_term = false;

template <class T, int N, class Call>
inline constexpr bool is_first_run_of_term<Forward<T, N, FirstRun<Call>>> = !Call::is_body;

/// A wide function never goes by iteration. Telling the compiler so spares it minutes on that
/// kernel.
template <class S>
SPOROS_INLINE void note_wide() {
  note_habit<S, Habit::is_wide>();
  if constexpr (is_first_run_of_term<S>) Kokkos::abort("sporos: a wide function went by iteration");
}

template <class Seed, Habit What>
SPOROS_INLINE void note_read() {
  if constexpr (role_of<Seed> == Role::counting) note_habit<typename Seed::Core, What>();
}

} // namespace sporos::detail::ad
