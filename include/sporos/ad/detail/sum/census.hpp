// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/method.hpp>
#include <sporos/ad/detail/outside.hpp>
#include <sporos/core/detail/launcher.hpp>

// Finds out how a term's function uses its lists and weights.
//
// No type tells what a function does inside. But to compile it with the scalars of a census
// instantiates a static variable for each `Habit` that it has, whose initialiser calls `note` as
// the program starts. So the host knows the habits without a launch or a fence, and a function pays
// for compiling only those further kernels that its habits may need. Only speed depends on them.

namespace sporos::detail::ad {

/// A kernel that is compiled only if `provide` is.
template <class Kernel>
struct OnDemand {
  static inline KernelTraits (*traits)(Context const&) = nullptr;
  static inline void (*launch)(Context const&, char const*, TeamShape const&,
                               Kernel const&) = nullptr;

  static void provide() noexcept {
    traits = &kernel_traits<Kernel>;
    launch = &launch_teams<Kernel>;
  }
};

/// `Kernel` is the one that goes by iteration.
template <class Kernel>
struct Census {
  static inline Habits habits{};

  template <Habit What>
  static bool note() noexcept {
    if constexpr (What == Habit::has_bodies && Kernel::Call::has_outside) {
      OnDemand<Kernel>::provide();
    } else if constexpr (What == Habit::is_wide && Kernel::Call::has_outside) {
      OnDemand<typename Kernel::template InSlots<Kernel::on_gpu ? Method::pooled
                                                                : Method::growing>>::provide();
      if constexpr (Kernel::on_gpu)
        OnDemand<typename Kernel::template InSlots<Method::measure>>::provide();
    }
    habits.is_wide |= What == Habit::is_wide;
    habits.has_bodies |= What == Habit::has_bodies;
    habits.reads_lists |= What == Habit::reads_lists;
    habits.reads_weights |= What == Habit::reads_weights;
    return true;
  }
};

/// Seeds a census, whose scalar is `S`.
template <class S>
struct ReadCounter {
  static constexpr Role role = Role::counting;
  using Core = S;

  int* reads; ///< of the function or the body that is running
  int* most;

  SPOROS_INLINE auto operator()(auto const& x, int leaf) const { return Constants<S>{}(x, leaf); }

  [[nodiscard]] SPOROS_INLINE auto read(auto const& x, auto const& /*input*/, int leaf) const {
    ++*reads;
    return (*this)(x, leaf);
  }

  /// Returns `run()`, whose reads are counted by themselves.
  [[nodiscard]] SPOROS_INLINE auto apart(auto const& run) const {
    int const around = *reads;
    *reads = 0;
    auto const result = run();
    *most = Kokkos::max(*most, *reads);
    *reads = around;
    return result;
  }
};

/// The most numbers that the function, or one iteration of a body, reads by its own subscripts.
template <class Kernel>
SPOROS_INLINE int count_reads(typename Kernel::Call const& call) {
  using S = Forward<typename Kernel::T, 1, Census<Kernel>>;
  int reads = 0;
  int most = 0;
  ReadCounter<S> const counter{&reads, &most};
  static_cast<void>(counter.apart([&] { return call.template run<S>(counter); }));
  return most;
}

template <class Kernel>
Habits habits_of() {
  static_cast<void>(&count_reads<Kernel>); // instantiates the function
  return Census<Kernel>::habits;
}

} // namespace sporos::detail::ad
